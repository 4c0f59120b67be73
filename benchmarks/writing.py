"""`suggest` and `check` of a release, against people's judgments, edited prose and made-up errors."""

import argparse
import csv
import re
import time
from collections import Counter
from fractions import Fraction
from functools import partial
from pathlib import Path

from lemminflect import getLemma

import nearsyn_spark
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.settings.methods import DEFAULT_SENSITIVITY, SENSITIVITIES
from nearsyn_spark.stages.writing.query.suggester import find_target

MISCOLLOCATIONS = Path(__file__).with_name("miscollocations.tsv")
SPACE_OF_TOKENISER = re.compile(r" (?=[.,;:!?)]|n't\b|'\w)")


def read_rows(path):
    """Return the rows below the header of a file with tabs."""
    return list(csv.reader(local_text(str(path)).splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def lemmatise(word, part):
    return (getLemma(word.lower(), part) or [word.lower()])[0]


def measure_suggestions(release, path):
    """A row has an id, the word, its part of speech, the marked text, and judgments such as `sum:8/10;bill:1/10`."""
    rows = read_rows(path)
    targets = [find_target(row[3]) for row in rows]
    acceptable = 0
    for (_, _, part, _, judgments), suggestions in zip(rows, release.suggest_many(targets, top=1), strict=True):
        votes = (judgment.rsplit(":", 1) for judgment in judgments.split(";"))
        accepted = {lemmatise(word, part) for word, share in votes if Fraction(share) > 0.5}
        acceptable += any(lemmatise(suggestion.word, part) in accepted for suggestion in suggestions)
    print(f"suggest: the first is acceptable for {acceptable / len(rows):.1%} of {len(rows)} words")

    started = time.process_time()
    for target in targets:
        release.suggest(*target)
    between = time.process_time()
    release.suggest_many(targets)
    singly = len(rows) / (between - started)
    together = len(rows) / (time.process_time() - between)
    print(f"suggest: {singly:,.0f} a second of one core, and {together:,.0f} in a batch")


def measure_miscollocations(release, sensitivity):
    sentences = Counter()
    mended = Counter()
    for half, marked, fixes in read_rows(MISCOLLOCATIONS):
        text, _, end = find_target(marked)
        findings = release.check(text, sensitivity=sensitivity)
        sentences[half] += 1
        mended[half] += any(finding.end == end and finding.suggestion in fixes.split(";") for finding in findings)
    print("miscollocations mended:", ", ".join(f"{half} {mended[half]} of {sentences[half]}" for half in sentences))


def measure_prose(release, folder, sensitivity):
    texts = [local_text(str(path)) for path in sorted(Path(folder).iterdir())]
    flags = sum(len(release.check(text, sensitivity=sensitivity)) for text in texts)
    words = sum(len(text.split()) for text in texts)
    print(f"{Path(folder).name}: {1000 * flags / words:.2f} flags in a thousand of {words:,} words")


def measure_learners(release, path, sensitivity):
    """A row has a tokenised sentence and its corrections. One agrees if it trades the same word for the same."""
    flags = 0
    agreed = 0
    for source, *corrections in read_rows(path):
        written = Counter(source.lower().split())
        versions = [Counter(correction.lower().split()) for correction in corrections]
        for finding in release.check(SPACE_OF_TOKENISER.sub("", source), sensitivity=sensitivity):
            old = finding.word.lower()
            new = finding.suggestion.lower()
            flags += 1
            agreed += any(version[new] > written[new] and version[old] < written[old] for version in versions)
    print(f"learners: {agreed} of {flags} flags agree with a corrector")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--swords", help="Swords' targets, as TSV")
    parser.add_argument("--learners", help="JFLEG's sentences, as TSV")
    parser.add_argument("--prose", nargs="+", default=[], help="folders of edited text")
    parser.add_argument("--sensitivity", nargs="+", choices=list(SENSITIVITIES), default=[DEFAULT_SENSITIVITY])
    parser.add_argument("--second-opinion", metavar="MODEL")
    arguments = parser.parse_args()
    release = nearsyn_spark.open(arguments.store)
    if arguments.second_opinion:
        for name in ("suggest", "suggest_many", "check"):
            setattr(release, name, partial(getattr(release, name), second_opinion=arguments.second_opinion))
    if arguments.swords:
        measure_suggestions(release, arguments.swords)
    for sensitivity in arguments.sensitivity:
        print(f"check, at {sensitivity} sensitivity")
        measure_miscollocations(release, sensitivity)
        for folder in arguments.prose:
            measure_prose(release, folder, sensitivity)
        if arguments.learners:
            measure_learners(release, arguments.learners, sensitivity)


if __name__ == "__main__":
    main()
