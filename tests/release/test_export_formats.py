"""Each format is read back by the program that it is for."""

import csv
import ctypes
import ctypes.util
import json
import random
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import permutations
from pathlib import Path

import handmade
import numpy as np
import pytest
import regex
from corpora import as_text, ngrams, outside_spark, save, tabbed
from gensim.models import KeyedVectors
from py4j.java_gateway import JavaGateway

import nearsyn_spark
from nearsyn_spark.language.stop_words import STOP_LISTS
from nearsyn_spark.release.export.analyser import KEPT_CHARACTER, why_unusable
from nearsyn_spark.release.export.formats import FORMATS

pytestmark = pytest.mark.slow

ODD = ["1,000", "a=>b", "#tag", "x\\", "=1+1", "a|b", "ice cream", "café", "true", "'tis"]
SECRET = ["ann@example.com", "sk_live_4ec39hqlyjwdarjtt1zdp7dc", "kraut"]
LUCENE_JARS = [
    str(jar) for part in ("core", "analyzers-common") for jar in Path("/usr/share/java").glob(f"lucene-{part}-8*")
]


@pytest.fixture(scope="module")
def odd(spark, tmp_path_factory):
    """Counts in which the odd words share contexts, and so do the secret ones, and so do two spellings."""
    folder, rows = tmp_path_factory.mktemp("odd"), []
    for number, group in enumerate(
        [ODD, [*SECRET, "german"], ["colour", "color"], ["the", "of"], ["onstage", "on-stage"]]
    ):
        for at, word in enumerate(group):
            rows += [[f"left{number}{side}", *word.split(), f"right{number}{side}"] for side in "abc"] * (50 + at)
    corpus = save(folder / "counts.txt", "".join(tabbed(ngrams(rows, order)) for order in range(1, 6)))
    allow = save(folder / "allow.txt", "\t".join(["plain", *ODD]).replace("a=>b", '"a=>b"') + "\nthe\t...\tplain\n")
    settings = {"phrases.file": save(folder / "phrases.txt", "ice cream"), "export.allow": allow}
    settings |= {"refresh.stages": "similar,vectors,cluster", "vectors.dimensions": 8, "corpus.format": "web1t"}
    return nearsyn_spark.refresh(spark, corpus, folder / "store", settings=settings)


@pytest.fixture
def export(nearsyn, odd, tmp_path):
    def run(format, *options, name="out.txt", store=odd.tables.store):
        code, _, run.errors = nearsyn("export", format, "--output", tmp_path / name, "--store", store, *options)
        assert code == 0, run.errors
        return tmp_path / name

    return run


@pytest.fixture(scope="module")
def lucene():
    if len(LUCENE_JARS) < 2:
        pytest.fail("these tests need Debian's liblucene8-java")
    gateway = JavaGateway.launch_gateway(classpath=":".join(LUCENE_JARS), die_on_exit=True)
    yield gateway.jvm
    gateway.shutdown()


def expansions(lucene, rules, words, analyser="core.KeywordAnalyzer"):
    """What Lucene's parser and filter make of each word."""
    analysis = lucene.org.apache.lucene.analysis
    analyser = getattr(lucene, f"org.apache.lucene.analysis.{analyser}")()
    parser = analysis.synonym.SolrSynonymParser(True, True, analyser)
    parser.parse(lucene.java.io.StringReader(rules))
    synonyms = parser.build()
    term_class = analysis.tokenattributes.CharTermAttribute._java_lang_class
    expanded = {}
    for word in words:
        stream = analysis.synonym.SynonymGraphFilter(analyser.tokenStream("", word), synonyms, False)
        term = stream.getAttribute(term_class)
        expanded[word] = set()
        stream.reset()
        while stream.incrementToken():
            expanded[word].add(term.toString())
        stream.close()
    return expanded


