"""The second opinion, with the real DistilBERT, which is downloaded once."""

import json
import subprocess
import sys

import numpy as np
import pytest
from corpora import save

import nearsyn_spark
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.release.second_opinion import load_model, suggestions
from nearsyn_spark.release.second_opinion.alarms import make_reviewer
from nearsyn_spark.release.second_opinion.questions import Question, Written
from nearsyn_spark.stages.writing.query.alarms import Alarm, Prose
from nearsyn_spark.stages.writing.query.suggester import find_target

pytestmark = pytest.mark.slow
DISTILBERT = "distilbert/distilbert-base-uncased"
SURE_GAP = "the program printed an ___ message"
# The made-up corpus has none of these sentences' words.
UNSURE_GAPS = [
    ("Marrying him was my biggest ___.", "error,mistake", "mistake"),
    ("Scientists learn by trial and ___.", "error,mistake", "error"),
    ("The ___ rises in the east.", "tea,sun", "sun"),  # They are no trained set.
    ("Would you like a cup of ___?", "tea,sun", "tea"),
]


@pytest.fixture(scope="module")
def transformers():
    """It takes seconds to import, which collecting the quick tests must not pay."""
    import transformers

    return transformers


@pytest.fixture
def asked(monkeypatch):
    """Lists the questions that DistilBERT is asked."""
    model = load_model(DISTILBERT)
    answer = model.log_probabilities
    questions = []

    def note_and_answer(batch):
        questions.extend(batch)
        return answer(batch)

    monkeypatch.setattr(model, "log_probabilities", note_and_answer)
    return questions


def save_random_roberta(transformers, folder, kind):
    """Save a tiny model whose pieces are bytes, and which takes a space as a part of the word after it."""
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"abcdefghijklmnopqrstuvwxyz.Ġ", "Ġt", "Ġte", "Ġtea"]
    merges = [("Ġ", "t"), ("Ġt", "e"), ("Ġte", "a")]
    transformers.RobertaTokenizer({piece: id for id, piece in enumerate(pieces)}, merges).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.set_seed(0)
    kind(transformers.RobertaConfig(vocab_size=len(pieces), initializer_range=0.5, **sizes)).save_pretrained(folder)
    return folder


def fill_by_pipeline(pipeline, text, piece):
    """Return the log-probability of a piece at the text's first mask, by the library's own fill-mask pipeline."""
    answers = pipeline(text, targets=[piece])
    [first] = answers[0] if isinstance(answers[0], list) else answers
    return np.log(first["score"])


def test_probabilities_are_those_of_the_library_s_pipeline(transformers):
    pipeline = transformers.pipeline("fill-mask", DISTILBERT)
    questions = [
        Question("It was a ", ("mistake", "blunder", "\N{SNOWMAN}\N{COMET}"), " to go."),
        Question("", ("Dogs",), " bark at the postman every single morning."),
        Question("An ", ("enormous",), " house.", Written("A ", "big")),
    ]
    (mistake, blunder, unspellable), [dogs], [enormous] = load_model(DISTILBERT).log_probabilities(questions)
    first, second = pipeline.tokenizer.tokenize("blunder")
    first_piece = fill_by_pipeline(pipeline, "It was a [MASK] [MASK] to go.", first)
    expected = [
        fill_by_pipeline(pipeline, "It was a [MASK] to go.", "mistake"),
        first_piece + fill_by_pipeline(pipeline, f"It was a {first} [MASK] to go.", second),
        fill_by_pipeline(pipeline, "[MASK] bark at the postman every single morning.", "dogs"),
        fill_by_pipeline(pipeline, "A big house. [SEP] An [MASK] house.", "enormous"),
    ]
    assert [mistake, blunder, dogs, enormous] == pytest.approx(expected, abs=1e-3)
    assert np.isnan(unspellable)


def test_a_model_in_a_folder_that_joins_spaces_to_words(transformers, tmp_path):
    folder = save_random_roberta(transformers, tmp_path, transformers.RobertaForMaskedLM)
    [[tea]] = load_model(folder).log_probabilities([Question("hot ", ("tea",), " now.")])
    pipeline = transformers.pipeline("fill-mask", str(folder))
    assert tea == pytest.approx(fill_by_pipeline(pipeline, "hot<mask> now.", "Ġtea"), abs=1e-3)


def test_the_model_s_markers_in_a_text_stay_text_and_a_long_text_is_cut():
    questions = [
        Question("[MASK] [SEP] a cup of ", ("tea",), "."),
        Question("[ mask ] [ sep ] a cup of ", ("tea",), "."),
        Question("so " * 100_000, ("tea",), " so" * 100_000),
        Question("so " * 100, ("tea",), " so" * 100),
    ]
    [marked], [plain], [long], [short] = load_model(DISTILBERT).log_probabilities(questions)
    assert [marked, long] == pytest.approx([plain, short], abs=1e-3)


def test_the_model_decides_where_the_release_is_unsure_and_is_not_asked_elsewhere(release, asked):
    assert release.choose(SURE_GAP, "error,mistake", second_opinion=DISTILBERT) == release.choose(
        SURE_GAP, "error,mistake"
    )
    assert not asked
    gaps = [(sentence, among) for sentence, among, _ in UNSURE_GAPS]
    answers = [answer for _, _, answer in UNSURE_GAPS]
    assert release.choose_many(gaps) != answers
    others = [(SURE_GAP, "error,mistake"), ("no gap", "tea,sun")]
    assert release.choose_many(gaps + others, second_opinion=DISTILBERT) == [*answers, "error", None]
    assert len(asked) == len(gaps)
    for sentence, among, answer in UNSURE_GAPS:
        best, other = release.choose(sentence, among, second_opinion=DISTILBERT)
        assert best.word == answer
        assert best.second_opinion + other.second_opinion == pytest.approx(1)
        assert best.probability is None or best.probability + other.probability == pytest.approx(1)


