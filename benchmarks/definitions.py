"""Finding the definitions of abbreviations, beside the `abbreviations` package, which follows Schwartz and Hearst.

The folder has Ab3P's abstracts: `abstracts.txt.gz`, with an empty line after each, in the order of `pmids.txt`; and
`gold.tsv`, with a pmid, a short form and a long form in each row. Forms are compared by their letters and digits, in
lower case. Both programs start from the same text, on one core, and our time includes tokenising it.
"""

import argparse
import csv
import gzip
import re
import tempfile
from pathlib import Path

from abbreviations import schwartz_hearst
from formats import FILES, SETTINGS, least_seconds, pieces_of

from nearsyn_spark.corpus.shards import read_pieces
from nearsyn_spark.stages.synonyms.definitions import find_definitions


def normal(form):
    return re.sub(r"[\W_]", "", form.lower())


def report(name, found, gold, seconds):
    found = {(pmid, normal(short), normal(long)) for pmid, short, long in found}
    right = len(found & gold)
    f1 = 2 * right / (len(found) + len(gold))
    print(f"{name}: precision {right / len(found):.3f}, recall {right / len(gold):.3f}, F1 {f1:.3f}, {seconds:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    pmids = (folder / "pmids.txt").read_text().split()[1:]  # after the heading
    abstracts = gzip.decompress((folder / "abstracts.txt.gz").read_bytes()).decode().strip().split("\n\n")
    with open(folder / "gold.tsv") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        gold = {(row["pmid"], normal(row["short"]), normal(row["long"])) for row in rows}

    def run_theirs():
        found = (schwartz_hearst.extract_abbreviation_definition_pairs(doc_text=text) for text in abstracts)
        return [(pmid, *pair) for pmid, pairs in zip(pmids, found, strict=True) for pair in pairs.items()]

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "abstracts.txt")
        path.write_text("".join(text.replace("\n", " ") + "\n" for text in abstracts))
        pieces = [(piece, FILES) for piece in pieces_of(path)]

        def tokenise():
            [segment] = read_pieces(pieces, SETTINGS, lambda _: None, print)
            return segment

        segment = tokenise()
        ours = [
            (pmid, row["short"], row["long"])
            for record, pmid in enumerate(pmids)
            for row in find_definitions(segment.select(segment.records == record), "en").to_pylist()
        ]
        report("ours, from text", ours, gold, least_seconds(lambda: find_definitions(tokenise(), "en")))
        report("ours, from shards", ours, gold, least_seconds(lambda: find_definitions(segment, "en")))
    report("abbreviations", run_theirs(), gold, least_seconds(run_theirs))


if __name__ == "__main__":
    main()