def test_lucene_reads_the_synonym_file_and_the_api_rules(export, lucene, tmp_path):
    rules = export("solr").read_text()
    expanded = expansions(lucene, rules, [*ODD, "colour", "the"])
    assert expanded == {**{word: {"plain", *ODD} for word in ODD}, "colour": {"colour", "color"}, "the": {"the"}}
    assert "stop words and punctuation: 3" in export.errors
    unaided = export("solr", "--allow", save(tmp_path / "nothing.txt", "")).read_text()
    # An analyser that deletes stop words and punctuation would refuse the whole file for one such term.
    assert expansions(lucene, unaided, ["color"], "en.EnglishAnalyzer") == {"color": {"colour", "color"}}
    body = json.loads(export("elasticsearch-api").read_text())["synonyms_set"]
    assert [rule["synonyms"] for rule in body] == rules.splitlines() and len({rule["id"] for rule in body}) == len(body)


def test_we_know_which_letters_and_digits_lucene_keeps(lucene):
    characters = regex.findall(r"[\p{L}\p{Nd}]", "".join(map(chr, range(sys.maxunicode + 1))))
    analysis = lucene.org.apache.lucene.analysis
    analyser = analysis.custom.CustomAnalyzer.builder().withTokenizer("standard", lucene.java.util.HashMap()).build()
    parser = analysis.synonym.SolrSynonymParser(True, True, analyser)
    tokens = parser.analyze(" ".join(characters), lucene.org.apache.lucene.util.CharsRefBuilder()).toString()
    assert list(filter(KEPT_CHARACTER.match, characters)) == tokens.split("\0")


@pytest.mark.parametrize(
    ("analyser", "frequent_words"),
    [
        ("en.EnglishAnalyzer", "the of and to in is that it for was"),
        ("de.GermanAnalyzer", "der die und in den von zu das mit sich des auf für ist"),
        ("es.SpanishAnalyzer", "de la que el en los del se las por un para con una"),
        ("fr.FrenchAnalyzer", "de la le et les des en un du une que est pour qui dans"),
        ("it.ItalianAnalyzer", "di che il la per un del non della una con sono gli nel"),
    ],
)
def test_no_term_makes_a_languages_analyser_reject_the_file(lucene, export, tmp_path, analyser, frequent_words):
    words = frequent_words.split()
    pieces = [*words, *"x7é½²①™_-'.+#&\\,日ﾞ\u0301\u00ad\u200d😀ᲀᲐ", "=>", "'s", "l'", "d'"]
    chance = random.Random(0)
    terms = {"".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(4000)}
    pairs = {(term, "plain"): 0.9 for term in sorted(terms)} | {("sofa", "couch"): 0.9}
    handmade.publish(tmp_path / "store", words=words + [f"w{number}" for number in range(300)], synonyms=pairs)
    allow = save(tmp_path / "allow.txt", "½, half\nc++, cpp\nc#, .net, node.js, i/o\nit's, tis\n")
    rules = export("solr", "--allow", allow, store=tmp_path / "store").read_text()
    assert len(expansions(lucene, rules, ["sofa"], analyser)["sofa"]) == 2
    # The French and Italian analysers read `c++` as their stop word `c`.
    kept = {"c++"} if analyser.startswith(("fr", "it")) else {"c++", "cpp"}
    assert expansions(lucene, rules, ["c++"], "core.WhitespaceAnalyzer") == {"c++": kept}


@pytest.mark.parametrize("language", sorted(set(STOP_LISTS) - {"en"}))
def test_we_know_every_stop_word_of_lucenes(lucene, language):
    name = f"{language}.{STOP_LISTS[language].title()}Analyzer"
    listed = getattr(lucene, f"org.apache.lucene.analysis.{name}").getDefaultStopSet().toString()
    assert [word for word in listed.strip("[]").split(", ") if not why_unusable(word, language, True)] == []


