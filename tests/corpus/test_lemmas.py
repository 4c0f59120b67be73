"""`corpus.unit`: lemmas and parts of speech from each kind of file."""

import pytest
from corpora import save
from in_process import find_inputs, read_counts, read_segments, read_sentences

from nearsyn_spark.corpus.lemma_language import choose_lemma_language
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.morphology import choose_lemma
from nearsyn_spark.language.parts_of_speech import universal_tag
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles

# Each token's form, lemma, universal tag, Penn tag and the letter that Sketch Engine adds.
TOKENS = [
    ("Begin", "Begin", "PROPN", "NNP", "n"),
    ("began", "begin", "VERB", "VBD", "v"),
    ("the", "the", "DET", "DT", "x"),
    ("longer", "long", "ADJ", "JJR", "j"),
    ("talks", "talk", "NOUN", "NNS", "n"),
    (".", ".", "PUNCT", ".", "x"),
]
LAYOUTS = {
    "a.conllu": ("", "{n}\t{form}\t{lemma}\t{upos}\t{penn}\t_\t{head}\tdep\t_\t_\r\n", "\n"),
    "no-lemmas.conllu": ("", "{n}\t{form}\t_\t_\t{penn}\t_\t{head}\tdep\t_\t_\n", "\n"),
    "plus.conllup": (
        "# global.columns = ID UPOS FORM HEAD DEPREL LEMMA\n",
        "{n}\t{upos}\t{form}\t{head}\tx\t{lemma}\n",
        "\n",
    ),
    "treetagger.txt": ("", "{form}\t{penn}\t{lemma}\n", ""),
    "unknown.vrt": ("<s>\n", "{form}\t{penn}\t<unknown>\n", "</s>\n"),
    "korp.vrt": ("<s>\n", "{form}\t{lower}\t|{lemma}|other|\t{upos}\n", "</s>\n"),
    "lempos.vert": ("<s>\n", "{form}\t{penn}\t{lemma}-{letter}\n", "</s>\n"),
    "brown.txt": ("\t", "{form}/{penn} ", "\r\n\n"),
    "spaces.txt": ("", "{form} {penn} {lemma}\n", "\n"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_tagged_files_give_their_lemmas_and_tags(tmp_path, name):
    opening, line, closing = LAYOUTS[name]
    lines = [
        line.format(n=n, head=n - 1, form=form, lower=form.lower(), lemma=lemma, upos=upos, penn=penn, letter=letter)
        for n, (form, lemma, upos, penn, letter) in enumerate(TOKENS, 1)
    ]
    path = save(tmp_path / name, (opening + "".join(lines) + closing) * 4)
    assert set(read_sentences(path)) == {"begin began the longer talks ."}
    assert set(read_sentences(path, unit="lemma", language="en")) == {"begin begin the long talk ."}
    tagged = set(read_sentences(path, unit="lemma-pos", language="en"))
    assert {sentence.rpartition(" ")[0] for sentence in tagged} == {"begin_PROPN begin_VERB the_DET long_ADJ talk_NOUN"}


def test_googles_tags_choose_the_lemma(tmp_path):
    rows = {"saw": 30, "saw_VERB": 20, "saw_NOUN": 10, "Sees_VERB": 2, "_VERB_": 99, "saws_NOUN": 1, "saws": 1}
    path = save(tmp_path / "1grams.tsv", "".join(f"{word}\t2000\t{count}\t1\n" for word, count in rows.items()))
    assert read_counts(path, unit="lemma-pos", language="en") == {"see_VERB": 22, "saw_NOUN": 11}
    assert read_counts(path, unit="lemma", tagged=True, language="en") == {"see": 22, "saw": 11}
    assert read_counts(path, unit="lemma", language="en").total() == 31


def test_the_labels_of_arcs_are_not_lemmatised(tmp_path):
    path = save(tmp_path / "arcs.txt", "saw\tsaw/VBD/ROOT/0 mice/NNS/objects/1\t12\t2000,12\n")
    [segment] = read_segments(path, unit="lemma-pos", language="en")
    assert segment.words.take(segment.tokens[1:-1]).to_pylist() == ["see_VERB", "mouse_NOUN"]
    assert segment.words.take(segment.labels[segment.heads != 0]).to_pylist() == ["objects"]


@pytest.mark.slow
def test_plain_text_is_lemmatised_in_the_language_that_it_shows(tmp_path):
    text = "Die Kinder gingen mit den Hunden in die Häuser, und sie waren nicht von dem Regen auf der Straße müde.\n"
    path = save(tmp_path / "a.txt", text)
    settings = CorpusSettings(unit="lemma")
    assert choose_lemma_language(find_inputs(path, unit="lemma"), settings, lambda _: LocalFiles()) == "de"
    [sentence] = read_sentences(path, unit="lemma", language="de")
    assert sentence.startswith("der kind gehen mit der hund in der haus ,")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"unit": "lemma-pos"}, "a.txt has none that can be read"),
        ({"unit": "lemma", "language": "zh"}, "no dictionary"),
    ],
)
def test_a_unit_that_the_files_cannot_give_is_refused(tmp_path, settings, message):
    inputs = find_inputs(save(tmp_path / "a.txt", "Plain text has no tags.\n"), **settings)
    with pytest.raises(UsageError, match=message):
        choose_lemma_language(inputs, CorpusSettings(**settings), lambda _: LocalFiles())


def test_english_lemmas_are_words():
    lemmas = {
        "playing": "play",
        "developed": "develop",
        "would": "would",
        "king’s": "king",
        "8th": "8th",
        "mice": "mouse",
    }
    assert {form: choose_lemma(form, "en") for form in lemmas} == lemmas


def test_the_usual_tag_sets_are_understood():
    tags_by_class = {
        "NOUN": "NN NNS nn1 NOM Ncmsn NCMS000",
        "PROPN": "NNP NPS NP0 NE NAM Npmsn",
        "VERB": "VBZ VVFIN vvd VER:pres Vmip3s MD",
        "ADJ": "JJR AJ0 ADJA Agpmsn AQ0MS0",
        "ADV": "RB AV0 rr WRB Rgp RG",
        "DET": "DT AT0 ART DET:ART",
        "ADP": "IN APPR ii Spsa",
        "PRON": "PRP PPER PNP WP",
    }
    for name, tags in tags_by_class.items():
        assert {tag: universal_tag(tag) for tag in tags.split()} == dict.fromkeys(tags.split(), name)
