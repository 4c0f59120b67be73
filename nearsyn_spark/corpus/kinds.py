"""The kinds of file that are not corpus, as far as their names tell."""

import fnmatch
import posixpath
import re
from collections.abc import Sequence
from functools import cache

from nearsyn_spark.corpus.archives import ARCHIVE_NAME
from nearsyn_spark.corpus.samples import Sample
from nearsyn_spark.corpus.sources import suffix_of, without_compression

HIDDEN = "a hidden file"
JOB_FOLDER = "a job's working folder"
UNDERSCORE_FOLDER = "in a folder whose name begins with _, which Spark skips too; name the folder to have it read"
EXCLUDED = "excluded by corpus.exclude"
NOT_INCLUDED = "not included by corpus.include"
SOURCE_CODE = "source code or settings (see corpus.include)"
STYLE_OR_SCRIPT = "a style sheet or script (see corpus.include)"
MEDIA = "a picture, sound, film or font"
UNREAD_DOCUMENT = "a document in a format that cannot be read; save it as text, HTML, DOCX or PDF"
NESTED_ARCHIVE = "an archive that cannot be read, or lies within another; unpack it first"
LINK_IN_ARCHIVE = "a link or special file in an archive"

HIDDEN_NAME = re.compile(r"\..*|__MACOSX|Thumbs\.db|desktop\.ini|~\$.*|__pycache__|node_modules")
# Hadoop's and Spark's committers, Delta Lake, Hive and Impala write these beside the data.
JOB_FOLDER_NAME = re.compile(
    r"_(temporary|tmp[._].*|logs|_magic.*|spark_metadata|delta_log|change_data|symlink_format_manifest|impala_.*)"
)
# Each pattern is matched against the end of a path.
NOT_DATA = {
    r"/_[^/.]*|/_[^/]*\.json": "a job's marker",
    r"\.(_COPYING_|crdownload|filepart|inprogress|part|partial|tmp)": "still being written",
    r"\.(crc|md5|sha\d+)|/(MD5|SHA\d+)SUMS": "a checksum",
    r"/(\dgm\.idx|\dgms/total)(\.\w+)?": "an index or total, not data",
    r"_\d+[KM]-(co_[ns]|inv_w|inv_so|sources|meta|import|sim_w_co|words_pos_base|sentences_tagged\w*)(\.\w+)+": (
        "an index or table that comes with a Leipzig corpus"
    ),
    r"/[^/]*total_?counts[^/]*": "yearly totals, not data",
}
_NOT_DATA_ENDING = re.compile(f"({'|'.join(NOT_DATA)})$")

_SUFFIXES = {
    STYLE_OR_SCRIPT: "css scss sass less js mjs cjs jsx tsx vue svelte map wasm xsl xslt",
    SOURCE_CODE: "py pyi pyx pyc ipynb c h cc cpp cxx hpp java class jar kt scala go rs rb php swift lua r jl hs "
    "bash zsh fish bat cmd ps1 sql awk tcl vim asm cmake gradle proto patch diff "
    "yaml yml toml ini cfg conf properties lock dtd xsd sty cls",
    MEDIA: "png jpg jpeg gif svg svgz webp ico bmp tif tiff eps mp3 wav ogg flac mp4 mov avi webm "
    "ttf otf woff woff2 eot",
    UNREAD_DOCUMENT: "doc rtf odt ods odp ppt pptx xls xlsx pages chm djvu mobi msg pst",
    NESTED_ARCHIVE: "7z rar lz4",
}
KIND_OF_SUFFIX = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
BUILD_FILES = {"makefile", "dockerfile", "jenkinsfile", "gemfile", "cmakelists.txt", "requirements.txt", "robots.txt"}
# Parallel corpora end their names with a language's code, so `europarl.cs` is Czech unless it reads as C#.
LANGUAGE_OR_CODE = {".cs", ".el", ".mk", ".ml", ".pl", ".pm", ".ps", ".sh", ".ts", ".m"}
CODE_LINE = r"\s*(#|//|;;|%|\(\*|/\*).*|.*[{}]\W*|.*(\$[\w({]|\w\(|\s:?=\s).*"
LEAST_CODE_SHARE = 1 / 5
# How manual pages, GNU Info, TeX and Texinfo, RTF and PostScript begin. As plain text their markup would be counted.
TYPESETTER_OPENING = re.compile(
    rb"""['.]\\"|\.(TH|Dd|so) |This is \S+, produced by (makeinfo|texi2any)"""
    rb"|(%.*\n|\n)*+\\(documentclass|input texinfo|chapter\{|section\{)|\{\\rtf|%!PS"
)


