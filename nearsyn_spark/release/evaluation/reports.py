"""Every evaluation that a release and the user's files allow."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.dictionary import read_dictionary
from nearsyn_spark.language.wordlists import local_text, read_words
from nearsyn_spark.release.evaluation import choice, estimates, groups, translations
from nearsyn_spark.release.evaluation.judgments import Judgments
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.choice.query.gaps import read_gaps


class Given(NamedTuple):
    wordnet: str | None
    judgments: str | None
    ratings: Sequence[str]
    text: str | None
    gaps: str | None
    terms: str | None
    translations: tuple[str, str, str] | None


def _against_judgments(release: Release, judgments: Judgments) -> dict[str, Any]:
    clusters = release.tables.records.get("clusters")
    if not clusters or clusters.facts["items"] != "words":
        return {"thesaurus": judgments.report(release)}
    found: dict[str, Any] = {"thesaurus": judgments.report(release)} if "thesaurus" in release.folders else {}
    golds = judgments.synonyms(release.tables)
    return found | {"clusters": {name: groups.cluster_scores(release, gold) for name, gold in golds.items()}}


def reports(release: Release, given: Given) -> dict[str, Any]:
    found: dict[str, Any] = {}
    has_classifiers, has_estimates = "classifiers" in release.folders, "smoothing" in release.folders
    if given.text and given.gaps:
        raise UsageError("give --text or --gaps, not both")
    if not has_classifiers and (not any(given) or given.gaps or (given.text and not has_estimates)):
        raise UsageError(
            "this release has no classifiers; to measure its thesaurus, give --wordnet, --judgments or --ratings"
        )
    if given.wordnet or given.judgments or given.ratings:
        found |= _against_judgments(release, Judgments(given.wordnet, given.judgments, given.ratings))
    if given.gaps:
        found["choice"] = choice.on_gaps(release, *read_gaps(given.gaps), given.gaps)
    if given.text:
        text = local_text(given.text)
        found |= {"choice": choice.on_text(release, text)} if has_classifiers else {}
        found |= {"estimate": estimates.on_text(release, text)} if has_estimates else {}
    if given.terms:
        found["terms"] = groups.term_scores(release, read_words(local_text(given.terms), release.tables.tokeniser))
    if given.translations:
        source, target, dictionary = given.translations
        found["translations"] = translations.on_treebanks(release, source, target, read_dictionary(dictionary))
    if not found and not release.tables.record("evaluation").rows:
        raise UsageError("no set of this release was trained and tested: its table `synsets` says why")
    return found or {"choice": choice.from_training(release)}
