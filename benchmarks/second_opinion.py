"""Accuracy and time on a file of gaps: the release alone, with a second opinion, and that model alone.

The times are those of one core, with the model loaded. It is run by the same code in both cases.
"""

import argparse
import time

import numpy as np
import torch

import nearsyn_spark
from nearsyn_spark.release.second_opinion import load_model
from nearsyn_spark.release.second_opinion.questions import Question
from nearsyn_spark.stages.choice.context import split_at_gap
from nearsyn_spark.stages.choice.query.gaps import read_gaps


def choose_by_model(model, gaps):
    questions = []
    for sentence, candidates in gaps:
        before, after = split_at_gap(sentence)
        questions.append(Question(before, candidates, after))
    opinions = model.log_probabilities(questions)
    return [question.words[np.nanargmax(opinion)] for question, opinion in zip(questions, opinions, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("gaps", help="a TSV file of `candidates`, `sentence` and `answer`")
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    release = nearsyn_spark.open(arguments.store)
    model = load_model(arguments.model)
    header, rows = read_gaps(arguments.gaps)
    gaps = [(row.sentence, row.candidates) for row in rows]
    answers = np.array([row.cells[header.index("answer")] for row in rows])
    ways = {
        "the release alone": lambda: release.choose_many(gaps),
        "with the second opinion": lambda: release.choose_many(gaps, second_opinion=arguments.model),
        "the model alone": lambda: choose_by_model(model, gaps),
    }
    for name, choose in ways.items():
        started = time.process_time()
        accuracy = np.mean(answers == choose())
        print(f"{name}: {accuracy:.2%} of {len(gaps):,} gaps in {time.process_time() - started:.1f} s", flush=True)


if __name__ == "__main__":
    main()
