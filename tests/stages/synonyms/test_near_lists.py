import numpy as np
import pyarrow as pa

from nearsyn_spark.stages.synonyms import near_lists
from nearsyn_spark.stages.synonyms.near_lists import DEPTH, NEAREST, NEVER_PAIRS


def test_near_pairs_of_the_rarest_words_equal_those_from_plain_sets():
    random = np.random.default_rng(0)
    words = 150_000
    ids = range(words - 90, words)
    lists = {id: [other for other in random.permutation(ids).tolist() if other != id][: id % 60] for id in ids}
    rows = [
        {"word_id": id, "neighbour_id": other, "rank": rank, "similarity": 1 / rank}
        for id, others in lists.items()
        for rank, other in enumerate(others, 1)
    ]
    tops = near_lists.top_of_lists(pa.Table.from_pylist(rows))
    summaries = near_lists.join_summaries([near_lists.summarise_lists(tops)], words)
    forms = random.choice([0, 0, 0, 1, NEVER_PAIRS], words)
    pairs, listing, mutual_counts = near_lists.find_mutual(tops, summaries.neighbours, forms)

    rank_in = {id: {other: rank for rank, other in enumerate(others[:DEPTH], 1)} for id, others in lists.items()}
    mutual = {id: [other for other in ranks if id in rank_in[other]] for id, ranks in rank_in.items() if ranks}
    expected = [
        (
            id,
            other,
            1 / rank_in[id][other],
            rank_in[id][other],
            rank_in[other][id],
            len(rank_in[id].keys() & rank_in[other]),
        )
        for id, others in mutual.items()
        for other in others
        if id < other
        and forms[id] == forms[other] != NEVER_PAIRS
        and min(rank_in[id][other], rank_in[other][id]) <= NEAREST
    ]
    assert len(expected) > 50 and [tuple(row.values()) for row in pairs.to_pylist()] == expected
    assert dict(zip(listing, mutual_counts, strict=True)) == {id: len(others) for id, others in mutual.items()}
