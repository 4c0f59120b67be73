"""The session, the cluster and the flows that every stage runs on."""

import os


def under_spark_submit() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ
