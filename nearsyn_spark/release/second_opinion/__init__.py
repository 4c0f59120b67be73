"""Asking a pretrained masked language model where the release is unsure, or is about to flag a word."""

from __future__ import annotations

import os
from functools import lru_cache
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING

from nearsyn_spark.errors import UsageError

if TYPE_CHECKING:
    from nearsyn_spark.release.second_opinion.masked_model import MaskedModel

ModelName = str | PathLike[str]  # a folder, or a name on the Hugging Face hub
MODELS_KEPT = 2  # Each takes hundreds of megabytes.


def locate_model(name: ModelName) -> str:
    """Return the full path of a model's folder, or else the name as it is. A folder wins over a hub's name."""
    if not str(name).strip():
        raise UsageError("the second opinion has an empty name: give a model's folder, or its name on the hub")
    folder = os.path.expanduser(name)
    return os.path.abspath(folder) if os.path.isdir(folder) else str(name)


def load_model(name: ModelName) -> MaskedModel:
    """Load a model, once in each process."""
    return _load_once(locate_model(name))


@lru_cache(MODELS_KEPT)
def _load_once(name: str) -> MaskedModel:
    if not find_spec("torch") or not find_spec("transformers"):
        raise UsageError(
            "a second opinion needs PyTorch and Transformers, which the extra `transformer` installs: "
            'pip install ".[transformer]"'
        )
    from nearsyn_spark.release.second_opinion.masked_model import MaskedModel  # It takes seconds to import.

    return MaskedModel(name)
