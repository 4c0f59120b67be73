"""The review file's questions, the answers that come back, and the forms that lists and answers cover."""

import csv
import json

import handmade
import pytest
from corpora import save

from nearsyn_spark.language.review_table import COLUMNS
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.settings import Settings
from nearsyn_spark.store import curation
from nearsyn_spark.store.curation import Answer
from nearsyn_spark.store.files import LocalFiles

pytestmark = pytest.mark.slow  # Each test exports several times, and some load a language's lemmas.


def judged(probability, counts=(50, 20), lemmas=(None, None), **columns):
    names = "word_count", "synonym_count", "word_lemma", "synonym_lemma"
    return {"probability": probability, **dict(zip(names, (*counts, *lemmas), strict=True)), **columns}


PAIRS = {
    ("allow", "permit"): judged(0.9),
    ("pod", "container"): judged(0.3, (900, 800), ("pod", "container")),
    ("pods", "containers"): judged(0.3, (300, 200), ("pod", "container")),
    ("rare", "scarce"): judged(0.34, (9, 5)),
    ("repo", "repository"): judged(0.25, (400, 700), kind="clipping", one_way=True),
    ("hot", "cold"): judged(0.2),
}


class Curator:
    def __init__(self, nearsyn, folder):
        self.nearsyn = nearsyn
        self.folder = folder
        self.store = folder / "store"
        self.review = folder / "out.review.csv"

    def publish(self, synonyms, **others):
        handmade.publish(self.store, synonyms=synonyms, **others)

    def run(self, *arguments, code=0):
        actual, output, self.errors = self.nearsyn(*arguments, "--store", self.store)
        assert actual == code, self.errors
        return output

    def export(self, *options):
        """Give each `a>b` for which a query for a finds b."""
        self.run("export", "solr", "--output", self.folder / "out.txt", *options)
        rules = read_rules((self.folder / "out.txt").read_text(), "out.txt")
        return {f"{word}>{other}" for rule in rules for word, other in rule.pairs if word != other}

    def refresh(self, **settings):
        """Do what a refresh that passes the gate does with the lists and the answers."""
        settings = Settings().updated({"export": {"files": [f"solr={self.folder}/out.txt"], **settings}})
        Exports(settings, lambda path: (LocalFiles(), path)).save_lists(LocalFiles(), str(self.store))

    def rows(self, path=None):
        with (path or self.review).open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))

    def fill_in(self, marks, source=None, target=None, keep=None):
        rows = [row | {"yes_or_no": marks.get(row["word"], "")} for row in self.rows(source)]
        target = target or source or self.review
        with target.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, COLUMNS, delimiter=";")
            writer.writeheader()
            writer.writerows(row for row in rows if keep is None or row["word"] in keep)
        return target


@pytest.fixture
def curator(nearsyn, tmp_path):
    curator = Curator(nearsyn, tmp_path)
    curator.publish(PAIRS)
    return curator


def both_ways(*pairs):
    return {f"{a}>{b}" for pair in pairs for a, b in (pair.split("/"), pair.split("/")[::-1])}


def test_a_judged_pair_is_one_row_and_frequent_terms_come_first(curator):
    curator.export()
    rows = curator.rows()
    assert [row["word"] for row in rows] == ["pod", "repo", "rare", "hot"]
    assert (rows[0]["word_count"], rows[0]["other_forms"], rows[0]["yes_or_no"]) == ("900", "pods, containers", "")
    assert (rows[1]["kind"], rows[1]["direction"]) == ("clipping", "one way")
    curator.export("--set", "export.review_rows=2")
    assert len(curator.rows()) == 2 and "first 2 of 4 open pairs" in curator.errors


def test_answers_accumulate_survive_a_rollback_and_are_asked_for_once(curator, tmp_path):
    curator.export()
    assert "yes: 1, no: 1, unanswered: 2" in curator.run("review", curator.fill_in({"pod": "Y", "hot": "no"}))
    curator.review.unlink()
    curator.publish(PAIRS | {("hotter", "colder"): judged(0.95), ("cat", "dog"): judged(0.2)})
    assert curator.export() == both_ways("allow/permit", "pod/container", "pods/containers")
    assert [row["word"] for row in curator.rows()] == ["repo", "rare", "cat"]

    curator.refresh(allow=str(curator.fill_in({"repo": "yes"}, target=tmp_path / "second.csv")))
    curator.run("rollback")
    assert curator.export() == both_ways("allow/permit", "pod/container", "pods/containers") | {"repo>repository"}
    assert [row["word"] for row in curator.rows()] == ["rare"]


