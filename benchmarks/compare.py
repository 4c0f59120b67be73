"""Name the tables whose rows differ between the current releases of two stores, as plain pyarrow reads them."""

import argparse

import pyarrow.parquet as pq

import nearsyn_spark


def same_rows(name, first, second):
    if first.equals(second):
        return True
    if name == "choice_counts":  # Its rows repeat, once for each task.
        first, second = (rows.group_by(["word", "feature"]).aggregate([("count", "sum")]) for rows in (first, second))
    if len(first) != len(second) or len(first) > 5_000_000:  # Every large table is sorted.
        return False
    return sorted(map(repr, first.to_pylist())) == sorted(map(repr, second.to_pylist()))


def unequal_tables(first_store, second_store):
    first, second = (nearsyn_spark.open(store).folders for store in (first_store, second_store))
    unequal = sorted(first.keys() ^ second.keys())
    for name in first.keys() & second.keys() - {"pieces"}:  # That one names the shards.
        if not same_rows(name, pq.read_table(first[name]), pq.read_table(second[name])):
            unequal.append(name)
    return unequal


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs=2)
    print("Tables that differ:", unequal_tables(*parser.parse_args().stores) or "none")
