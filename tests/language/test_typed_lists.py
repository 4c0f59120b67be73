"""The lists and tables that users type, or save from a spreadsheet."""

import csv
import io
import json

import pytest
from corpora import save
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.dictionary import read_dictionary
from nearsyn_spark.language.rows import find_header, list_rows, table_rows
from nearsyn_spark.language.synonym_lists import Rule, read_rules
from nearsyn_spark.language.wordlists import local_text, read_pairs, read_sets
from nearsyn_spark.release.evaluation.judgments import read_judged_synonyms
from nearsyn_spark.release.evaluation.thesaurus import read_ratings
from nearsyn_spark.stages.choice.query.gaps import read_gaps

NEIGHBOURING_LINES = ["", "a, b\nc, d\n", "a;b\nc;d\n", "a\tb\nc\td\n", "a|b\nc|d\n", "a => b\n"]


@pytest.mark.parametrize("above", NEIGHBOURING_LINES)
@pytest.mark.parametrize(
    "line",
    [
        "sofa, couch",
        "sofa;couch",
        "sofa\tcouch",
        "sofa | couch",
        "  sofa,couch,,",
        "sofa, couch # furniture; soft, too",
        "sofa, couch #furniture",
        "sofa\tcouch\t# furniture",
        "sofa; couch // furniture",
        "sofa，couch",
        "sofa <=> couch",
        "sofa = couch",
        '"sofa, couch"',
    ],
)
def test_a_line_is_read_alike_whatever_the_other_lines_use(above, line):
    assert read_rules(above + line, "list")[-1] == Rule(["sofa", "couch"])


@pytest.mark.parametrize(
    "line",
    [
        "tv => television, telly",
        "tv=>television|0.8,telly|1 # screens",
        "tv => television; telly #screens",
        "tv\t=>\ttelevision\ttelly",
        "tv -> television, telly",
        '"tv => television, telly",,',
    ],
)
def test_a_rule_loses_its_weights_and_comment_and_keeps_its_direction(line):
    assert read_rules(f"a, b\n{line}", "list")[1].pairs == [("tv", "television"), ("tv", "telly")]


@pytest.mark.parametrize(
    ("line", "terms"),
    [
        ("sofa, couch|0.8", ["sofa", "couch"]),
        ("sofa|1.0, couch|0.8", ["sofa", "couch"]),
        ("sofa, couch; settee", ["sofa", "couch", "settee"]),
        ("c#, c sharp, #tag, track #5", ["c#", "c sharp", "#tag", "track #5"]),
        ("1,000, thousand", ["1,000", "thousand"]),
        ("Acme, Inc.;acme", ["Acme, Inc.", "acme"]),
        ('"a # b","say ""hi"""', ["a # b", 'say "hi"']),
        (r"acme\, inc, acme", ["acme, inc", "acme"]),
        ("term\tsynonyms\nsofa\tcouch, settee", ["sofa", "couch", "settee"]),
    ],
)
def test_marks_that_belong_to_a_term_stay_in_it(line, terms):
    assert read_rules(line, "list") == [Rule(terms)]


