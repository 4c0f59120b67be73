"""Made-up corpora, plain Python counts of them, and readers of our tables that use only pyarrow."""

import bz2
import functools
import gzip
import lzma
import os
import random
import zipfile
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq

WORDS = ["the", "of", "a", "null", "nan", "café", "straße", "1,000", "well-known", "john's", '"', "#", "\\", "日"]
WORDS += [f"w{number}" + "x" * (number % 13) for number in range(150)]


def sentences(seed, count=300, shortest=1, words=WORDS):
    """Make lists of words, which are drawn with the frequencies of Zipf's law."""
    chance = random.Random(seed)
    zipf = [1 / rank for rank in range(1, len(words) + 1)]
    return [chance.choices(words, zipf, k=chance.randint(shortest, 12)) for _ in range(count)]


def as_text(rows):
    return "".join(" ".join(row) + "\n" for row in rows)


def save(path, content):
    """Write text or bytes, compressed as the name says, and return the path."""
    data = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(path.stem, data)
        return path
    packers = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
    packers[".zst"] = lambda data: pa.compress(data, "zstd", asbytes=True)
    path.write_bytes(packers.get(path.suffix, bytes)(data))
    return path


def count_plainly(rows, window=2):
    """Count the words, and each (first word, second word, distance) within the window."""
    words = Counter(word for row in rows for word in row)
    pairs = Counter()
    for row in rows:
        for distance in range(1, window + 1):
            for at in range(len(row) - distance):
                pairs[row[at], row[at + distance], str(distance)] += 1
    return words, pairs


def ngrams(rows, order, start="<S>", end="</S>"):
    """Count the n-grams of one order. With no `start`, sentences get no markers."""
    marked = [[start, *row, end] if start else row for row in rows]
    return Counter(tuple(row[at : at + order]) for row in marked for at in range(len(row) - order + 1))


def tabbed(counts):
    """Write counts of n-grams in Web 1T's format."""
    return "".join(f"{' '.join(ngram)}\t{count}\n" for ngram, count in sorted(counts.items()))


@functools.cache
def nodes_of(pipeline):
    """Works out any node of the graph by name, as in `nodes_of(job)["vocabulary"].rows`."""
    return pipeline.request.resolver(pipeline.settings.refresh.stages)


def record_of(pipeline, name):
    return nodes_of(pipeline)[name].source.record


def rows_of(pipeline, name):
    return pq.read_table(record_of(pipeline, name).folder(pipeline.store.path)).to_pylist()


def words_of(pipeline):
    return [row["word"] for row in rows_of(pipeline, "vocabulary")]


def counts_of(pipeline):
    """Return the stored counts, in the form that `count_plainly` gives."""
    words = words_of(pipeline)
    pairs = rows_of(pipeline, "cooccurrence")
    by_pair = {(words[row["first_id"]], words[row["second_id"]], row["relation"]): row["count"] for row in pairs}
    assert len(by_pair) == len(pairs)
    return {row["word"]: row["count"] for row in rows_of(pipeline, "vocabulary")}, by_pair


def choice_corpus(seed, count=3000):
    """`strong` goes with drinks and `powerful` with machines, but for one time in twenty."""
    chance = random.Random(seed)
    rows = []
    nouns = {"strong": ["tea", "coffee", "brew", "cocoa"], "powerful": ["engine", "computer", "motor", "turbine"]}
    verbs = {"strong": ["drank", "poured", "sipped"], "powerful": ["built", "started", "repaired"]}
    for _ in range(count):
        kind = chance.choices(list(nouns), [2, 1])[0]
        word = kind if chance.random() > 0.05 else chance.choice(list(nouns))
        subject = chance.choice(["we", "they", "she", "he"])
        ending = chance.choice(["today", "again", "there"])
        rows.append([subject, chance.choice(verbs[kind]), "a", word, chance.choice(nouns[kind]), ending, "."])
    return rows


def english(seed):
    """Each member has its own nouns, in every form; `hot` and `cold` are also set against each other."""
    chance = random.Random(seed)
    rows = []
    frames = [
        "the program printed an error message",
        "the program printed two errors today",
        "john foolishly made a mistake yesterday",
        "john foolishly made two mistakes yesterday",
        "they give a speech",
        "they gave a speech",
        "she has given a speech",
        "they provide full funding",
        "they provided full funding",
        "she has provided full funding",
        "the hot sun burned",
        "the cold snow froze",
        "it went from hot to cold",
        "sour pickled kraut tastes good",
        "one native german speaks fluently",
        "we ate ice cream cones",
        "we ate gelato in rome",
    ]
    for _ in range(150):
        for frame in frames:
            filler = chance.choices(["of", "note", "then", "there", "now"], k=2)
            rows.append([*frame.split(), *filler, "."])
    return rows + choice_corpus(seed) + sentences(seed, 4000)


SETS = "strong, powerful\nerror, mistake, blunder\ngive, provide\nhot, cold\ngerman, kraut\nice cream, gelato\nlonely\n"


def assert_same_tables(expected, folders):
    """`expected` is a release. Only `inputs` and `pieces` may differ, since they name the files."""
    assert expected.folders.keys() - {"pieces"} == folders.keys() - {"pieces"}  # A copy has no text.
    for name in folders.keys() - {"inputs", "pieces"}:
        rows = pq.read_table(folders[name]).to_pylist()
        expected_rows = expected.table(name).to_pylist()
        assert sorted(map(repr, rows)) == sorted(map(repr, expected_rows)), name


def outside_spark(**added):
    """The environment for a process that must not join the session that the tests share."""
    return {key: value for key, value in os.environ.items() if not key.startswith("PYSPARK_")} | added
