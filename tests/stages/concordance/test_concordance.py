"""A concordance has the corpus's text as it was written, and agrees with the counts."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest
from corpora import as_text, ngrams, save, sentences, tabbed

import nearsyn_spark
from nearsyn_spark.errors import Damaged, UsageError

ONLY_COUNT = {"refresh.stages": ["count"], "counts.min_count": 1, "gate.enabled": False}
PLAIN_WORDS = [f"w{number}" for number in range(40)]
PROSE = [
    "Dr. O’Neill (a STRONG swimmer) said: “Strong tea, please!”",
    "strong",
    "The tea was strong enough to keep the whole crew awake.",
    "Write to jo@example.org about the strong tea that we had there.",
    "Nur 10\u00a0km weiter, so strong war die Straße…",
    "我喜欢strong咖啡。",
    "Call 555-123-4567 and ask for the weak coffee that they make.",
]


def refresh(spark, corpus, store, **settings):
    changes = {key.replace("__", "."): value for key, value in settings.items()}
    nearsyn_spark.refresh(spark, corpus, store, None, ONLY_COUNT | changes)
    return nearsyn_spark.open(store)


@pytest.fixture(scope="module")
def prose(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prose")
    save(folder / "text" / "a.txt", "\n".join(PROSE[:3]) + "\n")
    save(folder / "text" / "b.txt", "\n".join(PROSE[3:]) + "\n")
    return refresh(spark, folder / "text", folder / "store")


def as_conllu(rows, chance):
    lines = []
    for row in rows:
        for at, word in enumerate(row, 1):
            label = chance.choice(["amod", "obj", "nmod:poss"])
            lines.append(f"{at}\t{word}\t_\t_\t_\t_\t{chance.randrange(at)}\t{label}\t_\t_\n")
        lines.append("\n")
    return "".join(lines)


def make_corpus(kind, folder):
    """Write a corpus, and return the settings that it needs."""
    rows = sentences(len(kind), 400, words=PLAIN_WORDS)
    if "n-grams" in kind:
        for order in (1, 2, 4):
            save(folder / f"{order}gms" / f"{order}gm-0000", tabbed(ngrams(rows, order)))
    elif "trees" in kind:
        save(folder / "trees.conllu", as_conllu(rows, random.Random(1)))
    else:
        rows = sentences(1, 18_000 if kind == "text" else 400, words=PLAIN_WORDS)  # The larger has several blocks.
        for part in range(3):
            save(folder / f"{part}.txt", as_text(rows[part::3] + rows[:50]))
    settings = {"association__context": "dependency"} if "trees" in kind else {"counts__window": 3}
    if "phrases" in kind:
        settings["phrases__file"] = str(save(folder.parent / "phrases.txt", "w0 w1\nw1 w0\nw0 w0\nw0 w1 w2\n"))
    return settings | {"counts__deduplicate": "repeats" in kind}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["text", "repeats and phrases", "n-grams", "trees", "trees and phrases"])
def test_a_pair_has_as_many_lines_as_its_count(spark, tmp_path, kind):
    release = refresh(spark, tmp_path / "corpus", tmp_path / "store", **make_corpus(kind, tmp_path / "corpus"))
    words = release.tables.words
    rows = release.table("cooccurrence").to_pylist()
    counts = Counter({(words[row["first_id"]], words[row["second_id"]], row["relation"]): row["count"] for row in rows})
    relations = sorted({relation for _, _, relation in counts})
    chance = random.Random(kind)
    pairs = chance.sample(sorted(counts), 40)
    pairs += [(chance.choice(words[:12]), chance.choice(words), chance.choice(relations)) for _ in range(40)]
    for first, second, relation in pairs:
        count = counts[first, second, relation]
        lines = release.concordance(first, None, second, relation)
        assert sum(line.count for line in lines) == count, (first, second, relation)
        assert len(lines) == count or kind == "n-grams"
        assert {line.match for line in lines} <= {first}
        assert release.count(second, first, f"-{relation}" if relation.isdigit() else f"{relation}-of") == count
    first, second, _ = pairs[0]
    anywhere = sum(counts[first, second, relation] + counts[second, first, relation] for relation in relations)
    assert release.count(first, second) == anywhere


@pytest.mark.slow
def test_lines_come_in_the_corpus_order_however_the_shards_were_made(spark, tmp_path):
    corpus = tmp_path / "corpus"
    texts = {f"{name}.txt": sentences(seed, 6000, words=PLAIN_WORDS) for seed, name in enumerate("dbac")}
    for names in (["d.txt", "b.txt"], ["a.txt", "c.txt"]):
        for name in names:
            save(corpus / name, as_text(texts[name]))
        first = refresh(spark, corpus, tmp_path / "store")
    (corpus / "b.txt").unlink()
    texts["c.txt"] = texts["c.txt"][:100]
    save(corpus / "c.txt", as_text(texts["c.txt"]))
    grown = refresh(spark, corpus, tmp_path / "store")
    fresh = refresh(spark, corpus, tmp_path / "fresh")

    expected = [
        (" ".join(row[:at]), " ".join(row[at + 2 :]), name)
        for name in ("a.txt", "c.txt", "d.txt")
        for row in texts[name]
        for at in range(len(row))
        if row[at : at + 2] == ["w5", "w1"]
    ]
    for top in (1, 7, len(expected) - 3, None):
        lines = grown.concordance("W5 w1", top)
        assert [(line.left.strip(), line.right.strip(), Path(line.file).name) for line in lines] == expected[:top]
    sample = grown.concordance("w5 w1", 30, order="sample", seed=4)
    assert sample == fresh.concordance("w5 w1", 30, order="sample", seed=4)
    assert sample != grown.concordance("w5 w1", 30, order="sample", seed=5)
    assert sample.total == len(expected) and {Path(line.file).name for line in sample} >= {"a.txt", "d.txt"}
    assert grown.examples(PLAIN_WORDS) == fresh.examples(PLAIN_WORDS)
    assert any(line.file.endswith("b.txt") for line in first.concordance("w39", None)), "a kept release keeps its text"


def test_lines_are_as_they_were_written(prose):
    lines = prose.concordance("strong")
    assert [line.text for line in lines] == [PROSE[0], *(text.replace("\u00a0", " ") for text in PROSE[:-1])]
    assert [line.match for line in lines[:2]] == ["STRONG", "Strong"]
    assert (lines[0].left, lines[0].right[:9]) == ("Dr. O’Neill (a ", " swimmer)")
    assert [line.match for line in prose.concordance("strong tea")] == ["Strong tea", "strong tea"]
    assert prose.concordance("absent") == []
    assert prose.count("strong", "tea", span="-2..-1") == 1
    assert prose.count("strong", "crew", span=6) == 1, "a span may be wider than the window that was counted"


def test_examples_are_whole_and_plain_and_hide_what_is_sensitive(prose):
    assert prose.concordance("strong", 1, order="best")[0].text == PROSE[2]
    examples = prose.examples(["strong", "absent", ("strong", "tea", "+1"), "weak coffee"])
    assert [line and line.text for line in examples] == [
        PROSE[2],
        None,
        PROSE[0],
        "Call … and ask for the weak coffee that they make.",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"term": " "}, "no word"),
        ({"term": "<s>"}, "no word"),
        ({"term": "tea", "relation": "+1"}, "name the collocate"),
        ({"term": "tea", "collocate": "strong", "span": "3..1"}, "a span cannot be"),
        ({"term": "tea", "collocate": "strong", "relation": "amod"}, "no relation 'amod'"),
        ({"term": "tea", "order": "bets"}, "best"),
    ],
)
def test_bad_questions_are_refused(prose, arguments, message):
    with pytest.raises(UsageError, match=message):
        prose.concordance(**arguments)


def test_the_command_aligns_the_matches(prose, nearsyn):
    code, output, errors = nearsyn("concordance", "tea", "--store", prose.tables.store, "--top", 2, "--width", 12)
    assert output.splitlines() == ["…d: “Strong tea, please!”    a.txt", "        The tea was strong…  a.txt"]
    assert (code, errors) == (0, "the first 2 lines; --all gives all, and --count their number\n")


def test_only_a_full_copy_has_the_text(prose, nearsyn, tmp_path):
    assert nearsyn("pull", "--store", prose.tables.store, "--output", tmp_path / "lean")[0] == 0
    lean = nearsyn_spark.open(tmp_path / "lean")
    assert lean.examples(["tea"]) == [None] and not (tmp_path / "lean/tables/shards").exists()
    with pytest.raises(UsageError, match="--everything"):
        lean.concordance("tea")
    assert nearsyn("pull", "--store", prose.tables.store, "--output", tmp_path / "full", "--everything")[0] == 0
    assert nearsyn_spark.open(tmp_path / "full").concordance("tea") == prose.concordance("tea")
    assert [nearsyn("verify", "--store", tmp_path / name)[0] for name in ("lean", "full")] == [0, 0]


@pytest.mark.slow
def test_a_lost_shard_is_named_and_made_again(spark, prose, nearsyn, tmp_path):
    store = shutil.copytree(prose.tables.store, tmp_path / "store")
    shutil.rmtree(next((store / "tables/shards").iterdir()))
    with pytest.raises(Damaged, match="a refresh"):
        nearsyn_spark.open(store).concordance("tea")
    code, output, errors = nearsyn("verify", "--store", store)
    assert code and "tables/shards" in output + errors
    mended = refresh(spark, Path(prose.tables.store).parent / "text", store)
    assert mended.concordance("tea") == prose.concordance("tea")


@pytest.mark.slow
def test_an_edit_that_changes_no_count_reaches_the_concordance(spark, tmp_path):
    for name in ("Anna", "XXXX"):
        corpus = save(tmp_path / "a.txt", "the tea is strong\n" * 5 + f"the {name} tea\n")
        release = refresh(spark, corpus, tmp_path / "store", counts__min_count=3)
    assert release.concordance("tea")[-1].text == "the XXXX tea"
