"""The user's files, which go with a job whose driver runs on another machine."""

import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from nearsyn_spark.settings import Settings
from nearsyn_spark.spark import packing
from nearsyn_spark.store.files import local_path

FILE_SETTINGS = ("phrases.file", "similarity.queries", "export.allow", "export.block")
PLUGIN_SETTINGS = ("association.measure", "similarity.measure")


class Shipment:
    """The job's `arguments` as its driver must see them, and the `files` to pack, by their names in the archive.

    A list that exists on this machine is taken from here, even where a bare path would mean HDFS.
    """

    def __init__(self, arguments: list[str], settings: Settings, driver_is_remote: bool) -> None:
        self.arguments = list(arguments)
        self.files: dict[str, str] = {}
        self._driver_is_remote = driver_is_remote
        self._take_named_files()
        for key in FILE_SETTINGS:
            if path := self._take(settings.value_of(key)):
                self.arguments += ["--set", f"{key}={_as_url(path)}"]
        for key in PLUGIN_SETTINGS:
            self._take_plugin(key, settings.value_of(key))

    def _take(self, path: str | None) -> str | None:
        """Return where the driver will find a file, or None if it is not on this machine."""
        local = local_path(path) if path else None
        if not local or not os.path.exists(local):
            return None
        if not self._driver_is_remote:
            return local
        name = f"files/{len(self.files)}/{Path(local).name}"
        self.files[name] = local
        return f"{packing.JOB}/{name}"

    def _take_named_files(self) -> None:
        for index in range(1, len(self.arguments)):
            option, value = self.arguments[index - 1 : index + 1]
            if option == "--config" and (path := self._take(value)):
                self.arguments[index] = path
            elif option == "--synsets" and value != "clusters" and (path := self._take(value)):
                self.arguments[index] = _as_url(path)

    def _take_plugin(self, key: str, measure: str) -> None:
        """Take the code of a measure that is named as `file.py:name` or as `module:name`."""
        place, _, name = measure.rpartition(":")
        if place.endswith(".py"):
            self.arguments += ["--set", f"{key}={self._take(place) or place}:{name}"]
        elif place and (module := find_spec(place.partition(".")[0])) and module.origin:
            source = Path(module.origin).parent if module.submodule_search_locations else Path(module.origin)
            self.files[f"code/{source.name}"] = str(source)


def _as_url(path: str) -> str:
    return f"file:{quote(path)}"
