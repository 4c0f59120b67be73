"""A release as one HTML file that needs no network."""

import base64
import hashlib
import html
import zlib
from importlib.resources import files
from string import Template

import msgspec
import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.report.content import Content

SCRIPTS = "data.js", "dom.js", "words.js", "sets.js", "history.js", "main.js"


def _planes(values: Array) -> tuple[int, bytes]:
    """Whole numbers as all their lowest bytes, then all their next, and so on, which compresses well."""
    width = max(1, (int(values.max(initial=0)).bit_length() + 7) // 8)
    return width, values.astype("<u8").view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes()


def page(content: Content) -> str:
    """Every word of the corpus is inside the base64 text, and the scripts set it only as text."""
    planes = {name: _planes(values) for name, values in content.columns.items()}
    layout = [(name, len(content.columns[name]), width) for name, (width, _) in planes.items()]
    head = msgspec.json.encode({**content.facts, "columns": layout})
    packed = zlib.compress(b"".join([head, b"\n", *(data for _, data in planes.values())]), 4)
    folder = files(__package__)
    script = "\n".join(['"use strict";', *(folder.joinpath(name).read_text("utf-8") for name in SCRIPTS)])
    return Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
        title=html.escape(content.facts["title"]),
        style=folder.joinpath("page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(packed).decode(),
    )
