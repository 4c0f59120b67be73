"""Parquet parts, JSON records and digests, without Spark."""

import random
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.errors import Damaged
from nearsyn_spark.store import layouts, parts, tables
from nearsyn_spark.store.digests import add_digests, digest_rows
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.journal import Journal
from nearsyn_spark.store.records import read_record, write_json

FILES = LocalFiles()


def write_pairs(folder, count):
    chance = random.Random(count)
    rows = pa.table(
        {
            "first_id": range(count),
            "second_id": [chance.getrandbits(31) for _ in range(count)],
            "relation": chance.choices(["1", "2"], k=count),
            "count": [chance.getrandbits(40) for _ in range(count)],
        },
        layouts.COOCCURRENCE.schema,
    )
    [part] = tables.write_part(FILES, str(folder), layouts.COOCCURRENCE, 0, [rows])
    return rows, part, folder / part.file


def flip(data, place, bit):
    return data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :]


def read_part(path, expected=None):
    with parts.open_part(FILES, str(path), expected) as parquet:
        return parquet.read(use_threads=False)


@pytest.mark.parametrize("count", [1, 2000, 300_000])
def test_a_part_is_plain_parquet(tmp_path, count):
    rows, part, path = write_pairs(tmp_path, count)
    assert pq.read_table(path) == rows == read_part(path, part)
    assert part.size == path.stat().st_size
    parts.check_part(FILES, str(path), part)


def test_a_flipped_bit_in_any_byte_of_a_part_is_named(tmp_path):
    rows, part, path = write_pairs(tmp_path, 10)
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(flip(whole, place, place % 8))
        with pytest.raises(Damaged, match=part.file):
            parts.check_part(FILES, str(path), part)
        with suppress(Damaged):  # Shards are read like this, without their record.
            assert read_part(path) == rows


def test_damage_to_a_large_part_is_met_only_by_those_who_read_it(tmp_path):
    rows, part, path = write_pairs(tmp_path, 40_000)
    whole = path.read_bytes()
    path.write_bytes(flip(whole, len(whole) * 9 // 10, 3))
    with parts.open_part(FILES, str(path), part) as parquet:
        assert parquet.read_row_group(0) == rows[: layouts.COOCCURRENCE.row_group]
    with pytest.raises(Damaged, match="does not match its checksums"):
        read_part(path, part)


def test_another_whole_part_does_not_pass_for_the_recorded_one(tmp_path):
    _, part, _ = write_pairs(tmp_path, 5)
    _, _, other = write_pairs(tmp_path, 6)
    with pytest.raises(Damaged, match="record"):
        read_part(other, part)


def test_a_fault_of_the_file_system_is_not_taken_for_damage(tmp_path):
    _, _, path = write_pairs(tmp_path, 5)
    footer = parts.read_footer(FILES, str(path))

    class Flaky(LocalFiles):
        def open(self, path):
            return open(path, "ab")

    with pytest.raises(OSError, match="read"), parts.open_part(Flaky(), str(path), footer=footer) as parquet:
        parquet.read()


def test_any_flipped_bit_in_a_record_is_named(tmp_path):
    path = tmp_path / "record.json"
    write_json(FILES, str(path), {"rows": 1234, "word": "café"})
    whole = path.read_bytes()
    assert read_record(FILES, str(path), dict)["rows"] == 1234
    for bit in range(8 * len(whole)):
        path.write_bytes(flip(whole, *divmod(bit, 8)))
        with pytest.raises(Damaged, match=r"record\.json"):
            read_record(FILES, str(path), dict)


@pytest.mark.parametrize("written", ["", '{\n "checks'])
def test_a_journal_tells_a_killed_writer_from_damage(tmp_path, written):
    journal = Journal(FILES, str(tmp_path), dict[str, int | str])
    journal.append({"night": 1})
    (tmp_path / "000002.json").write_text(written)
    assert journal.latest()["night"] == 1
    journal.append({"night": 3})
    assert [record["night"] for record in journal.history()] == [3, 1]
    (tmp_path / "000003.json").write_text(written)
    with pytest.raises(Damaged, match=r"000003\.json is damaged.*backup"):
        Journal(FILES, str(tmp_path), dict).latest()


CELLS = st.tuples(
    st.none() | st.integers(-2, 2),
    st.none() | st.sampled_from(["", "a", "b", "日"]),
    st.none() | st.booleans(),
    st.none() | st.lists(st.none() | st.sampled_from([0.0, 0.5, -0.5]), max_size=2),
    st.lists(st.fixed_dictionaries({"word": st.sampled_from("ab"), "count": st.integers(0, 1)}), max_size=2),
)
SPELLING = pa.struct({"word": pa.string(), "count": pa.int64()})
SCHEMA = pa.schema(
    zip("abcde", [pa.int32(), pa.string(), pa.bool_(), pa.list_(pa.float32()), pa.list_(SPELLING)], strict=True)
)


def as_table(rows):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)


@given(st.lists(CELLS, min_size=1, max_size=6), st.data())
def test_a_digest_depends_on_the_rows_and_on_nothing_else(rows, data):
    digest = digest_rows(as_table(rows))
    shuffled = as_table(data.draw(st.permutations(rows)))
    shuffled = shuffled.set_column(1, "b", shuffled["b"].dictionary_encode())
    cut = data.draw(st.integers(0, len(rows)))
    assert add_digests([digest_rows(shuffled[:cut]), digest_rows(shuffled[cut:])]) == digest

    # The first and last rows swap one column's values.
    column = data.draw(st.integers(0, len(SCHEMA) - 1))
    changed = [list(row) for row in rows]
    changed[0][column], changed[-1][column] = rows[-1][column], rows[0][column]
    is_same = sorted(map(repr, map(tuple, changed))) == sorted(map(repr, rows))
    assert (digest_rows(as_table(changed)) == digest) == is_same
    assert digest_rows(as_table(rows[1:])) != digest
