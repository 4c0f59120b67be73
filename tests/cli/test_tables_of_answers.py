"""Every look-up's answer as CSV, in pandas and in a notebook; and the limits that cut an answer short."""

import csv
import io
import json
import pickle

import handmade
import lxml.html
import msgspec
import pandas as pd
import pytest
from corpora import save

import nearsyn_spark
from nearsyn_spark.store import layouts

AWKWARD = ["=1+1", "@sum", "+1", "-x", "007", "mar-1", "true", 'say "hi", twice', "<b>bold</b>", "naïve"]
MARKED = [f"'{word}" for word in AWKWARD[:7]] + ['say "hi", twice', "'<b>bold</b>", "naïve"]


def read_csv(text):
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:])))


@pytest.fixture
def store(tmp_path):
    many = [f"w{number}" for number in range(50)]
    handmade.publish(tmp_path / "store", neighbours={"odd": AWKWARD, "full": many, "lone": []})
    return tmp_path / "store"


def test_text_stays_text_in_a_spreadsheet(nearsyn, store, tmp_path):
    output = nearsyn("neighbours", "odd", "--store", store, "--csv")[1]
    rows = read_csv(output)
    assert [row["word"] for row in rows] == MARKED
    assert [float(row["similarity"]) for row in rows] == [1 / rank for rank in range(1, 11)]
    nearsyn_spark.open(store).neighbours("odd").to_csv(tmp_path / "odd.csv")
    assert (tmp_path / "odd.csv").read_text() == output


def test_an_answer_is_a_table_in_pandas_and_in_a_notebook(store):
    answer = nearsyn_spark.open(store).neighbours("odd")
    for frame in (answer.to_pandas(), pd.DataFrame(answer), pd.DataFrame(list(answer)), answer[:10].to_pandas()):
        assert list(frame.columns) == ["word", "similarity", "antonym", "why"]
        assert frame["word"].tolist() == AWKWARD
        assert frame["similarity"].dtype == float
    page = lxml.html.fromstring(answer._repr_html_())
    assert page.xpath("//tbody/tr/td[1]/text()") == AWKWARD
    assert pickle.loads(pickle.dumps(answer)).to_arrow() == answer.to_arrow()


def test_an_empty_answer_has_its_columns(nearsyn, store):
    assert nearsyn("neighbours", "lone", "--store", store, "--csv")[1] == '\ufeff"word","similarity","antonym","why"\n'


def test_only_one_form_can_be_asked_for(nearsyn, store):
    code, _, errors = nearsyn("neighbours", "odd", "--store", store, "--csv", "--json")
    assert code == 2 and "only one of" in errors


def test_a_limit_says_when_it_cuts_an_answer_short(nearsyn, store):
    assert "20 of 50; --top 50 gives all" in nearsyn("neighbours", "full", "--store", store)[2]
    assert "keeps 50: raise similarity.neighbours" in nearsyn("neighbours", "full", "--top", 60, "--store", store)[2]
    assert not nearsyn("neighbours", "full", "--top", 5, "--store", store)[2]
    assert not nearsyn("neighbours", "odd", "--top", 60, "--store", store)[2]


def test_a_release_that_kept_few_keywords_says_so(nearsyn, tmp_path):
    rows = [{"category": "law", "rank": rank, "word": f"w{rank}", "count": rank, "weight": 1.0} for rank in (1, 2, 3)]
    manifest = handmade.build(tmp_path, settings={"terms.keywords": 3})
    tables = {**manifest.tables, "category_terms": handmade.write_table(tmp_path, layouts.CATEGORY_TERMS, rows)}
    handmade.append(tmp_path, msgspec.structs.replace(manifest, tables=tables))
    command = "keywords", "--category", "law", "--store", tmp_path, "--csv"
    assert "keeps 3: raise terms.keywords" in nearsyn(*command, "--top", 100)[2]
    assert [row["word"] for row in read_csv(nearsyn(*command, "--min-count", 2)[1])] == ["w2", "w3"]


@pytest.mark.parametrize(
    ("arguments", "column"),
    [
        (["neighbours", "strong", "--why"], "word"),
        (["collocates", "strong"], "count"),
        (["expand", "strong tea"], "term"),
        (["choose", "a ___ tea", "--among", "strong,powerful"], "word"),
        (["disambiguate", "strong,powerful tea"], "place"),
    ],
)
def test_csv_holds_the_rows_of_json(nearsyn, built, arguments, column):
    records = json.loads(nearsyn(*arguments, "--store", built / "store", "--json")[1])
    rows = read_csv(nearsyn(*arguments, "--store", built / "store", "--csv")[1])
    assert rows
    assert [row[column] for row in rows] == [str(record[column]) for record in records]


def test_a_comparison_is_one_table(built):
    comparison = nearsyn_spark.open(built / "store").compare("strong", "powerful")
    frame = comparison.to_pandas()
    assert comparison.mostly_word
    assert frame[frame["part"] == "mostly_word"]["context"].tolist() == [row.context for row in comparison.mostly_word]


def test_the_header_of_a_users_file_stays_text(nearsyn, built, tmp_path):
    gaps = save(tmp_path / "gaps.tsv", "=id\tcandidates\tsentence\n=A1\tstrong,powerful\ta ___ tea\n")
    [row] = read_csv(nearsyn("choose", "--input", gaps, "--store", built / "store", "--csv")[1])
    assert row["'=id"] == "'=A1"
    assert row["choice"] in ("strong", "powerful")
