"""Check a sample of a store's cosine neighbours against SciPy's product of its whole `associations` table."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

import nearsyn_spark


def unit_rows(release):
    rows = pq.read_table(release.folders["associations"], read_dictionary=["relation"]).unify_dictionaries()
    relation = rows["relation"].combine_chunks()
    attribute = rows["context_id"].to_numpy() * len(relation.dictionary) + relation.indices.to_numpy()
    matrix = sparse.csr_array((rows["weight"].to_numpy(), (rows["word_id"].to_numpy(), attribute)))
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-300)) @ matrix


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="a store that has had one refresh")
    parser.add_argument("--words", type=int, default=200)
    arguments = parser.parse_args()
    matrix = unit_rows(nearsyn_spark.open(arguments.store))
    by_attribute = matrix.T.tocsr()
    # Half of the sample is spread evenly over the ranks, and half over their logarithms.
    random = np.random.default_rng(0)
    size, half = matrix.shape[0], arguments.words // 2
    sample = np.unique(np.append(random.integers(0, size, half), (size ** random.random(half)).astype(int) - 1))
    [folder] = arguments.store.glob("tables/candidates/*")
    lists = pq.read_table(folder, filters=pc.field("word_id").isin(sample))
    depth = pc.max(lists["rank"]).as_py()
    for word in sample:
        cosines = (matrix[[word]] @ by_attribute).toarray()[0]
        cosines[word] = 0
        ours = lists.filter(pc.field("word_id") == word).sort_by("rank")
        best = np.sort(cosines[cosines > 0])[::-1][:depth]
        np.testing.assert_allclose(ours["similarity"].to_numpy(), best, rtol=1e-9)
        np.testing.assert_allclose(cosines[ours["neighbour_id"].to_numpy()], best, rtol=1e-9)
    print(f"{len(lists):,} neighbours of {len(sample)} words equal brute force")


if __name__ == "__main__":
    main()
