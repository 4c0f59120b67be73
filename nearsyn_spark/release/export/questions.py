"""What a curator is shown of a judged pair: one row for all its forms, with counts and an example of each term."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from nearsyn_spark.language.review_table import BOTH_WAYS, COLUMNS, ONE_WAY
from nearsyn_spark.release.export.examples import find_examples
from nearsyn_spark.release.export.judged import JudgedPair
from nearsyn_spark.release.export.pairs import PairSelection
from nearsyn_spark.stages.query import ReleaseTables

PROBABILITY_DECIMALS = 2


class Question(NamedTuple):
    pair: JudgedPair  # in its most frequent form
    word_count: int
    synonym_count: int
    other_forms: list[JudgedPair]

    @property
    def worth(self) -> float:
        """probability · ln(1 + the rarer term's count): the chance of a yes, by how much a yes would matter."""
        return self.pair.probability * math.log1p(min(self.word_count, self.synonym_count))


def count_terms(tables: ReleaseTables, pair: JudgedPair) -> tuple[int, int]:
    """A table of version 0.1 has no counts, but its terms are all in the vocabulary."""
    if pair.word_count is not None and pair.synonym_count is not None:
        return pair.word_count, pair.synonym_count
    return tables.count_of(pair.word), tables.count_of(pair.synonym)


def make_questions(tables: ReleaseTables, groups: Iterable[list[JudgedPair]]) -> list[Question]:
    """Make a question of each group of forms. The one that is most worth an answer comes first."""
    questions = []
    for forms in groups:
        shown, *others = sorted(forms, key=lambda pair: (-min(count_terms(tables, pair)), pair.word, pair.synonym))
        questions.append(Question(shown, *count_terms(tables, shown), others))
    return sorted(questions, key=lambda question: (-question.worth, question.pair.word, question.pair.synonym))


def rank_questions(selection: PairSelection) -> list[Question]:
    return make_questions(selection.tables, selection.open_pairs())


def describe_evidence(selection: PairSelection, pair: JudgedPair) -> str:
    """Give the judge's evidence, after any warning that a curator should heed before saying yes."""
    warnings = [misread.reason for misread in selection.find_misread(pair.word, pair.synonym)]
    return "; ".join(filter(None, [*warnings, pair.evidence]))


def tabulate_questions(selection: PairSelection, questions: Sequence[Question]) -> pa.Table:
    terms = [term for question in questions for term in (question.pair.word, question.pair.synonym)]
    examples = find_examples(selection.tables, terms, selection.rulings.block_list)
    rows = [
        {
            "word": pair.word,
            "synonym": pair.synonym,
            "probability": round(pair.probability, PROBABILITY_DECIMALS),
            "evidence": describe_evidence(selection, pair),
            "kind": pair.kind,
            "direction": ONE_WAY if pair.one_way else BOTH_WAYS,
            "word_count": word_count,
            "synonym_count": synonym_count,
            "word_example": examples.get(pair.word),
            "synonym_example": examples.get(pair.synonym),
            "other_forms": "; ".join(f"{form.word}, {form.synonym}" for form in other_forms) or None,
        }
        for pair, word_count, synonym_count, other_forms in questions
    ]
    numbers = {"probability": pa.float64(), "word_count": pa.int64(), "synonym_count": pa.int64()}
    return pa.Table.from_pylist(rows, pa.schema({name: numbers.get(name, pa.string()) for name in COLUMNS}))
