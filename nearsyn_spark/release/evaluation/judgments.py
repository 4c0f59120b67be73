"""What a thesaurus is measured against, read from the user's files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.review_table import ANSWER_COLUMN, SYNONYM_COLUMN, WORD_COLUMN, read_review
from nearsyn_spark.language.rows import Row, find_header, list_rows
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.language.wordnet import antonym_pairs, read_wordnet
from nearsyn_spark.release.evaluation import thesaurus
from nearsyn_spark.release.evaluation.thesaurus import AntonymScores, Gold, RatingScores, SynonymScores
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.files import LocalFiles, missing_path

YES = {"1", "yes", "y", "true"}
NO = {"0", "no", "n", "false"}
HEADING_ROWS = 2  # a title and a header
WORDNET = "WordNet"
# Against WordNet, the most frequent words are left out as too ambiguous, and the rarest as too noisy.
WORDNET_RANKS = slice(200, 20_000)


class JudgedSynonyms(NamedTuple):
    sets: list[list[str]]
    refused: list[list[str]]  # the pairs that are marked `no`


class ThesaurusReport(msgspec.Struct, omit_defaults=True):
    synonyms: dict[str, SynonymScores] = {}
    antonyms: AntonymScores | None = None
    ratings: dict[str, RatingScores] = {}


class Judgments:
    """Making one reads the files: WordNet's folder, the user's synonyms, and any files of ratings."""

    def __init__(self, wordnet: str | None = None, synonyms: str | None = None, ratings: Sequence[str] = ()) -> None:
        if wordnet and not Path(wordnet).exists():
            raise missing_path(LocalFiles(), str(Path(wordnet).resolve()))
        self._synsets = read_wordnet(LocalFiles(), wordnet) if wordnet else {}
        self.judged = {Path(synonyms).name: read_judged_synonyms(synonyms)} if synonyms else {}
        self._ratings = {Path(path).name: thesaurus.read_ratings(local_text(path), path) for path in ratings}

    def _wordnet_synonyms(self, tables: ReleaseTables) -> Gold:
        groups = (list(map(tables.tokeniser.spell, synset.words)) for synset in self._synsets.values())
        return thesaurus.related_words(groups, tables.words)

    def synonyms(self, tables: ReleaseTables) -> dict[str, Gold]:
        """For each source, its query words with their right answers."""
        golds = {}
        if self._synsets:
            everything = self._wordnet_synonyms(tables)
            golds[WORDNET] = {word: everything[word] for word in tables.words[WORDNET_RANKS] if word in everything}
        for name, judged in self.judged.items():
            groups = (list(map(tables.spell, group)) for group in judged.sets)
            golds[name] = thesaurus.related_words(groups, tables.words)
        return golds

    def rating_scores(self, release: Release) -> dict[str, RatingScores]:
        """Rate by `relatedness` if the release can, and else by `similarity`."""
        measure = release.relatedness if "passages" in release.tables.records else release.similarity

        def similarity(word: str, other: str) -> float | None:
            are_known = all(release.tables.spell(typed) in release.tables.ids for typed in (word, other))
            return measure(word, other) if are_known else None

        return {
            name: thesaurus.score_ratings(ratings, similarity, measure.__name__)
            for name, ratings in self._ratings.items()
        }

    def report(self, release: Release) -> ThesaurusReport:
        report = ThesaurusReport(ratings=self.rating_scores(release))
        golds = self.synonyms(release.tables)
        if not golds:
            return report
        settings = release.settings.similarity
        table = release.table("thesaurus")
        for name, gold in golds.items():
            report.synonyms[name] = thesaurus.score_synonyms(thesaurus.lists_of(table, gold), gold, settings.neighbours)
        if self._synsets and settings.rerank != "none":  # Only the reranker marks antonyms.
            antonyms = thesaurus.related_words(antonym_pairs(self._synsets), release.tables.words)
            report.antonyms = thesaurus.score_antonyms(table, antonyms, self._wordnet_synonyms(release.tables))
        return report


def read_judged_synonyms(path: str) -> JudgedSynonyms:
    """Read a file of pairs with verdicts, a review file, or any list of synonyms."""
    text = local_text(path)
    review = read_review(text, path) if find_header(text, WORD_COLUMN, SYNONYM_COLUMN, ANSWER_COLUMN) else None
    if review is None and (verdicts := _read_verdicts(list_rows(text, path), path)):
        return verdicts
    answers = review.answers if review and review.answers else []
    refused = [[answer.word, answer.synonym] for answer in answers if not answer.is_yes]
    return JudgedSynonyms([rule.members for rule in read_rules(text, path)], refused)


def _read_verdicts(rows: list[Row], path: str) -> JudgedSynonyms | None:
    """Read rows of two words and yes or no, if most rows are such."""
    judged = [row for row in rows if len(row.filled) >= 3 and row.filled[2].lower() in YES | NO]
    if not judged or len(judged) < (len(rows) - HEADING_ROWS) / 2:
        return None
    judged_numbers = {row.number for row in judged}
    if odd := [row for row in rows if row.number > judged[0].number and row.number not in judged_numbers]:
        raise InputError(f"{path}, row {odd[0].number}: a judgment is two words and yes or no")
    return JudgedSynonyms(
        sets=[row.filled[:2] for row in judged if row.filled[2].lower() in YES],
        refused=[row.filled[:2] for row in judged if row.filled[2].lower() in NO],
    )
