"""spark-submit's options, and the Spark properties that it will see."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nearsyn_spark.errors import UsageError
from nearsyn_spark.store.files import LocalFiles, read_text

FLAGS = {"-v", "--verbose", "--supervise", "--load-spark-defaults"}  # These take no value.
FILE_OPTIONS = ("--properties-file", "--extra-properties-file")
AS_PROPERTIES = {
    "--master": "spark.master",
    "--remote": "spark.remote",
    "--deploy-mode": "spark.submit.deployMode",
    "--archives": "spark.archives",
    "--driver-memory": "spark.driver.memory",
    "--driver-java-options": "spark.driver.extraJavaOptions",
}
PROPERTY_LINE = re.compile(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(.*?)\s*$", re.MULTILINE)

Option = tuple[str, ...]  # a name, and its value if it takes one


@dataclass
class SparkOptions:
    given: list[Option]

    @staticmethod
    def split_from(arguments: list[str]) -> tuple["SparkOptions", list[str]]:
        """Separate the options that come before the job's name from that name and the job's arguments."""
        options: list[Option] = []
        rest = list(arguments)
        while rest and rest[0].startswith("-"):
            name, equals, value = rest.pop(0).partition("=")
            if name in FLAGS:
                options.append((name,))
            elif equals:
                options.append((name, value))
            elif rest:
                options.append((name, rest.pop(0)))
            else:
                raise UsageError(f"{name} needs a value")
        if not rest:
            raise UsageError("name a job after the options of spark-submit")
        return SparkOptions(options), rest

    def _values_of(self, *names: str) -> list[str]:
        return [option[1] for option in self.given if option[0] in names]

    @cached_property
    def _file_content(self) -> str:
        """The cluster's spark-defaults.conf, then each file that was named. A later line wins."""
        named = [Path(path) for option in FILE_OPTIONS for path in self._values_of(option)]
        for path in named:
            if not path.is_file():
                raise UsageError(f"no such properties file: {path}")
        folder = os.environ.get("SPARK_CONF_DIR") or f"{os.environ.get('SPARK_HOME', '')}/conf"
        files = [path for path in [Path(folder, "spark-defaults.conf"), *named] if path.is_file()]
        return "\n\n".join("\n".join(read_text(LocalFiles(), str(path)).splitlines()) for path in files)

    @cached_property
    def properties(self) -> dict[str, str]:
        """In rising precedence: the files, `--conf`, and the options that stand for properties."""
        properties = dict(PROPERTY_LINE.findall(self._file_content))
        for assignment in self._values_of("--conf", "-c"):
            key, _, value = assignment.partition("=")
            properties[key] = value
        for option in self.given:
            if option[0] in AS_PROPERTIES:
                properties[AS_PROPERTIES[option[0]]] = option[1]
        return properties

    def to_pass_on(self, scratch: Path, without: tuple[str, ...] = ()) -> list[Option]:
        """List the options for spark-submit. Given a properties file it would drop the cluster's, so it gets both."""
        dropped = (*without, *FILE_OPTIONS, "--load-spark-defaults")
        options = [option for option in self.given if option[0] not in dropped]
        if self._values_of(*FILE_OPTIONS):
            merged = scratch / "spark.properties"
            merged.write_text(self._file_content, "utf-8")
            options.append(("--properties-file", str(merged)))
        return options
