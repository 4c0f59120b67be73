"""The session, the cluster and the flows that every stage runs on."""

import os


def under_spark_submit() -> bool:
    """Tell whether spark-submit has started a JVM for this process, as it does unless it is given `--remote`."""
    return "PYSPARK_GATEWAY_PORT" in os.environ and not remote_url()


def remote_url() -> str | None:
    """Return the Spark Connect server that jobs are to use, if one is named."""
    return os.environ.get("SPARK_REMOTE") or None