def test_elasticsearchs_limit_on_rules_can_be_raised(nearsyn, export, tmp_path):
    store = tmp_path / "store"
    handmade.publish(store, synonyms={(f"word{number}", f"term{number}"): 0.9 for number in range(5001)})
    code, _, errors = nearsyn("export", "elasticsearch-api", "--store", store, "--output", tmp_path / "set.json")
    assert code == 2
    assert "10,002 rules, and export.max_rules is 10,000" in errors
    body = export("elasticsearch-api", "--set", "export.max_rules=100000", store=store).read_text()
    assert len(json.loads(body)["synonyms_set"]) == 10_002


def test_weights_are_opt_in(export):
    rules = export("solr", "--set", "export.weights=true").read_text()
    assert "café|1.00" in rules and "a|b" not in rules


def test_mythes_reads_the_thesaurus(export, odd):
    if not (name := ctypes.util.find_library("mythes-1.2")):
        pytest.fail("this test needs Debian's libmythes-dev")

    class Meaning(ctypes.Structure):
        _fields_ = [
            ("definition", ctypes.c_char_p),
            ("count", ctypes.c_int),
            ("words", ctypes.POINTER(ctypes.c_char_p)),
        ]

    dat, library, reader = export("mythes", name="th.dat"), ctypes.CDLL(name), ctypes.create_string_buffer(4096)
    library["_ZN6MyThesC1EPKcS1_"](reader, bytes(dat.with_suffix(".idx")), bytes(dat))

    def look_up(word):
        meanings = ctypes.POINTER(Meaning)()
        count = library["_ZN6MyThes6LookupEPKciPP6mentry"](
            reader, word.encode(), len(word.encode()), ctypes.byref(meanings)
        )
        return (
            [text.decode() for meaning in meanings[:count] for text in meaning.words[: meaning.count]] if count else []
        )

    for word in set(ODD) - {"a|b"}:
        assert look_up(word) == [near.word for near in odd.neighbours(word, 10) if near.word != "a|b"] != []
    assert not any(map(look_up, ["a|b", *SECRET])) and not set(look_up("german")) & set(SECRET)
    assert all(kind in export.errors for kind in ("slurs: 1", "key-like tokens: 1", "hold |: 1"))
    assert b"kraut" in export("mythes", "--set", "export.sensitive=true", name="th.dat").read_bytes()


def test_gensim_reads_the_vectors(export, odd):
    vectors, rows = KeyedVectors.load_word2vec_format(export("word2vec")), odd.table("vectors").to_pydict()
    assert vectors.index_to_key == [word.replace(" ", "_") for word in rows["word"]] and set(ODD) < set(rows["word"])
    assert np.array_equal(vectors.vectors, np.array(rows["vector"], np.float32))


def test_csv_and_json_lines_hold_the_table_and_no_formula(export, odd):
    rows = odd.table("thesaurus").to_pylist()
    assert list(map(json.loads, export("jsonl").read_text().splitlines())) == rows
    cells = list(csv.DictReader(export("csv").open(encoding="utf-8-sig", newline="")))
    assert [(line["word"].removeprefix("'"), float(line["similarity"])) for line in cells] == [
        (row["word"], row["similarity"]) for row in rows
    ]
    assert {"'=1+1", "'1,000", "'#tag", "'true", "''tis", "café"} < {line["word"] for line in cells}


EXPORT_EVERY_FORMAT = """
import sys
from nearsyn_spark.cli import nearsyn
from nearsyn_spark.language.stop_words import STOP_LISTS
from nearsyn_spark.release.export.formats import FORMATS
for format in FORMATS:
    nearsyn.main(["export", format, "--store", sys.argv[1], "--output", f"{format}.dat"], standalone_mode=False)
"""


def test_the_same_release_gives_the_same_bytes_whatever_the_hash_seed(odd, tmp_path):
    outputs = []
    for seed in "12":
        folder = tmp_path / seed
        folder.mkdir()
        environment = outside_spark(PYTHONHASHSEED=seed, PYTHONPATH=str(Path(nearsyn_spark.__file__).parents[1]))
        command = [sys.executable, "-c", EXPORT_EVERY_FORMAT, odd.tables.store]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        outputs.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert outputs[0] == outputs[1]
    assert all(outputs[0][f"{format}.dat"] for format in FORMATS)


