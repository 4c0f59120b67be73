"""From the evidence to the rows of `term_pairs`."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.candidates import NOT_LISTED
from nearsyn_spark.stages.synonyms.classifier import Forest
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features import describe_pairs
from nearsyn_spark.stages.synonyms.features.relatives import number_families
from nearsyn_spark.stages.synonyms.meetings import Way
from nearsyn_spark.stages.synonyms.notes import LEAST_PROBABILITY, OTHER_FORMS
from nearsyn_spark.stages.synonyms.rules import Rules, match_forms
from nearsyn_spark.stages.synonyms.spelling import compare_spellings

# 2-grams and fragments of trees do not show which terms are listed together. Then a pair that is not another spelling
# gets at most this probability, which is below the default `export.threshold`.
MOST_IF_UNPROVEN = 0.5
KINDS_OF_SPELLING = "compound", "spelling", "misspelling"
DECIMALS = 3


def judge_pairs(evidence: Evidence, forest: Forest, shows_lists: bool = True) -> pa.Table:
    """Give each judged pair its lemmas' probability, and each likely one its kind, direction and any veto."""
    pairs = evidence.pairs
    spelling = compare_spellings(evidence.terms, pairs.first, pairs.second, evidence.language)
    log_odds = forest.log_odds(describe_pairs(evidence, spelling))
    families = number_families(evidence)
    probabilities = _pool(log_odds, families, pairs.is_judged * np.sqrt(evidence.terms.counts[pairs.second]))
    likely = np.flatnonzero(pairs.is_judged & (probabilities >= LEAST_PROBABILITY))

    rules = Rules(evidence, spelling, likely)
    kinds, vetoes = np.full((2, len(log_odds)), "", object)
    sources = pairs.first.copy()
    one_way = np.zeros(len(log_odds), bool)
    for pair in likely.tolist():
        kinds[pair], sources[pair], one_way[pair] = rules.rule_on(pair)
        vetoes[pair] = rules.find_veto(pair)
    allowed = likely[vetoes[likely] == ""]
    is_matched = match_forms(pairs.first[allowed], pairs.second[allowed], families[allowed], log_odds[allowed])
    vetoes[allowed[~is_matched]] = OTHER_FORMS
    if not shows_lists:
        is_spelling = np.isin(kinds, KINDS_OF_SPELLING)
        probabilities = np.where(is_spelling, probabilities, np.minimum(probabilities, MOST_IF_UNPROVEN))

    verdicts = {
        "probability": probabilities,
        "kind": pa.array(kinds, pa.string()),
        "one_way": one_way,
        "veto": pa.array(vetoes, pa.string()),
    }
    targets = pairs.first + pairs.second - sources
    return pa.table(verdicts | _facts_of(evidence, sources, targets)).filter(pairs.is_judged)


def _pool(log_odds: Array, families: Array, weights: Array) -> Array:
    """Give the pairs of a family one probability, from the weighted mean of their log odds."""
    means = np.bincount(families, weights * log_odds) / np.maximum(np.bincount(families, weights), 1)
    return (1 / (1 + np.exp(-means[families]))).round(DECIMALS)


def _facts_of(evidence: Evidence, sources: Array, targets: Array) -> dict[str, pa.Array | Array]:
    """The evidence that a curator can make sense of."""
    terms = evidence.terms
    partners = evidence.partners
    times = evidence.meetings.times[partners.number(sources, targets)]
    times += evidence.meetings.times[partners.number(targets, sources)]
    ranks = evidence.lists.rank(sources, targets), evidence.lists.rank(targets, sources)
    row_numbers = evidence.pairs.abbreviation
    definitions = evidence.abbreviations.take(pa.array(row_numbers, mask=row_numbers < 0))
    return {
        "word": terms.terms.take(sources),
        "synonym": terms.terms.take(targets),
        "word_lemma": terms.terms.take(terms.base_forms[sources]),
        "synonym_lemma": terms.terms.take(terms.base_forms[targets]),
        "word_count": evidence.meetings.occurrences[sources],
        "synonym_count": evidence.meetings.occurrences[targets],
        "rank": pa.array(ranks[0], mask=ranks[0] == NOT_LISTED),
        "rank_back": pa.array(ranks[1], mask=ranks[1] == NOT_LISTED),
        "listed": times[:, Way.LISTED] + times[:, Way.SLASHED],
        "bracketed": times[:, Way.BRACKETED],
        "in_one_sentence": times[:, Way.SENTENCE],
        "definitions": definitions["count"],
        "share": definitions["share"],
    }
