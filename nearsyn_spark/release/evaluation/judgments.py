"""What a thesaurus is measured against, read from the user's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from nearsyn_spark.language.rows import list_rows
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.language.wordnet import antonym_pairs, read_wordnet
from nearsyn_spark.release.evaluation import thesaurus
from nearsyn_spark.release.evaluation.thesaurus import WORDNET_RANKS, AntonymScores, Gold, RatingScores, SynonymScores
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.files import LocalFiles, missing_path

VERDICTS = dict.fromkeys(["1", "yes", "y", "true"], True) | dict.fromkeys(["0", "no", "n", "false"], False)


class ThesaurusReport(msgspec.Struct, omit_defaults=True):
    synonyms: dict[str, SynonymScores] = {}
    antonyms: AntonymScores | None = None
    ratings: dict[str, RatingScores] = {}


@dataclass
class Judgments:
    wordnet: str | None = None
    own: str | None = None
    ratings: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.wordnet and not Path(self.wordnet).exists():
            raise missing_path(LocalFiles(), str(Path(self.wordnet).resolve()))
        self._synsets = read_wordnet(LocalFiles(), self.wordnet) if self.wordnet else {}
        self._rows = [row.filled for row in list_rows(local_text(self.own), self.own)] if self.own else []
        self._ratings = {Path(path).name: thesaurus.read_ratings(local_text(path), path) for path in self.ratings}

    def _wordnet_synonyms(self, tables: ReleaseTables) -> Gold:
        groups = (list(map(tables.tokeniser.spell, synset.words)) for synset in self._synsets.values())
        return thesaurus.related(groups, tables.words)

    def synonyms(self, tables: ReleaseTables) -> dict[str, Gold]:
        """For each source, its query words with their right answers."""
        golds = {}
        if self.wordnet:
            everything = self._wordnet_synonyms(tables)
            golds["WordNet"] = {word: everything[word] for word in tables.words[WORDNET_RANKS] if word in everything}
        if self.own:
            # A row is a set of synonyms, or a pair with a verdict.
            judged = all(len(row) == 3 and row[2].lower() in VERDICTS for row in self._rows[2:] or self._rows[-1:])
            groups = [row[:2] for row in self._rows if VERDICTS.get(row[-1].lower())] if judged else self._rows
            golds[Path(self.own).name] = thesaurus.related(
                (list(map(tables.spell, row)) for row in groups), tables.words
            )
        return golds

    def rating_scores(self, release: Release) -> dict[str, RatingScores]:
        def similarity(*pair: str) -> float | None:
            known = all(release.tables.spell(word) in release.tables.ids for word in pair)
            return release.similarity(*pair) if known else None

        return {name: thesaurus.score_ratings(ratings, similarity) for name, ratings in self._ratings.items()}

    def report(self, release: Release) -> ThesaurusReport:
        report, golds = ThesaurusReport(ratings=self.rating_scores(release)), self.synonyms(release.tables)
        if golds:
            table, depth = release.table("thesaurus"), release.settings.similarity.neighbours
            for name, gold in golds.items():
                report.synonyms[name] = thesaurus.score_synonyms(thesaurus.lists_of(table, gold), gold, depth)
            if self.wordnet and release.settings.similarity.rerank != "none":
                antonyms = thesaurus.related(antonym_pairs(self._synsets), release.tables.words)
                report.antonyms = thesaurus.score_antonyms(table, antonyms, self._wordnet_synonyms(release.tables))
        return report
