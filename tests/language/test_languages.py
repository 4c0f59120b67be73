import random
from collections import Counter

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from corpora import as_text, nodes_of, save

import nearsyn_spark
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.detection import detect_language
from nearsyn_spark.language.languages import GRAMMARS, choose_patterns, negated_roots
from nearsyn_spark.language.stop_words import is_stop_word
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.settings import load_settings
from nearsyn_spark.settings.sections import PatternSettings
from nearsyn_spark.stages.similarity import build
from nearsyn_spark.stages.similarity.lexicon import assemble_lexicon, describe_words
from nearsyn_spark.stages.similarity.pair_counts import count_in_either_order

PROSE = {
    "en": "The dog is not in the house, because it went to the market with a child and has not come back.",
    "de": "Der Hund ist nicht in dem Haus, weil er mit einem Kind auf den Markt ging und noch nicht zurück ist.",
    "fr": "Le chien n'est pas dans la maison, parce qu'il est allé au marché avec un enfant et ne revient pas.",
    "es": "El perro no está en la casa, porque fue al mercado con un niño y todavía no ha vuelto de su paseo.",
    "it": "Il cane non è nella casa, perché è andato al mercato con un bambino e non è ancora tornato da noi.",
    "pt": "O cão não está em casa, porque foi ao mercado com uma criança e ainda não voltou do seu passeio.",
    "nl": "De hond is niet in het huis, omdat hij met een kind naar de markt ging en nog niet terug is.",
    "pl": "Psa nie ma w domu, ponieważ poszedł z dzieckiem na targ i jeszcze się nie pojawił, ale już jest późno.",
    "ru": "Собаки нет в доме, потому что она ушла на рынок с ребёнком и ещё не вернулась, но уже поздно.",
}


@pytest.mark.parametrize("language", PROSE)
def test_the_language_is_told_from_the_frequent_words(language):
    counts = Counter(token.word for token in Tokeniser().tokens(PROSE[language]))
    assert detect_language([word for word, _ in counts.most_common()]) == language


def test_a_vocabulary_that_shows_no_language():
    assert detect_language([]) == detect_language(["laptop", "usb", "de", "charger", "x", "1"]) == "en"
    assert detect_language(["ዛፍ", "ውሃ", "ቤት"]) == "und"


def lexicon_of(words, language):
    descriptions = describe_words(words, language, range(len(words)))
    return assemble_lexicon(descriptions, np.ones(len(words)), np.arange(len(words)))


def are_one_word(words, language, first, second):
    ids = np.array([words.index(first)]), np.array([words.index(second)])
    return lexicon_of(words, language).are_one_word(*ids)[0]


@pytest.mark.parametrize(
    ("language", "base", "form", "other"),
    [
        ("en", "give", "gave", "gift"),
        ("en", "exon", "exons", "exonic"),
        ("en", "law", "law's", "lawyer"),
        ("es", "aumentar", "aumentará", "alimentar"),
        ("de", "haus", "häuser", "hase"),
        ("fr", "aller", "irons", "allier"),
        ("it", "uomo", "uomini", "umano"),
        ("pt", "fazer", "fizeram", "fazenda"),
        ("nl", "kind", "kinderen", "kin"),
    ],
)
def test_each_language_has_its_lemmas(language, base, form, other):
    words = [form, other, base]
    assert lexicon_of(words, language).base.tolist() == [2, 1, 2]
    assert are_one_word(words, language, base, form)
    assert not are_one_word(words, language, base, other)


def test_without_a_dictionary_forms_are_learnt_from_endings():
    stems = ["parl", "chant", "mang", "donn", "aim", "pass"]
    words = [*(stem + ending for stem in stems for ending in ("er", "ons", "ait")), "passion"]
    assert are_one_word(words, "und", "parlons", "parlait")
    assert not are_one_word(words, "und", "passer", "passion")


