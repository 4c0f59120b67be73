"""The language whose dictionary gives the lemmas. It must be known before any file is read whole."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from nearsyn_spark.corpus.inputs import Input
from nearsyn_spark.corpus.inspection import read_beginning
from nearsyn_spark.corpus.segment import UNKNOWN_ID
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.detection import WORDS_JUDGED, detect_language
from nearsyn_spark.language.languages import AUTO
from nearsyn_spark.language.morphology import has_dictionary
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import Readable

FILES_SAMPLED = 12


def choose_lemma_language(inputs: list[Input], settings: CorpusSettings, files: Callable[[str], Readable]) -> str:
    """Check that the files can give `corpus.unit`, and return their language."""
    inputs = [item for item in inputs if item.reader]
    if settings.unit == "lemma-pos" and (untagged := [item for item in inputs if not _gives(item, "tags")]):
        raise UsageError(
            f"corpus.unit=lemma-pos needs parts of speech, and {untagged[0].source.name} has none that can be read: "
            "tag it as CoNLL-U or a vertical file, or set corpus.unit=lemma"
        )
    language = _detect(inputs, settings, files) if settings.language == AUTO else settings.language
    if not has_dictionary(language) and (bare := [item for item in inputs if not _gives(item, "lemmas")]):
        raise UsageError(
            f"{bare[0].source.name} has no lemmas, and there is no dictionary of them for the language {language!r}: "
            "set corpus.language if that is wrong, or else corpus.unit=form"
        )
    return language


def _gives(item: Input, annotation: str) -> bool:
    assert item.reader and item.verdict
    if annotation == "tags" and item.reader.has_google_tags:
        return True
    return annotation in item.verdict.layout


def _detect(inputs: list[Input], settings: CorpusSettings, files: Callable[[str], Readable]) -> str:
    counts: Counter[str] = Counter()
    for item in inputs[:: max(1, len(inputs) // FILES_SAMPLED)]:
        for segment in read_beginning(files(item.source.path), item, settings).segments:
            totals = np.bincount(segment.tokens, np.repeat(segment.weights, segment.lengths), len(segment.words))
            totals[: UNKNOWN_ID + 1] = 0
            counts.update(dict(zip(segment.words.to_pylist(), totals.tolist(), strict=True)))
    return detect_language([word for word, _ in counts.most_common(WORDS_JUDGED)])
