"""From the paths that a user gave to the files to read, and the reason for each file that is left."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from nearsyn_spark.corpus import kinds, repeats
from nearsyn_spark.corpus.detect import EMPTY, NOT_TEXT, Verdict, examine
from nearsyn_spark.corpus.formats import check_format
from nearsyn_spark.corpus.inputs import Input
from nearsyn_spark.corpus.listing import THREADS, list_files
from nearsyn_spark.corpus.mixtures import settle_mixtures
from nearsyn_spark.corpus.sources import Source, suffix_of
from nearsyn_spark.errors import InputError
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import Files

# For each file, the verdict on it or on each of its members.
Verdicts = dict[Source, list[Verdict]]

NO_LOSS = {EMPTY, kinds.SOURCE_CODE, kinds.LINK_IN_ARCHIVE}
LOSS_BY_NAME = {kinds.UNREAD_DOCUMENT, kinds.NESTED_ARCHIVE, kinds.UNDERSCORE_FOLDER}
TEXT_SUFFIXES = {".txt", ".text", ".md", ".rst", ".html", ".htm", ".xml", ".pdf", ".docx", ".epub", ".csv", ".tsv"}
TEXT_SUFFIXES |= {".json", ".jsonl", ".parquet"}


def discover(
    paths: Sequence[str],
    files_of: Callable[[str], Files],
    settings: CorpusSettings,
    examine_files: Callable[[list[Source]], Verdicts] | None = None,
    store: str = "",
    outputs: Sequence[str] = (),
) -> list[Input]:
    """Return every file and member under the paths, once, in the order of their names.

    `examine_files` may know verdicts from earlier jobs. The job's `store` and `outputs` are never corpus.
    """
    check_format(settings)
    listed = list_files(paths, files_of, settings, store, outputs)
    repeats.leave_by_neighbours_names(listed)
    wanted = [item.source for item in listed if not item.reason]
    verdicts = examine_files(wanted) if examine_files else examine_here(wanted, files_of, settings)
    inputs = [member for item in listed for member in _with_verdicts(item, verdicts, settings)]
    inputs.sort(key=lambda item: item.source.name)

    repeats.leave_by_neighbours_names([item for item in inputs if item.source.member])
    repeats.leave_copies(inputs)
    repeats.leave_repeated_leipzig_words(inputs)
    settle_mixtures(inputs)
    repeats.leave_repeated_arcs(inputs)
    repeats.join_volumes(inputs)
    for item in inputs:
        item.may_hold_text |= item.reason in LOSS_BY_NAME
    _refuse_unreadable(inputs)
    _refuse_fruitless(inputs)
    return inputs


def examine_here(sources: list[Source], files_of: Callable[[str], Files], settings: CorpusSettings) -> Verdicts:
    def examine_one(source: Source) -> list[Verdict]:
        return examine(files_of(source.path), source, settings)

    # Threads only help with waiting, and a local disk leaves little of that.
    is_local = all(source.path.startswith("/") for source in sources)
    with ThreadPoolExecutor(1 if is_local else THREADS) as pool:
        return dict(zip(sources, pool.map(examine_one, sources), strict=True))


def _with_verdicts(file: Input, verdicts: Verdicts, settings: CorpusSettings) -> Iterator[Input]:
    """Yield the file with its verdict, or if it is an archive, each of its members with theirs."""
    if file.reason:
        yield file
        return
    for verdict in verdicts[file.source]:
        item = file
        if verdict.source.member:
            below_argument = f"{file.below_argument}/{verdict.source.member}".lstrip("/")
            item = Input(verdict.source, file.argument, below_argument)
            item.reason = kinds.why_name_is_left(item.source.name, below_argument, settings.include, settings.exclude)
        if not item.reason:
            item.verdict = verdict
            is_asked_for = verdict.reader and (item.is_named or settings.include)
            if verdict.reason and not is_asked_for:
                item.leave(verdict.reason, _may_hold_text(verdict))
        yield item


def _may_hold_text(verdict: Verdict) -> bool:
    if verdict.reason == NOT_TEXT:
        return suffix_of(verdict.source.name) in TEXT_SUFFIXES
    return verdict.reason not in NO_LOSS


def _refuse_unreadable(inputs: list[Input]) -> None:
    for item in inputs:
        if item.verdict and not item.reason and (item.verdict.error or item.verdict.doubt):
            raise InputError(item.verdict.error or item.verdict.doubt)


def _refuse_fruitless(inputs: list[Input]) -> None:
    if not inputs:
        raise InputError("nothing to read: the corpus holds no files")
    fruitful = {item.argument for item in inputs if item.content}
    for item in sorted(inputs, key=lambda item: not item.may_hold_text):
        # The shell may have expanded a glob to everything in a folder, so an argument may well be a mere marker.
        is_unreadable = item.verdict and item.verdict.reason and item.may_hold_text
        if not fruitful or (is_unreadable and item.argument not in fruitful):
            raise InputError(f"nothing to read in {item.argument}: {item.source.name} is {item.reason}")
