"""From `[spark-submit options] JOB ARGUMENTS` to the command that runs the job on that master."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from nearsyn_spark.cli.submit import packing
from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings import load_settings
from nearsyn_spark.store.files import local_path

FLAGS = {"-v", "--verbose", "--supervise", "--load-spark-defaults"}
AS_PROPERTIES = {"--master": "spark.master", "--deploy-mode": "spark.submit.deployMode", "--archives": "spark.archives"}
FILE_OPTIONS = "--config", "--synsets"
FILE_SETTINGS = "phrases.file", "similarity.queries", "export.allow", "export.block"
PLUGIN_SETTINGS = "association.measure", "similarity.measure"
# These run on the machine that submits them, and use Spark only to reach its file systems.
MANAGING = {"releases", "diff", "publish", "rollback", "pull", "outcome", "export", "report"}

Options = list[tuple[str, ...]]


def _parsed(arguments: list[str]) -> tuple[Options, list[str]]:
    options: Options = []
    rest = list(arguments)
    while rest and rest[0].startswith("-"):
        name, equals, value = rest.pop(0).partition("=")
        if name not in FLAGS and not equals and not rest:
            raise UsageError(f"{name} needs a value")
        options.append((name,) if name in FLAGS else (name, value if equals else rest.pop(0)))
    if not rest:
        raise UsageError("name a job after the options of spark-submit")
    return options, rest


def _read_properties(path: Path) -> dict[str, str]:
    return dict(re.findall(r"(?m)^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(.*?)\s*$", path.read_text()))


@dataclass
class Submission:
    root: Path
    options: Options
    job: str
    arguments: list[str]

    @staticmethod
    def of(root: Path, arguments: list[str]) -> "Submission":
        options, (job, *rest) = _parsed(arguments)
        split = [part for own in rest for part in (own.split("=", 1) if own.startswith("--") else [own])]
        return Submission(root, options, job, split)

    @cached_property
    def properties(self) -> dict[str, str]:
        """As spark-submit will see them: the file, then --conf, then the options that stand for properties."""
        named = {own[0]: own[-1] for own in self.options}
        usual = Path(os.environ.get("SPARK_CONF_DIR", f"{os.environ.get('SPARK_HOME')}/conf"), "spark-defaults.conf")
        file = Path(named.get("--properties-file", usual))
        if file != usual and not file.is_file():
            raise UsageError(f"no such properties file: {file}")
        found = _read_properties(file) if file.is_file() else {}
        found |= dict(own[1].partition("=")[::2] for own in self.options if own[0] in ("--conf", "-c"))
        return found | {key: named[option] for option, key in AS_PROPERTIES.items() if option in named}

    @property
    def master(self) -> str:
        return self.properties.get("spark.master", os.environ.get("MASTER", "local[*]"))

    @property
    def driver_is_remote(self) -> bool:
        return self.properties.get("spark.submit.deployMode") == "cluster" and self.job not in MANAGING

    @property
    def needs_spark(self) -> bool:
        if self.job in MANAGING:
            return bool(self.options) or any("://" in own for own in self.arguments) or "HADOOP_CONF_DIR" in os.environ
        is_job = self.job != "choose" or "--output" in self.arguments
        return is_job and (self.root / f"jobs/{self.job}.py").exists() and not {"-h", "--help"} & set(self.arguments)

    def values_of(self, option: str) -> list[str]:
        return [value for name, value in zip(self.arguments, self.arguments[1:], strict=False) if name == option]

    def _shipped(self) -> tuple[list[str], dict[str, str]]:
        """The arguments as the driver must see them, and the files to pack. A list that exists on this machine is
        taken from here, even where a bare path would mean HDFS."""
        settings = load_settings(next(reversed(self.values_of("--config")), None), self.values_of("--set"))
        arguments, files = list(self.arguments), dict[str, str]()

        def for_driver(path: str) -> str | None:
            if not path or not (local := local_path(path)) or not os.path.exists(local):
                return None
            if not self.driver_is_remote:
                return local
            files[name := f"files/{len(files)}/{Path(local).name}"] = local
            return f"{packing.JOB}/{name}"

        for at, option in enumerate(self.arguments[:-1]):
            if option in FILE_OPTIONS and arguments[at + 1] != "clusters" and (path := for_driver(arguments[at + 1])):
                arguments[at + 1] = path if option == "--config" else _as_url(path)
        for key in FILE_SETTINGS:
            if path := for_driver(settings.value_of(key)):
                arguments += ["--set", f"{key}={_as_url(path)}"]
        for key in PLUGIN_SETTINGS if self.driver_is_remote else ():
            place, _, name = settings.value_of(key).rpartition(":")
            if place.endswith(".py"):
                arguments += ["--set", f"{key}={for_driver(place) or place}:{name}"]
            elif place and (spec := find_spec(place.partition(".")[0])) and spec.origin:
                source = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
                files[f"code/{source.name}"] = str(source)
        return arguments, files

    def _packed(self, files: dict[str, str], scratch: Path) -> Options:
        """On Kubernetes the image has the libraries. Elsewhere the machines need only Python."""
        on_kubernetes = self.master.startswith("k8s:")
        archives = [self.properties.get("spark.archives"), f"{packing.job(scratch, files).as_uri()}#{packing.JOB}"]
        archives.append(None if on_kubernetes else f"{packing.libraries().as_uri()}#{packing.LIBRARIES}")
        python = "python3" if on_kubernetes else f"./{packing.JOB}/python"
        return [
            ("--archives", ",".join(filter(None, archives))),
            ("--conf", f"spark.pyspark.python={python}"),
            ("--conf", f"spark.pyspark.driver.python={python if self.driver_is_remote else sys.executable}"),
        ]

    def command(self, scratch: Path, run_id: str | None = None) -> list[str]:
        if self.job in MANAGING:
            return self.managing([self.job, *self.arguments])
        if self.driver_is_remote and self.master.startswith(("spark:", "local")):
            raise UsageError(f"Spark cannot run Python in cluster deploy mode on {self.master}: use client mode")
        arguments, files = self._shipped()
        options = self.options
        if not self.master.startswith("local"):
            options = [own for own in options if own[0] != "--archives"] + self._packed(files, scratch)
        return self._spark_submit(options, self.job, [*arguments, *(["--run-id", run_id] if run_id else [])])

    def managing(self, arguments: list[str]) -> list[str]:
        """A command that runs here, with the cluster's file systems and credentials."""
        options = [own for own in self.options if own[0] not in ("--master", "--deploy-mode", "--queue")]
        here = [
            ("--master", "local[1]"),
            ("--deploy-mode", "client"),
            ("--conf", "spark.pyspark.python=" + sys.executable),
        ]
        return self._spark_submit(options + here, "manage", arguments)

    def _spark_submit(self, options: Options, entry: str, arguments: list[str]) -> list[str]:
        flat = [part for own in options for part in own]
        return ["spark-submit", "--name", f"nearsyn-{self.job}", *flat, str(self.root / f"jobs/{entry}.py"), *arguments]


def _as_url(path: str) -> str:
    return f"file:{quote(path)}"