def test_the_model_is_asked_about_a_candidate_that_was_too_rare_to_train(release, asked):
    assert release.choose(SURE_GAP, "error,mistake,blunder")[0].probability > 0.99
    assert release.choose(SURE_GAP, "error,mistake,blunder", second_opinion=DISTILBERT)[0].word == "error"
    assert len(asked) == 1


def test_the_model_stops_a_weak_alarm_and_confirms_a_doubtful_one(release):
    prose = Prose("She made a decision at once. He did a terrible mistake last night.", release.suggester.usage)
    reviewer = make_reviewer(DISTILBERT, "en")

    def raise_alarm(word, suggestion, margin):
        start = prose.words.index(word)
        return Alarm(margin + reviewer.allowance, start, start + 1, suggestion, start + 1, 0, 9, 1, 9.0, [])

    unspellable = "\N{SNOWMAN}\N{COMET}"
    alarms = [
        raise_alarm("made", "did", 0.5),
        raise_alarm("did", "made", -0.5),
        raise_alarm("night", unspellable, 0.1),
        raise_alarm("once", unspellable, -0.1),
    ]
    assert [alarm.suggestion for alarm in reviewer.review(prose, alarms)] == ["made", unspellable]


def test_check_asks_only_about_its_alarms(nearsyn, folder, tmp_path, asked):
    path = save(tmp_path / "essay.txt", "They gave a speech. The program printed a mistake message.")
    output = nearsyn("check", path, "--store", folder / "store", "--second-opinion", DISTILBERT)[1]
    assert "a mistake -> an error" in output
    assert [question.before[-4:] + question.words[0] for question in asked] == [" an error", "d a mistake"]


def test_suggest_ranks_again_where_it_is_unsure(spark, nearsyn, release, folder, asked, monkeypatch):
    marked = "She poured a hot [[tea]] for her guests."
    target = find_target(marked)
    alone = {suggestion.word: suggestion.score for suggestion in release.suggest(*target)}
    advised = release.suggest(*target, second_opinion=DISTILBERT)
    words = [suggestion.word for suggestion in advised]
    assert sorted(words) == sorted(alone) and len(words) > 2
    assert words[0] == max(words, key=lambda word: advised[words.index(word)].score - alone[word]) == "coffee"
    assert release.suggest(*target, 1, DISTILBERT) == advised[:1]
    output = nearsyn("suggest", marked, "--store", folder / "store", "--second-opinion", DISTILBERT)[1]
    assert output.split()[::2] == words
    sentences = spark.createDataFrame([(marked,)], "sentence string").coalesce(1)
    assert nearsyn_spark.suggest(sentences, folder / "store", second_opinion=DISTILBERT).first().suggestions == words

    asked.clear()
    monkeypatch.setattr(suggestions, "SURE_LEAD", 0)
    assert release.suggest(*target, second_opinion=DISTILBERT) == release.suggest(*target) and not asked


def test_choose_from_the_shell_and_on_spark(spark, nearsyn, folder, tmp_path):
    options = "--store", folder / "store", "--second-opinion", DISTILBERT
    sentence, among, answer = UNSURE_GAPS[0]
    output = nearsyn("choose", sentence, "--among", among, *options)[1]
    assert output.startswith(answer) and f"second opinion: {answer} " in output
    answers = [answer for _, _, answer in UNSURE_GAPS]
    rows = "".join(f"{sentence}\t{among}\n" for sentence, among, _ in UNSURE_GAPS)
    path = save(tmp_path / "gaps.tsv", f"sentence\tcandidates\n{rows}")
    assert [row["choice"] for row in json.loads(nearsyn("choose", "--input", path, *options, "--json")[1])] == answers
    gaps = spark.createDataFrame(UNSURE_GAPS, "sentence string, candidates string, answer string").coalesce(1)
    chosen = nearsyn_spark.choose(gaps, folder / "store", second_opinion=DISTILBERT).collect()
    assert [row.choice for row in chosen] == answers


def test_what_is_no_masked_language_model_is_refused(transformers, release, tmp_path):
    headless = save_random_roberta(transformers, tmp_path / "headless", transformers.RobertaModel)
    wordless = save_random_roberta(transformers, tmp_path / "wordless", transformers.RobertaForMaskedLM)
    (wordless / "tokenizer.json").unlink()
    causes = {
        headless: "not trained to fill masks",
        wordless: "vocabulary",
        tmp_path: "from the folder",
        tmp_path / "missing": "no such folder",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            release.choose(SURE_GAP, "error,mistake", second_opinion=name)
    with pytest.raises(UsageError, match="only combined"):
        release.choose(SURE_GAP, "error,mistake", "pmi", DISTILBERT)


def test_nothing_of_the_extra_is_imported_unless_a_model_is_named(folder):
    program = f"""
import sys, nearsyn_spark
release = nearsyn_spark.open({str(folder / "store")!r})
release.choose("a ___ tea", "strong,powerful")
release.check("She poured a powerful tea.")
release.suggest("a strong tea", 2, 8)
assert not {{"torch", "transformers", "huggingface_hub"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
