"""From `[spark-submit options] JOB ARGUMENTS` to the command that runs the job on that master."""

import itertools
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from nearsyn_spark.cli.commands import JOBS
from nearsyn_spark.cli.submit.properties import Option, SparkOptions
from nearsyn_spark.cli.submit.shipping import Shipment
from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings import Settings, load_settings
from nearsyn_spark.spark import packing, remote_url
from nearsyn_spark.spark.machine import local_launch_options
from nearsyn_spark.store.files import OBJECT_STORE_SCHEMES

# These run on the machine that submits them, and use Spark only to reach Hadoop's file systems.
MANAGING = {"releases", "diff", "publish", "rollback", "pull", "outcome", "export", "report", "verify", "prune", "plan"}
# These run on Spark, as JOBS do, but record no outcome.
OTHER_JOBS = {"ngrams", "sweep"}


@dataclass
class Submission:
    root: Path
    options: SparkOptions
    job: str
    arguments: list[str]

    @staticmethod
    def of(root: Path, command_line: list[str]) -> "Submission":
        options, (job, *given) = SparkOptions.split_from(command_line)
        arguments = []
        for argument in given:
            arguments += argument.split("=", 1) if argument.startswith("--") else [argument]
        return Submission(root, options, job, arguments)

    @property
    def settings(self) -> Settings:
        settings = load_settings(self.last_value_of("--config"), self.values_of("--set"))
        if settings.corpus.format != "auto":
            from nearsyn_spark.corpus.formats import check_format  # The readers take most of a second to import.

            check_format(settings.corpus)
        return settings

    @property
    def master(self) -> str | None:
        return self.options.properties.get("spark.master") or os.environ.get("MASTER")

    @property
    def uses_connect(self) -> bool:
        return bool(self.options.properties.get("spark.remote") or remote_url() or self.values_of("--remote"))

    @property
    def driver_is_remote(self) -> bool:
        in_cluster = self.options.properties.get("spark.submit.deployMode") == "cluster"
        return in_cluster and self.job not in MANAGING and not self.uses_connect

    @property
    def needs_spark_submit(self) -> bool:
        if {"-h", "--help"} & set(self.arguments):
            return False
        if self.job in MANAGING:
            on_hadoop = any("://" in path and not path.startswith(OBJECT_STORE_SCHEMES) for path in self.arguments)
            return not self.uses_connect and (on_hadoop or bool(self.options.given) or "HADOOP_CONF_DIR" in os.environ)
        if self.uses_connect and not self.options.given:
            return False
        if self.job == "choose":  # Without --output it is a look-up.
            return "--output" in self.arguments
        return self.job in JOBS or self.job in OTHER_JOBS

    def values_of(self, option: str) -> list[str]:
        return [value for name, value in itertools.pairwise(self.arguments) if name == option]

    def last_value_of(self, option: str) -> str | None:
        return next(reversed(self.values_of(option)), None)

    def command(self, scratch: Path, run_id: str | None = None) -> list[str]:
        if self.job == "plan":  # It must read the same lists as the job that it foretells.
            shipment = Shipment(self.arguments, self.settings, driver_is_remote=False)
            return self.managing_command(scratch, [self.job, *shipment.arguments])
        if self.job in MANAGING:
            return self.managing_command(scratch, [self.job, *self.arguments])
        if self.uses_connect:  # The job sends the code itself, and its driver is here.
            return self._spark_submit(self.options.to_pass_on(scratch), self.job, self.arguments)
        is_local = not self.master or self.master.startswith("local")
        if self.driver_is_remote and (is_local or str(self.master).startswith("spark:")):
            raise UsageError(
                f"Spark cannot run Python in cluster deploy mode on {self.master or 'this machine'}: use client mode"
            )
        shipment = Shipment(self.arguments, self.settings, self.driver_is_remote)
        if is_local:
            options = self.options.to_pass_on(scratch) + self._sized_to_this_machine(self.settings.engine.worker_mb)
        else:
            options = self.options.to_pass_on(scratch, without=("--archives",)) + self._packed(shipment.files, scratch)
        arguments = [*shipment.arguments, "--run-id", run_id] if run_id else shipment.arguments
        return self._spark_submit(options, self.job, arguments)

    def managing_command(self, scratch: Path, arguments: list[str]) -> list[str]:
        """Make a command that runs here, with the cluster's file systems and credentials."""
        options = self.options.to_pass_on(scratch, without=("--master", "--deploy-mode", "--queue"))
        options += [("--master", "local[1]"), ("--deploy-mode", "client")]
        return self._spark_submit(options + _as_options({"spark.pyspark.python": sys.executable}), "manage", arguments)

    def _sized_to_this_machine(self, worker_mb: int) -> list[Option]:
        ours = local_launch_options(worker_mb, self.master)
        return _as_options({key: value for key, value in ours.items() if key not in self.options.properties})

    def _packed(self, files: dict[str, str], scratch: Path) -> list[Option]:
        """Pack what the machines lack. On Kubernetes the image has our code and libraries; elsewhere only Python."""
        properties = self.options.properties
        on_kubernetes = str(self.master).startswith("k8s:")
        job = packing.pack_job(scratch, files, with_code=not on_kubernetes)
        archives = [properties.get("spark.archives"), f"{job.as_uri()}#{packing.JOB}"]
        if on_kubernetes:
            python = properties.get("spark.pyspark.python", "python3")
            # A measure of the user's that is named by its module lies in this folder.
            keys = ("spark.executorEnv.PYTHONPATH", "spark.kubernetes.driverEnv.PYTHONPATH")
            added = {key: ":".join(filter(None, [properties.get(key), f"{packing.JOB}/code"])) for key in keys}
        else:
            python = f"./{packing.JOB}/python"
            added = {}
            archives.append(f"{packing.pack_libraries().as_uri()}#{packing.LIBRARIES}")
        added["spark.pyspark.python"] = python
        added["spark.pyspark.driver.python"] = python if self.driver_is_remote else sys.executable
        return [("--archives", ",".join(filter(None, archives))), *_as_options(added)]

    def _spark_submit(self, options: list[Option], entry: str, arguments: list[str]) -> list[str]:
        if "spark.app.name" not in self.options.properties:
            options = [("--name", f"nearsyn-{self.job}"), *options]
        script = self.root / f"jobs/{entry}.py"
        if not script.exists():  # A stage needs no script of its name, since this one runs any command.
            script = self.root / "jobs/manage.py"
            arguments = [entry, *arguments]
        return ["spark-submit", *itertools.chain(*options), str(script), *arguments]


def _as_options(properties: dict[str, str]) -> list[Option]:
    return [("--conf", f"{key}={value}") for key, value in properties.items()]