def test_a_file_filled_in_where_it_lies_is_read_once_and_never_replaced(curator, tmp_path):
    curator.export()
    filled = curator.fill_in({"rare": "✓"}).read_bytes()
    assert "rare>scarce" in curator.export() and not curation.saved(LocalFiles(), str(curator.store)).answers
    curator.refresh()
    assert "rare" not in [row["word"] for row in curator.rows(tmp_path / "out.2.review.csv")]

    curator.run("review", save(tmp_path / "second thoughts.csv", "word,synonym,ok\nScarce,rare,no\n"))
    curator.refresh()
    assert "rare>scarce" not in curator.export() and curator.review.read_bytes() == filled
    curator.review.unlink()
    curator.export()
    assert [path.name for path in tmp_path.glob("*.review.csv")] == ["out.review.csv"]


def test_a_review_file_that_nobody_named_stops_no_export(curator):
    passed = curator.export()
    curator.fill_in({"rare": "yes", "hot": "hmm"})
    assert curator.export() == passed and "row 5: 'hmm' is neither yes nor no" in curator.errors


def test_rows_that_were_left_in_are_an_allow_list_with_their_forms_and_directions(curator, tmp_path):
    curator.export()
    kept = curator.fill_in({}, target=tmp_path / "allow.csv", keep=["pod", "repo"])
    expected = both_ways("allow/permit", "pod/container", "pods/containers") | {"repo>repository"}
    assert curator.export("--allow", kept) == expected
    assert curator.export("--allow", save(tmp_path / "bare.csv", kept.read_text().partition("\n")[2])) == expected


def test_answers_leave_the_allow_list_alone_and_can_be_listed_and_forgotten(curator, tmp_path):
    curator.refresh(allow=str(save(tmp_path / "allow.txt", "sofa, couch\n")))
    answers = save(tmp_path / "a.csv", "word,synonym,keep,direction\nallow,permit,yes,one way\n'=1+1,two,no,\n")
    curator.refresh(allow=str(answers))
    assert curator.export() == both_ways("sofa/couch") | {"allow>permit"}
    curator.run("export", "solr", "--output", tmp_path / "out.txt", "--block", answers, code=3)

    listed = save(tmp_path / "listed.csv", curator.run("review", "--csv"))
    assert "'=1+1" in listed.read_text()
    curator.run("review", listed, "--forget")
    assert json.loads(curator.run("review", "--json")) == []


def test_answers_given_during_another_writers_change_are_kept(tmp_path):
    arrivals = [Answer("sofa", "couch", True)]

    def change(lists):
        if arrivals:
            curation.save(LocalFiles(), str(tmp_path), lists.with_answers([arrivals.pop()]))
        return lists.with_answers([Answer("hot", "cold", False)])

    curation.update(LocalFiles(), str(tmp_path), change)
    assert [answer.word for answer in curation.saved(LocalFiles(), str(tmp_path)).answers] == ["sofa", "hot"]


def test_the_allow_list_covers_the_forms_that_the_corpus_has(curator, tmp_path):
    words = "laptops ship ships boat shipping buy bought purchased tvs aid children databases"
    counts = dict.fromkeys(words.split(), 50) | {"ship": 900, "boat": 900, "purchase": 50}
    curator.publish({}, counts=counts, language="en")
    lines = "laptop, notebook\nship, boat\nbuy, purchase\ntv => television\naids, hiv\nkid, child\nsofa, couch\n"
    typed = both_ways("laptop/notebook", "ship/boat", "buy/purchase", "aids/hiv", "kid/child", "sofa/couch")
    forms = both_ways("laptops/notebooks", "ships/boats", "bought/purchased", "kids/children")
    one_way = {"tv>television", "tvs>televisions"}
    assert curator.export("--allow", save(tmp_path / "allow.txt", lines)) == typed | forms | one_way


def test_forms_in_another_language(curator, tmp_path):
    words = ["coche", "coches", "cochera", "automóvil", "automóviles", "compró", "adquirió", "adquirir"]
    curator.publish({("casas", "viviendas"): 0.9}, words=words, language="es")
    allow = save(tmp_path / "allow.txt", "coche, automóvil\ncomprar, adquirir\n")
    exported = curator.export("--allow", allow, "--block", save(tmp_path / "block.txt", "casa, vivienda\n"))
    assert exported == both_ways("coche/automóvil", "coches/automóviles", "comprar/adquirir", "compró/adquirió")


def test_the_block_list_covers_forms_hyphens_and_phrases_but_yields_to_an_exact_allowance(curator, tmp_path):
    pairs = [
        "mice/rats",
        "mouse/rodent",
        "kubelets/node agents",
        "e mails/letters",
        "hunter2 key/secret",
        "fares/tickets",
    ]
    curator.publish({tuple(pair.split("/")): 0.9 for pair in pairs}, language="en")
    block = save(tmp_path / "block.txt", "rat, mouse\nkubelet\ne-mail, letter\nhunter2\nfare, ticket\n")
    exported = curator.export("--block", block, "--allow", save(tmp_path / "allow.txt", "fares, tickets\n"))
    assert exported == both_ways("mouse/rodent", "fares/tickets")
