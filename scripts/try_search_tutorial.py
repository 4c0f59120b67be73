"""Set up a throwaway engine as docs/tutorials/search.md says, load a synonym file, and check its claims."""

import argparse
import shutil
from pathlib import Path

from engines import OpenSearch, Solr

RULES = """\
renal failure => renal failure, kidney failure
qol => qol, quality of life
quality of life => quality of life, qol
filesystem => filesystem, file-system
repo => repo, repository
aids => aids, hiv
settee => settee, ottoman
"""
# Each claim, with a query, the documents that it must find in that order, and those that it must not.
CLAIMS = {
    "a phrase finds its synonym, after a longer exact match": (
        "Renal failure",
        ["Acute renal failure", "Kidney failure"],
        ["Kidney beans"],
    ),
    "the words of a phrase still match apart": ("renal failure", ["The renal artery"], []),
    "a stop word may be inside a synonym": ("QoL", ["Their quality of life"], ["Life is short, whatever its quality"]),
    "a stop word may be inside a query's term": ("quality of life", ["QoL scores"], []),
    "a hyphen is a space": ("filesystem", ["Two file systems"], []),
    "a one-way rule leads one way": ("repo", ["A repository"], []),
    "and not back": ("repository", ["A repository"], ["A repo"]),
    "a rule does not fire on its stem": ("aid", [], ["HIV"]),
    "a new rule is in force after reloading": ("settee", ["An ottoman"], []),
}
DOCUMENTS = sorted({text for _, wanted, unwanted in CLAIMS.values() for text in wanted + unwanted})


def check_claims(engine):
    """Print whether each claim holds, and return whether all do."""
    outcomes = []
    for claim, (query, wanted, unwanted) in CLAIMS.items():
        results = [DOCUMENTS[place] for place in engine.search(query)]
        outcomes.append([text for text in results if text in wanted + unwanted] == wanted)
        print(f"  ok: {claim}" if outcomes[-1] else f"  FAILED: {claim}: {query!r} finds {results}")
    return all(outcomes)


def main():
    engines = {"opensearch": OpenSearch, "solr": Solr}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=engines)
    parser.add_argument("home", type=Path, help="the engine's folder, with bin/")
    parser.add_argument("synonyms", help="a file from `nearsyn export`")
    arguments = parser.parse_args()
    with engines[arguments.engine].running(arguments.home) as engine:
        shutil.copyfile(arguments.synonyms, engine.synonyms_path)
        engine.set_up()
        engine.add(DOCUMENTS)
        print(f"{engine.version} has loaded {arguments.synonyms}")
        engine.synonyms_path.write_text(RULES)
        engine.reload()
        raise SystemExit(not check_claims(engine))


if __name__ == "__main__":
    main()
