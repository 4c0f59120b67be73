"""The built-in evaluation must learn nothing from the examples that it holds out.

Where the written member is drawn at random, any accuracy well above a half could only be memory.
"""

import random

import numpy as np
import pytest
from corpora import as_text, ngrams, rows_of, save, tabbed

from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.stages.choice.context import NOTHING, REACH, column
from nearsyn_spark.stages.choice.training import fitting
from nearsyn_spark.stages.choice.training.expectations import Expectations
from nearsyn_spark.stages.choice.training.gathering import WordExamples
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.synsets import Spelling, Trainable
from nearsyn_spark.stages.choice.training.workload import FEW_SETS

OTHER_WORDS = [f"w{number}" for number in range(3000)]


def random_sentences(members, count, chance):
    return [
        [*chance.choices(OTHER_WORDS, k=5), *chance.choice(members).split(), *chance.choices(OTHER_WORDS, k=5)]
        for _ in range(count)
    ]


@pytest.mark.slow
def test_random_words_score_at_chance_from_ngrams(pipeline, tmp_path):
    sentences = random_sentences(["aa", "bb"], 4000, random.Random(0))
    for order in (1, 2, 3, 4, 5):
        save(tmp_path / f"web/{order}gms/{order}gm-0000", tabbed(ngrams(sentences, order)))
    job = pipeline(tmp_path / "web", synsets=save(tmp_path / "sets.txt", "aa, bb"))
    scores = rows_of(job, "evaluation")
    assert len(scores) == 12
    assert all(0.42 < row["accuracy"] < 0.58 for row in scores)


@pytest.mark.slow
@pytest.mark.parametrize("context", ["positional", "bag"])
def test_random_words_score_at_chance_among_many_sets(pipeline, tmp_path, context):
    chance = random.Random(0)
    frequent_sets = [["aa", "bb"], ["cc dd", "ee ff"]]
    rare_sets = [[f"x{number}", f"y{number}"] for number in range(FEW_SETS + 20)]
    sentences = [sentence for members in frequent_sets for sentence in random_sentences(members, 3000, chance)]
    sentences += [sentence for members in rare_sets for sentence in random_sentences(members, 24, chance)]
    sets = save(tmp_path / "sets.txt", "".join(", ".join(members) + "\n" for members in frequent_sets + rare_sets))
    job = pipeline(save(tmp_path / "a.txt", as_text(sentences)), synsets=sets, association__context=context)
    scores = rows_of(job, "evaluation")
    of_frequent = [row["accuracy"] for row in scores if row["synset_id"] < len(frequent_sets)]
    of_rare = [row for row in scores if row["synset_id"] >= len(frequent_sets)]
    pooled = np.average([row["accuracy"] for row in of_rare], weights=[row["examples"] for row in of_rare])
    assert of_frequent == pytest.approx([0.5, 0.5], abs=0.08)
    assert pooled == pytest.approx(0.5, abs=0.05)


def test_an_example_does_not_set_its_own_confidence(release):
    """The word before the gap nearly tells the member. Shuffling the tests' answers must not change how sure the
    model is said to have been of them, as it would if they had set its temperature."""
    chance = np.random.default_rng(0)
    size = 400
    cues = chance.integers(0, 2, size)
    members = np.where(chance.random(size) < 0.85, cues, 1 - cues)
    contexts = np.full((size, 2 * REACH), NOTHING, np.int32)
    contexts[:, column(-1)] = 20 + cues
    is_held_out = np.arange(size) < 100
    split_keys = np.where(is_held_out, fitting.HELD_OUT_FRACTION / 4, 0.5)  # All are in one half of the held-out.
    space = release.chooser.space
    background = Background(space, Expectations.none(space), np.ones(1), 0, None)
    job = fitting.Job(["combined"], False, background, ChoiceSettings(), {"x": 30, "y": 31}, size)

    def mean_confidence(members):
        examples = {}
        for member, word in enumerate("xy"):
            ones = np.ones(np.count_nonzero(members == member))
            examples[word] = WordExamples(contexts[members == member], ones, ones, split_keys[members == member])
        spellings = [Spelling(word, member, 0, len(examples[word].counts)) for member, word in enumerate("xy")]
        [row] = fitting.fit_set(Trainable(0, 2, spellings, 1.0), examples, {}, job)
        [scores] = row["evaluation"]
        return scores["accuracy"] + sum(scores["calibration"])

    shuffled = members.copy()
    shuffled[is_held_out] = chance.permutation(members[is_held_out])
    assert mean_confidence(members) > 0.7
    assert mean_confidence(shuffled) == pytest.approx(mean_confidence(members))