def test_stop_words_and_negations_follow_the_language():
    assert [is_stop_word("die", language) for language in ("de", "nl", "en", "und")] == [True, True, False, False]
    assert negated_roots("onzeker", "nl") == ["zeker"]
    assert negated_roots("onset", "en") == []


@pytest.mark.parametrize("language", GRAMMARS)
def test_every_pattern_is_valid_and_is_split_as_text_is(language):
    patterns = choose_patterns(language, PatternSettings())
    msgspec.convert(msgspec.to_builtins(patterns), PatternSettings)
    for pattern in patterns.gloss + patterns.opposite:
        assert Tokeniser(lowercase=False).word(pattern.replace("' ", "'")) == pattern


def test_the_users_patterns_win_group_by_group():
    patterns = choose_patterns("de", load_settings(None, ["patterns.opposite=X gegen Y, X wider Y"]).patterns)
    assert patterns.opposite == ("X gegen Y", "X wider Y")
    assert patterns.gloss == GRAMMARS["de"].gloss
    assert choose_patterns("de", load_settings(None, ["patterns.gloss=[]"]).patterns).gloss == ()


@pytest.mark.parametrize("name", ["english", "eng", "DE", ""])
def test_a_language_that_is_no_code_is_refused(name):
    with pytest.raises(UsageError, match=r"corpus\.language"):
        load_settings(None, [f"corpus.language={name}"])


def test_counts_in_either_order_equal_a_plain_count():
    chance = random.Random(0)
    rows = [(chance.randrange(6), chance.randrange(6), chance.choice("abc"), chance.randrange(9)) for _ in range(99)]
    table = pa.table(list(zip(*rows, strict=True)), ["first_id", "second_id", "relation", "count"])
    pairs = [(0, 1), (1, 0), (5, 2), (7, 8)]
    expected = [
        [sum(count for x, y, relation, count in rows if {x, y} == set(pair) and relation in group) for pair in pairs]
        for group in ("ab", "c")
    ]
    batches = [table[:40], table[40:]]
    assert count_in_either_order(batches, *np.array(pairs).T, [["a", "b"], ["c"]]).tolist() == expected


@pytest.fixture(scope="module")
def spanish(spark, tmp_path_factory):
    chance = random.Random(0)
    fillers = [
        "aumentar",
        "aumentará",
        "aumentaron",
        "elevar",
        "reducir",
        "ana.gil@example.org",
        "https://example.org/a",
    ]
    frames = ["hay que _ los precios de la casa", "no se puede _ el gasto en su país", "para _ las ventas del año"]
    rows = [chance.choice(frames).replace("_", chance.choice(fillers)).split() for _ in range(600)]
    rows += [["ni", "aumentar", "ni", "reducir"]] * 5
    text = save(tmp_path_factory.mktemp("spanish") / "a.txt", as_text(rows))
    return text, nearsyn_spark.refresh(spark, text, text.parent / "store", settings={"refresh.stages": "similar"})


def test_a_spanish_corpus_gets_spanish_lemmas_and_patterns(spanish):
    _, release = spanish
    neighbours = {neighbour.word: neighbour for neighbour in release.neighbours("aumentar")}
    assert release.language == "es"
    assert next(iter(neighbours)) == "elevar"
    assert not {"aumentará", "aumentaron"} & set(neighbours)
    assert neighbours["reducir"].antonym


def test_a_chosen_language_wins_and_workers_give_the_same_lexicon(spanish, pipeline, monkeypatch):
    text, release = spanish
    monkeypatch.setattr(build, "WORDS_PER_SLICE", 10)
    nodes = nodes_of(pipeline(text, corpus__language="en"))
    words = release.tables.words
    assert nodes["language"] == "en"
    for name in ("is_word", "letters", "lemmas", "base", "negates"):
        assert np.array_equal(getattr(nodes["lexicon"], name), getattr(lexicon_of(words, "en"), name))
