"""Which file system a job's path is on, and what workers need in order to reach it."""

import threading
from collections.abc import Callable
from functools import cached_property, partial

from pyspark.sql import SparkSession

from nearsyn_spark.errors import UsageError
from nearsyn_spark.spark import connect, remote_url
from nearsyn_spark.spark.hadoop import HadoopFiles
from nearsyn_spark.spark.hadoop_jvm import describe_job
from nearsyn_spark.spark.secrets import Content, Secret
from nearsyn_spark.store.files import OBJECT_STORE_SCHEMES, Files, LocalFiles, local_path


class FileSystems:
    """`given` is the session of the caller or of spark-submit, if any. `start` returns it, or starts ours."""

    def __init__(self, given: SparkSession | None, start: Callable[[], SparkSession]) -> None:
        self._given = given
        self._start = start
        self._is_remote = connect.is_remote(given) if given else bool(remote_url())
        self._buckets: dict[str, Files] = {}
        self._secrets: list[Secret] = []
        self._turn = threading.Lock()

    def resolve(self, path: str) -> str:
        """Return an absolute local path or a full URL.

        A bare path is local, unless we were given a session whose default file system is not.
        """
        if path.startswith(OBJECT_STORE_SCHEMES):
            return path.rstrip("/")
        local = local_path(path)
        if local and (path.startswith("file:") or self._default_is_local):
            return local
        return self._hadoop.qualify(path)

    def files(self, resolved: str) -> Files:
        if resolved.startswith("/"):
            return LocalFiles()
        with self._turn:
            return self._bucket(resolved) if resolved.startswith(OBJECT_STORE_SCHEMES) else self._hadoop

    def send_secrets(self, spark: SparkSession) -> None:
        for secret in self._secrets:
            secret.send(partial(connect.add_file, spark) if self._is_remote else spark.sparkContext.addFile)

    @cached_property
    def _default_is_local(self) -> bool:
        if self._given is None or self._is_remote:
            return True
        return self._given.sparkContext._jsc.hadoopConfiguration().get("fs.defaultFS", "file:").startswith("file:")

    @cached_property
    def _hadoop(self) -> HadoopFiles:
        if self._is_remote:
            raise UsageError(
                "through Spark Connect there is no Hadoop on this machine: name s3://, gs:// or abfss:// URLs, "
                "or a folder that it shares with the cluster"
            )
        context = self._start().sparkContext
        return HadoopFiles(self._add_secret(partial(describe_job, context)).receive)

    def _bucket(self, url: str) -> Files:
        # Imported here because the clients take a tenth of a second to load, in the driver and in each worker.
        from nearsyn_spark.store.remote.credentials import find_options
        from nearsyn_spark.store.remote.objects import ObjectFiles, bucket_of

        bucket = bucket_of(url)
        if bucket not in self._buckets:
            secret = self._add_secret(partial(find_options, bucket, for_workers=True))
            self._buckets[bucket] = ObjectFiles(bucket, secret.receive)
        return self._buckets[bucket]

    def _add_secret(self, find_content: Callable[[], Content]) -> Secret:
        secret = Secret(find_content)
        self._secrets.append(secret)
        if self._given:  # The caller's DataFrames may use the files next.
            self.send_secrets(self._given)
        return secret