def why_folder_is_skipped(name: str) -> str:
    """Return the reason not to look into a folder of this name at all, if there is one."""
    if JOB_FOLDER_NAME.fullmatch(name):
        return JOB_FOLDER
    return HIDDEN if HIDDEN_NAME.fullmatch(name) else ""


def why_name_is_left(path: str, below_argument: str, include: Sequence[str], exclude: Sequence[str]) -> str:
    """Return the reason to leave a file unopened, if there is one.

    `below_argument` is the part of the path that the user did not type: nothing, if they named the file itself.
    """
    *folders, name = below_argument.split("/")
    if matches_any(path, below_argument, exclude):
        return EXCLUDED
    if "/_" in path and any(map(JOB_FOLDER_NAME.fullmatch, path.split("/")[:-1])):
        return JOB_FOLDER
    if any(map(HIDDEN_NAME.fullmatch, [*folders, name])):
        return HIDDEN
    if _NOT_DATA_ENDING.search(path):
        return next(reason for ending, reason in NOT_DATA.items() if re.search(f"({ending})$", path))
    if include and not ARCHIVE_NAME.search(path) and not matches_any(path, below_argument, include):
        return NOT_INCLUDED
    if any(map(_is_underscore_folder, folders)) and suffix_of(name) not in (".md", ".markdown"):
        return UNDERSCORE_FOLDER  # Jekyll keeps its pages in `_posts` and `_docs`, and no job writes Markdown.
    if include or not name:
        return ""
    if without_compression(name).lower() in BUILD_FILES:
        return SOURCE_CODE
    return KIND_OF_SUFFIX.get(suffix_of(name), "")


def _is_underscore_folder(name: str) -> bool:
    return name.startswith("_") and "=" not in name  # `_year=2020` is a partition.


def matches_any(path: str, below_argument: str, patterns: Sequence[str]) -> bool:
    """Tell whether a pattern matches the file's name or a run of its folders, as in `*.md` or `drafts/old*`."""
    return bool(patterns) and bool(_compile(tuple(patterns)).match(f"/{below_argument or posixpath.basename(path)}/"))


@cache
def _compile(patterns: tuple[str, ...]) -> re.Pattern[str]:
    trimmed = [pattern.removeprefix("./").removeprefix("**/").removesuffix("/**").strip("/") for pattern in patterns]
    # `a/**/b` also matches `a/b`.
    forms = {form for pattern in trimmed for form in (pattern, pattern.replace("/**/", "/"))}
    return re.compile("|".join(fnmatch.translate(f"*/{form}/*") for form in sorted(forms)), re.IGNORECASE)


def why_text_is_left(sample: Sample) -> str:
    """Return the reason not to read a file as plain text, if its content gives one."""
    if sample.settings.format == "auto" and TYPESETTER_OPENING.match(sample.head):
        return UNREAD_DOCUMENT
    return SOURCE_CODE if _reads_as_code(sample) else ""


def _reads_as_code(sample: Sample) -> bool:
    """Tell source code whose name does not give it away."""
    if sample.head.startswith(b"#!/"):
        return True
    return sample.suffix in LANGUAGE_OR_CODE and sample.share(CODE_LINE) >= LEAST_CODE_SHARE
