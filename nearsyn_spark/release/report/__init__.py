"""A release as one HTML file that needs no network."""

import base64
import hashlib
import html
import math
import zlib
from importlib.resources import files
from string import Template

import msgspec
import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.report.content import Content

SCRIPTS = "data.js", "dom.js", "search.js", "words.js", "synonyms.js", "sets.js", "history.js", "main.js"
COMPRESSION_LEVEL = 4  # of zlib's 9, for speed


def render_page(content: Content) -> str:
    """Every word of the corpus is inside the base64 text, and the scripts set it only as text."""
    script = "\n".join(['"use strict";', *map(_read_asset, SCRIPTS)])
    return Template(_read_asset("page.html")).substitute(
        title=html.escape(content.facts["title"]),
        style=_read_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(_pack(content)).decode(),
    )


def _read_asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _pack(content: Content) -> bytes:
    """Compress a line of JSON and then the columns, as data.js reads them."""
    planes = {name: _byte_planes(values) for name, values in content.columns.items()}
    layout = [(name, len(content.columns[name]), len(planes[name])) for name in planes]
    head = msgspec.json.encode({**content.facts, "columns": layout})
    body = b"".join(column.tobytes() for column in planes.values())
    return zlib.compress(head + b"\n" + body, COMPRESSION_LEVEL)


def _byte_planes(values: Array) -> Array:
    """Whole numbers as a row of all their lowest bytes, then a row of their next, and so on, which compresses well."""
    width = max(1, math.ceil(int(values.max(initial=0)).bit_length() / 8))
    bytes_of_values = values.astype("<u8").view(np.uint8).reshape(-1, 8)
    return bytes_of_values[:, :width].T
