"""A JVM with Hadoop's file systems in it: Spark's on the driver, and a small new one in any other process.

A Python worker cannot call into its executor, so the driver tells it what the executor would have had.
"""

import base64
import functools
import os
import shlex
from typing import Any, NamedTuple

import pyspark
from py4j.java_gateway import JavaGateway
from pyspark import SparkContext, TaskContext

from nearsyn_spark.spark.secrets import Content, received_folders

HEAP = "-Xmx256m"  # An -Xmx among spark.executorEnv.NEARSYN_HADOOP_OPTS comes later, and wins.


class Hadoop(NamedTuple):
    jvm: Any
    configuration: Any


def describe_job(context: Any) -> Content:
    """Collect what a worker needs to reach the file systems as this job does. It holds secrets."""
    jvm = context._jvm
    xml = jvm.java.io.ByteArrayOutputStream()
    context._jsc.hadoopConfiguration().writeXml(xml)
    tokens = jvm.java.io.ByteArrayOutputStream()
    user = jvm.org.apache.hadoop.security.UserGroupInformation.getCurrentUser()
    user.getCredentials().writeTokenStorageToStream(jvm.java.io.DataOutputStream(tokens))

    settings = context.getConf()
    role = "driver" if context.master.startswith("local") else "executor"
    # Spark copies a jar to its executors unless its URL says that they have it.
    jars = [jar.removeprefix("local:") for jar in settings.get("spark.jars", "").split(",") if jar.startswith("local:")]
    java_options = shlex.split(settings.get(f"spark.{role}.extraJavaOptions", ""))
    return {
        "xml": bytes(xml.toByteArray()).decode(),
        "tokens": base64.b64encode(tokens.toByteArray()).decode(),
        "user": context.sparkUser(),
        "classpath": os.pathsep.join([settings.get(f"spark.{role}.extraClassPath", ""), *jars]),
        "properties": shlex.join(option for option in java_options if option.startswith("-D")),
    }


def reach_hadoop(job: Content | None) -> Hadoop:
    """Find this process's JVM. With neither a `job` nor Spark, it has only the files in HADOOP_CONF_DIR."""
    if job:
        jvm = _launch(job["user"], job["classpath"], job["properties"])
        return Hadoop(jvm, _configure(jvm, job["xml"], job["tokens"]))
    if context := SparkContext._active_spark_context:
        return Hadoop(context._jvm, context._jsc.hadoopConfiguration())
    jvm = _launch("", "", "")
    return Hadoop(jvm, jvm.org.apache.hadoop.conf.Configuration())


@functools.cache
def _launch(user: str, classpath: str, properties: str) -> Any:
    spark_home = os.environ.get("SPARK_HOME") or os.path.dirname(pyspark.__file__)
    java_home = os.environ.get("JAVA_HOME")
    inherited = [os.environ.get(name) for name in ("HADOOP_CONF_DIR", "CLASSPATH", "SPARK_DIST_CLASSPATH")]
    # The jars of --jars and --packages are among the files that Spark hands out, or on YARN in the working folder.
    handed_out = [f"{folder}/*" for folder in received_folders()] + ["./*"] if TaskContext.get() else []
    options = [HEAP, "-XX:+UseSerialGC", *shlex.split(properties)]
    options += shlex.split(os.environ.get("NEARSYN_HADOOP_OPTS", ""))
    if user:
        options.append(f"-DHADOOP_USER_NAME={user}")  # Hadoop heeds it only where Kerberos is off.
    return JavaGateway.launch_gateway(
        jarpath=f"{spark_home}/jars",  # Py4J's jar is among Spark's, but it insists on a path that exists.
        classpath=os.pathsep.join(filter(None, [classpath, *inherited, f"{spark_home}/jars/*", *handed_out])),
        javaopts=options,
        java_path=f"{java_home}/bin/java" if java_home else "java",
        die_on_exit=True,
        enable_auth=True,
    ).jvm


@functools.lru_cache(maxsize=4)  # Every task of a job sends the same arguments, until its tokens are renewed.
def _configure(jvm: Any, xml: str, tokens: str) -> Any:
    """Load the driver's configuration, and log in with its delegation tokens."""
    hadoop = jvm.org.apache.hadoop
    configuration = hadoop.conf.Configuration(False)  # False leaves out this machine's default files.
    configuration.addResource(jvm.java.io.ByteArrayInputStream(xml.encode()))
    hadoop.security.UserGroupInformation.setConfiguration(configuration)
    credentials = hadoop.security.Credentials()
    credentials.readTokenStorageStream(
        jvm.java.io.DataInputStream(jvm.java.io.ByteArrayInputStream(base64.b64decode(tokens)))
    )
    hadoop.security.UserGroupInformation.getCurrentUser().addCredentials(credentials)
    return configuration
