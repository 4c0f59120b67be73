"""An expanded query in the engines' languages. Every term is a quoted phrase, so no query is read as syntax."""

from collections.abc import Sequence
from typing import Any

from nearsyn_spark.release.expansion import Group


def _quoted(term: str) -> str:
    escaped = term.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def solr_query(groups: Sequence[Group]) -> str:
    """For the standard query parser and for eDisMax: `("car" OR "automobile"^0.8)^1.2 OR "road"^0.1`."""
    clauses = []
    for group in groups:
        terms = [_quoted(group.term)]
        terms += [f"{_quoted(term)}^{weight:.4f}" for term, weight in group.boosts.items()]
        clause = f"({' OR '.join(terms)})" if group.alternatives else terms[0]
        clauses.append(f"{clause}^{group.weight:.4f}")
    return " OR ".join(clauses) or "-*:*"  # A query with no words matches nothing.


def opensearch_query(groups: Sequence[Group], fields: Sequence[str]) -> dict[str, Any]:
    """The body of a search, for OpenSearch and Elasticsearch. With no fields, the index's default ones are searched."""

    def match(term: str, weight: float) -> dict[str, Any]:
        phrase = {"query": term, "type": "phrase", "boost": weight}
        return {"multi_match": {**phrase, "fields": list(fields)} if fields else phrase}

    def best_of(group: Group) -> dict[str, Any]:
        if not group.alternatives:
            return match(group.term, group.weight)
        queries = [match(term, weight) for term, weight in [(group.term, 1.0), *group.boosts.items()]]
        return {"dis_max": {"queries": queries, "boost": group.weight}}

    return {"query": {"bool": {"should": list(map(best_of, groups))}} if groups else {"match_none": {}}}
