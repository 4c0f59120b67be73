"""Where an object store is and who we are to it, from the variables and files that its vendor's tools read."""

import functools
import json
import os
from pathlib import Path

import botocore.config
import botocore.exceptions
import botocore.session

from nearsyn_spark.errors import UsageError

# obstore's names for a client's options, with their values. They may hold secrets.
Options = dict[str, str]

# botocore's names for credentials that belong to the machine, which each machine fetches and renews for itself.
MACHINE_CREDENTIALS = {"iam-role", "container-role", "assume-role-with-web-identity"}
S3_VARIABLES = {
    "AWS_SKIP_SIGNATURE": "skip_signature",
    "AWS_REQUEST_PAYER": "request_payer",
    "AWS_VIRTUAL_HOSTED_STYLE_REQUEST": "virtual_hosted_style_request",
    "AWS_SERVER_SIDE_ENCRYPTION": "server_side_encryption",
    "AWS_SSE_KMS_KEY_ID": "sse_kms_key_id",
}
GOOGLE_VARIABLES = {"GOOGLE_SERVICE_ACCOUNT_KEY": "service_account_key", "GOOGLE_SKIP_SIGNATURE": "skip_signature"}
AZURE_VARIABLES = {
    "AZURE_STORAGE_ACCOUNT_NAME": "account_name",
    "AZURE_STORAGE_ACCOUNT_KEY": "account_key",
    "AZURE_STORAGE_SAS_TOKEN": "sas_key",
    "AZURE_CLIENT_ID": "client_id",
    "AZURE_CLIENT_SECRET": "client_secret",
    "AZURE_TENANT_ID": "tenant_id",
}


def is_s3(bucket_url: str) -> bool:
    return bucket_url.startswith(("s3://", "s3a://"))


def find_options(bucket_url: str, for_workers: bool = False) -> Options:
    """Find this process's options for a bucket. Those `for_workers` leave out the machine's own credentials."""
    if bucket_url.startswith("gs://"):
        return _google_options()
    if not is_s3(bucket_url):
        return _from_variables(AZURE_VARIABLES)
    try:
        options = _s3_location(bucket_url.partition("://")[2], _aws_variables())
        return options | _s3_keys(options, for_workers)
    except (botocore.exceptions.ProfileNotFound, botocore.exceptions.ConfigParseError) as error:
        raise UsageError(f"{bucket_url}: {error}") from None
    except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError) as error:
        raise OSError(f"{bucket_url}: {error}") from None


def complete_options(bucket_url: str, sent: Options) -> Options:
    """Add a worker's own credentials to the options that the driver sent, if those hold none."""
    if is_s3(bucket_url) and "access_key_id" not in sent:
        return sent | _s3_keys(sent, for_workers=False)
    return sent


def _from_variables(names: dict[str, str]) -> Options:
    return {option: os.environ[variable] for variable, option in names.items() if os.environ.get(variable)}


def _google_options() -> Options:
    options = _from_variables(GOOGLE_VARIABLES)
    if path := os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        key = Path(path).read_text()
        if json.loads(key).get("type") == "service_account":  # Workers lack the file, so they get its content.
            options.setdefault("service_account_key", key)
    return options


def _aws_variables() -> frozenset[tuple[str, str]]:
    """List what botocore's answers depend on, so that they are kept only while that is unchanged."""
    return frozenset((name, os.environ[name]) for name in os.environ if name.startswith("AWS_"))


@functools.cache
def _aws_session(_variables: frozenset[tuple[str, str]]) -> botocore.session.Session:
    return botocore.session.Session()


@functools.cache
def _s3_location(bucket: str, variables: frozenset[tuple[str, str]]) -> Options:
    session = _aws_session(variables)
    profile = session.get_scoped_config()
    options = _from_variables(S3_VARIABLES)
    endpoint = (
        os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or profile.get("endpoint_url")
    )
    if endpoint:
        options["endpoint"] = endpoint.rstrip("/")
    if authorities := session.get_config_variable("ca_bundle"):
        options["root_certificate"] = Path(authorities).read_text()
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
    options["region"] = region or _ask_for_region(bucket, endpoint)
    return options


def _ask_for_region(bucket: str, endpoint: str | None) -> str:
    """Ask S3 where a bucket is, which it tells even to those who may not read it."""
    unsigned = botocore.config.Config(signature_version=botocore.UNSIGNED)
    client = _aws_session(_aws_variables()).create_client("s3", endpoint_url=endpoint, config=unsigned)
    try:
        response = client.head_bucket(Bucket=bucket)
    except botocore.exceptions.ClientError as error:
        response = error.response
    return response["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region", "us-east-1")


def _s3_keys(options: Options, for_workers: bool) -> Options:
    if options.get("skip_signature", "").lower() in ("true", "1"):
        return {}
    credentials = _aws_session(_aws_variables()).get_credentials()
    if credentials is None:
        raise UsageError(
            "no credentials for S3 were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, "
            "or for a public bucket AWS_SKIP_SIGNATURE=true"
        )
    if for_workers and credentials.method in MACHINE_CREDENTIALS:
        return {}
    keys = credentials.get_frozen_credentials()  # This renews those that will soon run out.
    return {"access_key_id": keys.access_key, "secret_access_key": keys.secret_key, "token": keys.token or ""}
