"""Thesauri and near-synonym classifiers from large corpora. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING, Any

from nearsyn_spark.forks import delays_forks

__version__ = "0.1.0"

# Imported on first use, so that a look-up never loads Spark and `--help` never loads NumPy.
_HOMES = {
    "open": "release.release",
    "Measure": "stages.similarity.measures",
    "NearsynError": "errors",
    **dict.fromkeys(["refresh", "count", "associate", "similar", "train", "choose", "suggest"], "api"),
}
__all__ = ["Measure", "NearsynError", "associate", "choose", "count", "open", "refresh", "similar", "suggest", "train"]

if TYPE_CHECKING:
    from nearsyn_spark.api import associate, choose, count, refresh, similar, suggest, train
    from nearsyn_spark.errors import NearsynError
    from nearsyn_spark.release.release import open
    from nearsyn_spark.stages.similarity.measures import Measure


@delays_forks
def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
