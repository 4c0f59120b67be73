"""What the corpus's text shows of many terms at once."""

from collections.abc import Collection, Container

from nearsyn_spark.release.export.analyser import without_hyphens
from nearsyn_spark.stages.query import ReleaseTables


def find_examples(tables: ReleaseTables, terms: Collection[str], blocked: Container[str]) -> dict[str, str]:
    return {}


def find_frequent(tables: ReleaseTables, terms: Collection[str], least_count: int) -> set[str]:
    def is_frequent(term: str) -> bool:
        return all(tables.count_of(word) >= least_count for word in term.split(" "))

    return {term for term in terms if is_frequent(term) or is_frequent(without_hyphens(term))}
