"""Every evaluation that a release and the user's files allow."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.dictionary import read_dictionary
from nearsyn_spark.language.wordlists import local_text, read_words
from nearsyn_spark.release.evaluation import choice, estimates, export, groups, search, translations
from nearsyn_spark.release.evaluation.collections import read_collection
from nearsyn_spark.release.evaluation.judgments import Judgments
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.choice.query.gaps import read_gaps
from nearsyn_spark.stages.clustering.tables import Clusters


class Given(NamedTuple):
    """The paths of the files to measure against."""

    wordnet: str | None
    judgments: str | None
    ratings: Sequence[str]
    text: str | None
    gaps: str | None
    terms: str | None
    translations: tuple[str, str, str] | None  # the source's treebank, the target's, and a dictionary
    search: str | None


def reports(release: Release, given: Given) -> dict[str, Any]:
    """A report for each thing that the files can measure. With no file, the classifiers' held-out accuracy."""
    has_classifiers = "classifiers" in release.folders
    has_estimates = "smoothing" in release.folders
    if given.text and given.gaps:
        raise UsageError("give --text or --gaps, not both")
    needs_classifiers = not any(given) or given.gaps or (given.text and not has_estimates)
    if needs_classifiers and not has_classifiers:
        raise UsageError(
            "this release has no classifiers; to measure its thesaurus, give --wordnet, --judgments or --ratings, "
            "and for its effect on search, --search"
        )
    if not any(given):
        if not release.tables.record("evaluation").rows:
            raise UsageError("no set of this release was trained and tested: its table `synsets` says why")
        return {"choice": choice.from_training(release)}

    results: dict[str, Any] = {}
    if given.wordnet or given.judgments or given.ratings:
        results |= _against_judgments(release, Judgments(given.wordnet, given.judgments, given.ratings))
    if given.gaps:
        header, gaps = read_gaps(given.gaps)
        results["choice"] = choice.on_gaps(release, header, gaps, given.gaps)
    if given.text:
        text = local_text(given.text)
        if has_classifiers:
            results["choice"] = choice.on_text(release, text)
        if has_estimates:
            results["estimate"] = estimates.on_text(release, text)
    if given.terms:
        terms = read_words(local_text(given.terms), release.tables.tokeniser, given.terms)
        results["terms"] = groups.score_terms(release, terms)
    if given.translations:
        source, target, dictionary = given.translations
        results["translations"] = translations.on_treebanks(release, source, target, read_dictionary(dictionary))
    if given.search:
        results["search"] = search.on_collection(release, read_collection(given.search))
    return results


def _against_judgments(release: Release, judgments: Judgments) -> dict[str, Any]:
    has_word_clusters = "clusters" in release.folders and release.tables.facts(Clusters).items == "words"
    results: dict[str, Any] = {}
    if "thesaurus" in release.folders or not has_word_clusters:
        results["thesaurus"] = judgments.report(release)
    if has_word_clusters:
        golds = judgments.synonyms(release.tables)
        results["clusters"] = {name: groups.score_clusters(release, gold) for name, gold in golds.items()}
    if "synonyms" in release.folders:
        for judged in judgments.judged.values():
            results["export"] = export.score_export(release.tables, judged.sets, judged.refused)
    return results
