"""`nearsyn choose --input` from the shell, start-up included, on real gaps.

The gaps are cut from the text. Each sentence that has a word of one of the store's sets, in any trained form, gives one
gap, and no sentence is used twice.
"""

import argparse
import gzip
import hashlib
import re
import resource
import subprocess
import tempfile
from pathlib import Path

from measure import NEARSYN, timed

import nearsyn_spark

SENTENCE_BREAK = re.compile(r"(?<=[a-z][.!?]) (?=[A-Z])|\n")
REPEATS = 3


def list_sets(store):
    """Return the words of each set in each of its forms, such as `gave`, `provided` and `offered`."""
    members = nearsyn_spark.open(store).table("members").group_by(["synset_id", "form"], use_threads=False)
    return sorted(words for words in members.aggregate([("word", "list")])["word_list"].to_pylist() if len(words) > 1)


def cut_gaps(paths, sets):
    """Return the rows of a file of gaps."""
    set_of = {word: ",".join(words) for words in sets for word in words}
    member = re.compile(rf" ({'|'.join(map(re.escape, set_of))})(?=[ ,.;])")
    row_of_sentence = {}
    for path in paths:
        with gzip.open(path, "rt") as file:
            sentences = SENTENCE_BREAK.split(file.read().replace("\t", " "))
        for sentence in sentences:
            if "___" not in sentence and (match := member.search(sentence)):
                with_gap = f"{sentence[: match.start(1)]}___{sentence[match.end(1) :]}"
                row_of_sentence[sentence] = f"{set_of[match[1]]}\t{with_gap}\t{match[1]}\n"
    return list(row_of_sentence.values())


def time_choosing(store, rows, path):
    path.write_text("".join(["candidates\tsentence\tanswer\n", *rows]))
    command = [*NEARSYN, "choose", "--input", path, "--store", store]
    cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, output = timed(lambda: subprocess.check_output(command), REPEATS)
    cpu_seconds = (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before) / REPEATS
    print(
        f"{len(rows):>9,} gaps {seconds:6.2f} s {len(rows) / seconds:>9,.0f} a second"
        f"   CPU {cpu_seconds:.2f} s   digest {hashlib.sha256(output).hexdigest()[:8]}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("texts", nargs="+", metavar="TEXT.gz")
    arguments = parser.parse_args()
    rows = cut_gaps(arguments.texts, list_sets(arguments.store))
    with tempfile.TemporaryDirectory() as scratch:
        for size in (1, len(rows)):  # One gap shows the start-up.
            time_choosing(arguments.store, rows[:size], Path(scratch) / "gaps.tsv")


if __name__ == "__main__":
    main()