def test_a_failed_export_leaves_the_old_file(nearsyn, odd, tmp_path, monkeypatch):
    def broken(*_):
        yield odd.table("thesaurus")
        raise OSError("No space left on device")

    monkeypatch.setattr(type(odd.tables), "batches", broken)
    path = save(tmp_path / "out/old.csv", "old")
    assert nearsyn("export", "csv", "--output", path, "--store", odd.tables.store)[0] == 1
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"


def pairs_in(path):
    listed = defaultdict(set)
    for word, _, others in (line.partition(" => ") for line in path.read_text().splitlines()):
        listed[word].update(others.split(", "))
    return {(word, other) for word, others in listed.items() for other in others - {word}}


def test_curators_lists_outlive_refreshes_and_rollbacks(nearsyn, built, export, tmp_path):
    store, out = shutil.copytree(built / "store", tmp_path / "store"), tmp_path / "synonyms.txt"
    refresh = "refresh", built / "text", "--store", store, "--export", f"solr={out}", "--set", "refresh.stages=similar"
    refresh += "--set", "gate.enabled=false"
    allow = save(tmp_path / "allow.txt", "Tea; Chai; cuppa\r\nsofa;couch\r\n")
    block = save(tmp_path / "block.txt", "chai, cuppa\ncouch\n")
    expected = {*permutations(["tea", "chai"]), *permutations(["tea", "cuppa"])}
    strict = "--set", "export.threshold=1"
    assert nearsyn(*refresh, *strict, "--set", f"export.allow={allow}", "--set", f"export.block={block}")[0] == 0
    assert pairs_in(out) == expected
    allow.unlink(), out.unlink()
    assert nearsyn("rollback", "--store", store)[0] == nearsyn(*refresh, *strict)[0] == 0
    assert pairs_in(out) == pairs_in(export("solr", *strict, store=store)) == expected


def test_doubtful_pairs_go_to_a_review_file_that_serves_as_a_list(export, tmp_path):
    nothing = save(tmp_path / "nothing.txt", "")
    assert not pairs_in(export("solr", "--set", "export.threshold=1.0", "--allow", nothing)) - set(
        permutations(["color", "colour"])
    )
    review = shutil.copy(tmp_path / "out.review.csv", tmp_path / "kept.csv")
    rows = list(csv.DictReader(review.open(encoding="utf-8-sig")))
    assert rows and not {row[side] for row in rows for side in ("word", "synonym")} & set(SECRET)
    allowed = pairs_in(export("solr", "--set", "export.threshold=1.0", "--allow", review))
    assert {(row["word"], row["synonym"]) for row in rows} <= allowed


def test_a_rule_keeps_its_direction_and_leaves_other_lines_alone(export, tmp_path):
    allow = save(tmp_path / "allow.csv", 'tv => television\n"Acme, Inc.",acme\n')
    rules = export("solr", "--allow", allow, "--set", "export.threshold=1").read_text().splitlines()
    assert {"tv => tv, television", "acme => acme, acme\\, inc."} < set(rules) and len(rules) == 3


def test_in_another_language_an_accent_is_no_respelling(spark, export, tmp_path):
    rows = [[f"der{n % 9}", ["schon", "schön"][n % 2], f"und{n % 7}"] for n in range(200)]
    rows += [["der", "und", "die", "das", "nicht", "sich", "auf", "ist"]] * 200
    nearsyn_spark.refresh(spark, save(tmp_path / "de.txt", as_text(rows)), tmp_path / "store")
    assert not export("solr", store=tmp_path / "store").read_text()
    assert nearsyn_spark.open(tmp_path / "store").neighbours("schon")[0].word == "schön"