@pytest.mark.parametrize(
    "text",
    [
        "s(100000001,1,'sofa',n,1,0).\ns(100000001,2,'o''couch',n,1,0).\ns(100000002,1,'alone',n,1,0).\n",
        json.dumps({"synonyms_set": [{"id": "r1", "synonyms": "sofa, o'couch"}]}, indent=1),
        json.dumps({"type": "synonym_graph", "synonyms": ["sofa, o'couch"]}),
        json.dumps([["sofa", "o'couch"]]),
        json.dumps({"synonymMappings": {"managedMap": {"sofa": ["o'couch"], "o'couch": ["sofa"]}}}),
    ],
)
def test_the_search_engines_own_formats(text):
    pairs = [pair for rule in read_rules(text, "list") for pair in rule.pairs]
    assert pairs == [("sofa", "o'couch"), ("o'couch", "sofa")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"rules": 3}', "is JSON, but not a list of synonyms"),
        ('{"synonyms_set": [{"synonyms": "a, b"}', "truncated"),
        ("<?xml version='1.0'?>\n<a/>", "is XML"),
        ("UTF-8\nsofa|1\n-|couch\n", "MyThes"),
        ("a, b\n\0\0\0\0", "zero bytes"),
        ("a, b\ntv =>", "row 2: a rule has one `=>`"),
        ("a;b\nc;d\nAcme, Inc.; acme", "row 3: it has both"),
        ("a,b\nword,synonym\nc,d", "row 1: it is above the header"),
        ("word,synonym,probability\nsofa,,0.3", "row 2: a row of a review file needs two words"),
        (",".join(map("w{}".format, range(101))), "the limit is 100"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_rules(text, "list")


CELL = st.text("ab ,;|\"#'é", min_size=1, max_size=6).map(lambda text: f"w{text}w")


@given(st.lists(st.lists(CELL, min_size=2, max_size=2), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_a_csv_writer_quotes_is_read_back(rows, separator):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([["Word", "Context"], *rows])
    text = saved.getvalue()
    assert [row.cells for row in list_rows(text, "list")[1:]] == rows
    assert [row.cells for row in table_rows(text, find_header(text, {"word"}, {"context"}), "table")] == rows


def test_a_header_is_found_below_a_title():
    header = find_header("Counts, 2020\r\n\r\nid;Count;NGRAM\r\n1;5;a b", {"ngram"}, {"count", "n"})
    assert header == (";", 3, ["id", "Count", "NGRAM"], [2, 1])


def test_pairs_may_hold_punctuation_and_empty_columns():
    assert read_pairs('the\t,\n#\t1\n"\tyes\n', "pairs") == [("the", ","), ("#", "1"), ('"', "yes")]
    assert read_pairs("note,context,word\n,tea,strong\n", "pairs") == [("strong", "tea")]
    assert read_pairs("word context\nstrong tea\n", "pairs") == [("strong", "tea")]


def test_sets_parted_by_spaces_alone():
    assert read_sets("error mistake\nbig large huge\n", "sets") == [["error", "mistake"], ["big", "large", "huge"]]


def test_a_bad_gap_is_named_by_its_line(tmp_path):
    path = save(tmp_path / "gaps.csv", 'sentence,candidates\n"two\nlines ___",a|b\na ___,a,b\n')
    with pytest.raises(InputError, match="row 4"):
        read_gaps(str(path))


def test_a_line_break_in_a_quoted_cell_is_a_space():
    rows = list_rows('"ice\r\ncream",gelato\r\n"\tx\ny\t"\n', "list")
    assert rows == [(1, ["ice cream", "gelato"]), (3, ['"', "x"]), (4, ["y", '"'])]


def test_ratings_in_numbered_rows_and_a_first_row_without_its_number():
    assert read_ratings("id;a;b;score\n1;old;new;１,5\n", "ratings") == [("old", "new", 1.5)]
    with pytest.raises(InputError, match="row 2"):
        read_ratings("a,b,score\nold,new,\nbig,large,9\n", "ratings")


def test_one_odd_verdict_does_not_turn_judgments_into_sets(tmp_path):
    path = save(tmp_path / "judged.csv", "car,auto,yes\ncar,hot,no\ncar,bus,maybe\n")
    with pytest.raises(InputError, match="row 3: a judgment"):
        read_judged_synonyms(str(path))


@pytest.mark.parametrize("name", ["list.txt", "list.txt.gz"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(tmp_path, name, encoding):
    path = save(tmp_path / name, "\ufeffcafé\tbar\r\n".encode(encoding))
    assert read_rules(local_text(str(path)), name) == [Rule(["café", "bar"])]


def test_a_legacy_encoding_is_refused_and_never_guessed(tmp_path):
    with pytest.raises(InputError, match="row 2: the text is not UTF-8"):
        local_text(str(save(tmp_path / "list.txt", "a, b\nit’s, tis".encode("cp1252"))))


def test_a_column_of_remarks_is_not_taken_for_synonyms():
    with pytest.raises(InputError, match="end in 'checked'"):
        read_rules("sofa,couch,Remarks\nlaptop,notebook,checked\nbike,cycle,checked\ncar,auto,Checked\n", "list")
    assert len(read_rules("tv,television\ntelly,television\nbox,television\n", "list")) == 3


def test_a_fence_around_gaps_is_no_gap(tmp_path):
    path = save(tmp_path / "gaps.tsv", "```\ncandidates\tsentence\nbig,large\ta ___ day\n```\n")
    assert [gap.sentence for gap in read_gaps(str(path))[1]] == ["a ___ day"]


def test_no_break_spaces_are_spaces():
    typed = "1,000, thousand\nice cream, gelato # cold\n"
    assert read_rules(typed.replace(" ", "\u00a0"), "list") == read_rules(typed, "list")


def test_a_header_says_which_column_is_which(tmp_path):
    assert read_rules("Ours\nsynonyms;term\ncouch, settee;sofa\n", "list") == [Rule(["sofa", "couch", "settee"])]
    path = save(tmp_path / "d.tsv", "Verbs\ntranslation\tnote\tword\nthrow, cast\tchecked\tlancer\n")
    assert read_dictionary(str(path)) == {"lancer": ["throw", "cast"]}


@pytest.mark.parametrize("sentence", ['She said "hi"\nand left.', '"Hi," she said\nand ___ left.', 'It was\na "___"'])
def test_a_tabbed_cell_may_hold_both_quotes_and_a_line_break(sentence):
    saved = io.StringIO()
    csv.writer(saved, delimiter="\t").writerows([["word", "context"], ["a", sentence], ["b", "plain"]])
    text = saved.getvalue()
    rows = table_rows(text, find_header(text, {"word"}, {"context"}), "table")
    assert [row.cells for row in rows] == [["a", sentence.replace("\n", " ")], ["b", "plain"]]
