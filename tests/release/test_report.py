"""The report, in a real browser."""

import os
import random
import re
import shutil
import string
from itertools import combinations

import handmade
import msgspec
import pytest
from corpora import SETS, as_text, choice_corpus, english, ngrams, save, tabbed
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import nearsyn_spark
from nearsyn_spark.cli import main
from nearsyn_spark.errors import Refused
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.store import curation, layouts
from nearsyn_spark.store.curation import Answer, Curation
from nearsyn_spark.store.files import LocalFiles

pytestmark = pytest.mark.slow

HOSTILE = ["<script>document.title='run'</script>", "<img/src=x/onerror=document.title='run'>", "__proto__", "a/b#%"]


@pytest.fixture(scope="module")
def made(spark, tmp_path_factory):
    """Two releases from n-grams, which keep any token whole."""
    folder = tmp_path_factory.mktemp("report")
    rows = english(0) + [["she", "drank", "a", "strong", word, "today"] for word in [*HOSTILE, "ann@example.com"]] * 30
    settings = {"refresh.stages": "similar,senses,train,cluster", "choice.methods": "cosine", "cluster.count": 30}
    save(folder / "web/5gms/5gm-0000", tabbed(ngrams(rows, 5)))
    sets = save(folder / "sets.txt", SETS)
    nearsyn_spark.refresh(spark, folder / "web", folder / "store", sets, {"refresh.stages": "similar"})
    save(folder / "web/5gms/5gm-0001", tabbed(ngrams([["we", "drank", "a", "strong", "newcomer", "today"]] * 30, 5)))
    release = nearsyn_spark.refresh(spark, folder / "web", folder / "store", sets, settings)
    with pytest.raises(SystemExit) as exit:
        main(["report", "--store", str(folder / "store"), "--output", str(folder / "report.html")])
    assert not exit.value.code
    return release, folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")) or not (driver := shutil.which("chromedriver")):
        pytest.fail("these tests need chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def page(browser, made):
    browser.get("about:blank"), browser.get(made[1].as_uri())
    WebDriverWait(browser, 20, 0.02).until(lambda _: browser.find_elements(By.TAG_NAME, "input"))
    yield browser
    assert browser.title == "store, release 2" and not browser.get_log("browser")


def type_in(page, text, field=0):
    box = page.find_elements(By.TAG_NAME, "input")[field]
    box.clear(), box.send_keys(text)


def click(page, text):
    shown = page.find_element(By.CSS_SELECTOR, "main > div")
    page.find_element(By.LINK_TEXT, text).click()
    WebDriverWait(page, 20, 0.02).until(lambda _: page.find_element(By.CSS_SELECTOR, "main > div") != shown)


def section(page, title):
    return page.find_element(By.XPATH, f"//section[h3[starts-with(., '{title}')]]")


def cells(page, title):
    script = (
        "return [...arguments[0].querySelectorAll('tbody tr')].map(row => [...row.cells].map(cell => cell.innerText))"
    )
    return [[" ".join(cell.split()) for cell in row] for row in page.execute_script(script, section(page, title))]


def test_a_word_shows_what_the_look_ups_give(page, made):
    release = made[0]
    type_in(page, " ENGINE")
    shown, expected = cells(page, "Neighbours"), release.neighbours("engine", 3)
    assert all(
        row[0].startswith(neighbour.word) and row[1] == f"{neighbour.similarity:.2f}"
        for row, neighbour in zip(shown, expected, strict=False)
    )
    assert "powerful _" in shown[0][2]
    best = release.collocates("engine", top=1)[0]
    assert cells(page, "Collocates")[0] == [f"{best.context} _", f"{best.count:,}"]
    assert (
        section(page, "Its cluster").text.split("\n")[1:]
        == [word for word in release.clusters("engine")[0].members if "@" not in word][:40]
    )
    type_in(page, "engi")
    click(page, "engine")
    assert page.find_element(By.TAG_NAME, "h2").text.startswith("engine")


def wait_for_heading(page, start):
    script = "return document.querySelector('h2')?.firstChild.textContent"
    WebDriverWait(page, 20, 0.02).until(lambda _: page.execute_script(script) == start)


@pytest.mark.parametrize("typed", ["powerfull", "pwoerful", "poerfu1"])
def test_a_misspelt_word_is_offered(page, typed):
    type_in(page, typed)
    click(page, "powerful")
    wait_for_heading(page, "powerful")


def test_back_returns_to_each_typed_word_and_tabs_keep_their_place(page):
    for word in ("engine", "an", "tea"):  # On the way to `an` is the word `a`.
        page.find_element(By.TAG_NAME, "input").send_keys(Keys.BACKSPACE * 6, word)
    click(page, "Word choice")
    type_in(page, "strong, powerful")
    assert [row[0] for row in cells(page, "Sets")] == ["strong, powerful"]
    click(page, "Words")
    wait_for_heading(page, "tea")
    click(page, "Word choice")
    assert page.find_element(By.TAG_NAME, "input").get_attribute("value") == "strong, powerful"
    type_in(page, "strong, zebra")
    assert "No set here" in section(page, "Sets").text
    page.execute_script("history.go(-3)")
    for word in ("tea", "an", "engine"):
        wait_for_heading(page, word)
        if word != "engine":
            page.back()


def test_an_address_with_a_bare_percent_sign_opens(page, made):
    page.get("about:blank")
    page.get(f"{made[1].as_uri()}#words/100%")
    WebDriverWait(page, 20, 0.02).until(lambda _: "“100%” is not among" in page.find_element(By.TAG_NAME, "main").text)


def test_every_neighbours_reason_is_a_context_of_both_words(page, made):
    script = """return facts.words.flatMap((word, id) => listOf("neighbours", id).map(
        (row) => [word, facts.words[row.other], reasonsFor(id, row), row.reason]))"""
    rows = page.execute_script(script)
    assert any(is_added for *_, is_added in rows)
    assert sum(not reasons for _, _, reasons, _ in rows) < len(rows) / 50
    for word, other, [reason], _ in [row for row in rows if row[3]][:20]:
        shared = made[0].compare(word, other, top=1000, min_count=1).shared
        assert reason.replace("\xa0", " ") in [context.as_text() for context in shared]


def test_a_sketch_shows_the_look_ups_counts(page, made):
    type_in(page, "strong")
    script = "return [...arguments[0].querySelectorAll('tbody tr')].map(row => row.innerText.split('\\t'))"
    after = section(page, "Word sketch").find_element(By.XPATH, ".//table[thead//th[.='just after']]")
    best = made[0].sketch("strong", examples=False)["+1"][0]
    assert page.execute_script(script, after)[0] == [best.context, f"{best.count:,}"]


def open_report(nearsyn, browser, store, place, *options):
    output = store.parent / "report.html"
    assert nearsyn("report", "--store", store, "--output", output, *options)[0] == 0
    visit(browser, output, place)


def test_a_refused_release_shows_its_refusal_its_changes_and_its_senses(nearsyn, browser, tmp_path):
    store = tmp_path / "store"
    words = ["factory", "mill", "shrub", "herb", "ann@example.com"]
    handmade.publish(store, words=words, neighbours={"plant": ["factory", "mill"]})
    manifest = handmade.build(store, words=words, neighbours={"plant": ["shrub", "mill"]})
    rows = [
        {"word": "plant", "sense": 1, "share": 0.7, "words": words[:2]},
        {"word": "plant", "sense": 2, "share": 0.3, "words": words[2:]},
    ]
    tables = {**manifest.tables, "senses": handmade.write_table(store, layouts.SENSES, rows)}
    handmade.append(store, msgspec.structs.replace(manifest, tables=tables, refusals=["too much has changed"]))
    open_report(nearsyn, browser, store, "words/plant", "--release", 2)
    assert browser.find_element(By.ID, "refusals").text == "Not published: too much has changed."
    assert cells(browser, "Senses") == [["70%", "factory mill"], ["30%", "shrub herb"]]
    click(browser, "Changes")
    assert cells(browser, "The most frequent words lost") == [["plant", "factory", "shrub"]]


MEMBERS = [f"{letter}ox" for letter in string.ascii_lowercase]
MANY_SETS = list(combinations(MEMBERS, 2))


def make_sentences(seed, count, added):
    """Earlier members are more frequent, and each has a neighbour of its own."""
    chance = random.Random(seed)
    members = chance.choices(MEMBERS, range(2 * len(MEMBERS), len(MEMBERS), -1), k=count)
    rows = [["the", f"{member}ish", member, *chance.sample(MEMBERS, 2), "was", "there"] for member in members]
    return rows + [added.split()] * 20


@pytest.fixture(scope="module")
def refused(spark, tmp_path_factory):
    """The gate refuses a second night, on which the larger file has given way to a small one and the sets are many.

    Gives the report of that release, and each night's rows of text.
    """
    folder = tmp_path_factory.mktemp("refused")
    kept = make_sentences(0, 1000, "it was there")
    lost = make_sentences(1, 2000, "the body mass index ( bmi ) was there")
    new = make_sentences(2, 100, "the gross domestic product ( gdp ) was there")

    def refresh(sets, **settings):
        path = save(folder / "sets.txt", "".join(f"{first}, {second}\n" for first, second in sets))
        settings |= {"refresh.stages": "similar,train", "choice.methods": "combined", "vectors.dimensions": 8}
        nearsyn_spark.refresh(spark, folder / "text", folder / "store", path, settings)

    save(folder / "text/kept.txt", as_text(kept))
    save(folder / "text/lost.txt", as_text(lost))
    refresh(MANY_SETS[:3])
    (folder / "text/lost.txt").unlink()
    save(folder / "text/new.txt", as_text(new))
    with pytest.raises(Refused):
        refresh(MANY_SETS, **{"similarity.neighbours": 20})
    with pytest.raises(SystemExit) as exit:
        main(["report", "--store", str(folder / "store"), "--release", "2", "--output", str(folder / "report.html")])
    assert not exit.value.code
    return folder / "report.html", kept + lost, kept + new


def visit(browser, path, place):
    browser.get("about:blank")
    browser.get(f"{path.as_uri()}#{place}")
    WebDriverWait(browser, 20, 0.02).until(lambda _: browser.find_elements(By.CSS_SELECTOR, "main > div"))


def listed(page, title):
    return {chip.text for chip in section(page, title).find_elements(By.CSS_SELECTOR, ".chips > *")}


def test_a_release_that_the_gate_refused_shows_why_and_what_changed(browser, refused):
    path, before, after = refused
    visit(browser, path, "changes")
    assert re.match("Not published: .*tokens", browser.find_element(By.ID, "refusals").text)
    figures = {row[0]: row[1:3] for row in cells(browser, "Figures")}
    assert figures["tokens"] == [f"{sum(map(len, rows)):,}" for rows in (before, after)]
    assert figures["trained sets"] == ["3", str(len(MANY_SETS))]
    assert "Accuracy on the 3 sets of both" in section(browser, "Figures").text
    assert cells(browser, "Settings") == [["similarity.neighbours", "50", "20"]]
    assert listed(browser, "Files added") == {"new.txt"}
    assert listed(browser, "Files removed") == {"lost.txt"}
    assert listed(browser, "Words added") == {"gross", "domestic", "product", "gdp"}
    assert listed(browser, "Words removed") == {"body", "mass", "index", "bmi"}
    assert any("gross domestic product" in pair for pair in listed(browser, "Synonyms added"))
    assert any("body mass index" in pair for pair in listed(browser, "Synonyms removed"))
    assert_fits_a_phone(browser, "changes")
    assert not browser.get_log("browser")


def test_of_over_300_sets_the_most_used_are_shown_and_the_rest_counted(browser, refused):
    path, *_ = refused
    visit(browser, path, "sets")
    title = f"The 300 most used of {len(MANY_SETS)} sets"
    shown = [row[0] for row in cells(browser, title)]
    release = nearsyn_spark.open(path.parent / "store", 2)
    rows = [row for row in release.table("evaluation").to_pylist() if row["view"] == "whole"]
    tests = {", ".join(MANY_SETS[row["synset_id"]]): row["examples"] for row in rows}
    hidden = tests.keys() - set(shown)
    assert len(shown) == 300 and min(map(tests.get, shown)) >= max(map(tests.get, hidden))

    type_in(browser, min(hidden))
    assert "evaluate --json" in section(browser, title).text
    type_in(browser, shown[-1])
    click(browser, shown[-1])
    wait_for_heading(browser, shown[-1])
    assert_fits_a_phone(browser, "sets")
    assert not browser.get_log("browser")


def test_a_word_has_a_sentence_of_the_corpus(nearsyn, browser, built, tmp_path):
    open_report(nearsyn, browser, shutil.copytree(built / "store", tmp_path / "store"), "words/cocoa")
    sentence = browser.find_element(By.TAG_NAME, "blockquote").text
    assert "cocoa" in sentence and sentence.split() in choice_corpus(0) + choice_corpus(1)


def test_two_words_side_by_side(page):
    type_in(page, "strong"), type_in(page, "powerful", 1)
    assert "a _" in [row[0] for row in cells(page, "Typical of both")]
    assert "_ engine" in [row[0] for row in cells(page, "Typical only of powerful")]


@pytest.mark.parametrize("word", HOSTILE)
def test_words_stay_text(page, word):
    type_in(page, word[:-1])
    click(page, word)
    assert page.find_element(By.TAG_NAME, "h2").text.startswith(word) and cells(page, "Neighbours")
    assert not page.find_elements(By.CSS_SELECTOR, "main script, main img")


def test_sensitive_words_are_left_out_and_counted(page):
    everything = page.execute_script("return JSON.stringify(facts)")
    assert "kraut" not in everything and "example.com" not in everything
    assert "slurs: 1" in (footer := page.find_element(By.TAG_NAME, "footer").text) and "e-mail addresses: 1" in footer


def test_sets_changes_and_time(page, made):
    click(page, "Word choice"), click(page, "strong, powerful")
    row = next(row for row in made[0].table("evaluation").to_pylist() if row["synset_id"] == 0)
    assert [row["method"], f"{row['accuracy']:.1%}"] in [
        [line[0].split()[0], line[1]] for line in cells(page, "Accuracy")
    ]
    written, chosen = cells(page, "What was chosen")[0]
    assert written == "strong" and f"strong {row['confusion'][0] / sum(row['confusion'][:2]):.0%}" in chosen
    assert float(cells(page, "For and against strong")[0][1]) > 0 > float(cells(page, "For and against strong")[-1][1])
    click(page, "Changes")
    assert "newcomer" in section(page, "Words added: 1").text
    click(page, "Time")
    assert {"shards", "thesaurus", "classifiers"} < {line[0] for line in cells(page, "")}


@pytest.mark.parametrize(
    "place", ["words/tea", "words/strong/powerful", "sets", "synonyms", "sets/0", "changes", "time"]
)
def test_nothing_spills_over_on_a_phone(page, place):
    assert_fits_a_phone(page, place)


def assert_fits_a_phone(page, place):
    metrics = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.execute_script("location.hash = arguments[0]; show()", place)
    assert page.find_elements(By.TAG_NAME, "section")
    assert page.execute_script("return document.documentElement.scrollWidth") <= 375
    cut_off = "[...document.querySelectorAll('section')].filter(card => card.scrollWidth > card.clientWidth)"
    assert not page.execute_script(f"return {cut_off}.map(card => card.innerText)")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.fixture
def curated(nearsyn, browser, tmp_path):
    """A store with every kind of decision, whose report is open. Gives the pairs that it exports now."""
    store = tmp_path / "store"
    synonyms = {
        ("obtained", "received"): 0.9,
        ("recieve", "receive"): {"probability": 0.9, "one_way": True},
        ("online", "on-line"): 0.9,
        ("fares", "tickets"): 0.9,
        ("renal failure", "kidney failure"): 0.8,
        ("pod", "container"): 0.2,
        ("=sum", HOSTILE[0]): 0.3,
        ("hot", "warm"): 0.3,
    }
    neighbours = {"online": ["on-line"], "obtained": ["received"]}
    handmade.publish(store, synonyms=synonyms, neighbours=neighbours, words=["televisions", "tvs"], language="en")
    lists = Curation([["tv", "television"]], [["fare", "ticket"]], answers=[Answer("container", "pod", True, True)])
    curation.save(LocalFiles(), str(store), lists)
    assert nearsyn("report", "--store", store, "--output", tmp_path / "report.html")[0] == 0
    browser.get((tmp_path / "report.html").as_uri() + "#synonyms")
    WebDriverWait(browser, 20, 0.02).until(lambda _: browser.find_elements(By.CLASS_NAME, "pair"))

    def exported():
        assert nearsyn("export", "solr", "--store", store, "--output", tmp_path / "rules.txt")[0] == 0
        rules = read_rules((tmp_path / "rules.txt").read_text(), "rules.txt")
        return {(word, other) for rule in rules for word, other in rule.pairs if word != other}

    yield exported
    assert browser.title == "store, release 1" and not browser.get_log("browser")


def shown_pairs(page):
    """Read the rules off the page, as a person would."""
    rules = set()
    for pair in page.find_elements(By.CLASS_NAME, "pair"):
        word, arrow, other = re.fullmatch(r"(.*) ([→⇄]) (.*?)(?:synonym)?", pair.text.partition("\n")[0]).groups()
        also = re.search(r"(?m)^Also (.*)\.$", pair.text)
        for form in [(word, other), *(tuple(text.split(" / ")) for text in (also[1].split("; ") if also else ()))]:
            rules |= {form} if arrow == "→" else {form, form[::-1]}
    return rules


def test_the_reports_synonyms_equal_the_exports(browser, curated):
    assert shown_pairs(browser) == curated() > {("tvs", "televisions"), ("container", "pod"), ("recieve", "receive")}
    click(browser, "Held back: 2")
    assert "the block list has 'fare, ticket'" in section(browser, "Held back").text.lower()
    for word, is_tagged in {"online": False, "obtained": True}.items():
        browser.execute_script("location.hash = arguments[0]; show()", f"words/{word}")
        assert ("synonym" in cells(browser, "Neighbours")[0][0]) == is_tagged


def test_ticked_pairs_are_saved_as_a_review_file(nearsyn, browser, curated, tmp_path):
    def tick(term, answer):
        type_in(browser, term)
        browser.find_element(By.XPATH, f"//div[@class='pair']//button[.='{answer}']").click()

    before = curated()
    tick("Kidney-failure", "no")
    click(browser, "Near misses: 0")
    tick("=sum", "yes")
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    browser.find_element(By.XPATH, "//button[.='Save 2 answers']").click()
    saved = tmp_path / "answers.review.csv"
    WebDriverWait(browser, 20, 0.02).until(lambda _: saved.exists() and saved.stat().st_size)
    assert '"\'=sum"' in saved.read_text()
    assert nearsyn("review", saved, "--store", tmp_path / "store")[0] == 0
    changed = {("=sum", HOSTILE[0]), ("renal failure", "kidney failure")}
    assert curated() ^ before == changed | {pair[::-1] for pair in changed}
