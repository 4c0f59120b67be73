"""Everything that a user can call, from the shell, from Python and through spark-submit, on one corpus of text."""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from measure import NEARSYN, SUBMIT, report, run, timed

import nearsyn_spark
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.release.export.formats import FORMATS
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.session import start_session

ALL_STAGES = "refresh.stages=" + ",".join([*Settings().refresh.stages, "topics", "cluster", "terms", "smooth"])
GAP, AMONG = "It was a ___ question to answer.", "difficult,hard,tough"
BEFORE_GAP, AFTER_GAP = GAP.split("___")


def job(name, command):
    usage = run(command, stderr=subprocess.DEVNULL)
    report(name, usage.seconds, note=f"worker {usage.worker_mb:,.0f} MB, driver's Python {usage.driver_mb:,.0f} MB")


def jobs(corpus, sets, store):
    """Each job finds the tables of those before it, so it times one stage and a session start."""
    common = [corpus, "--synsets", sets, "--store", store]
    for name in ("count", "associate", "similar", "train", "writing", "topics", "terms", "smooth", "cluster"):
        job(f"nearsyn {name}", [*NEARSYN, name, *common])
    for method in ("ward", "soft"):
        job(f"nearsyn cluster, {method}", [*NEARSYN, "cluster", *common, "--set", f"cluster.method={method}"])
    for label in ("what is left", "unchanged"):
        job(f"nearsyn refresh, {label}", [*NEARSYN, "refresh", *common, "--set", ALL_STAGES])
    job("submit.sh refresh, unchanged", [*SUBMIT, "refresh", *common, "--set", ALL_STAGES])


def whole_refreshes(corpus, sets, folder):
    for name, command in {"nearsyn": NEARSYN, "submit.sh": SUBMIT}.items():
        job(f"{name} refresh", [*command, "refresh", corpus, "--synsets", sets, "--store", folder / name])
    spark = start_session(1024)
    report("nearsyn_spark.refresh", timed(lambda: nearsyn_spark.refresh(spark, corpus, folder / "python", sets))[0])

    def from_dataframes():
        vocabulary, cooccurrence = nearsyn_spark.count(spark.read.text(corpus))
        return nearsyn_spark.similar(nearsyn_spark.associate(cooccurrence.cache()).cache(), vocabulary).count()

    report("count, associate, similar on DataFrames", timed(from_dataframes)[0])
    spark.stop()


def commands(corpus, sets, store, folder, essay, is_wanted):
    """The best of three runs, or of one if it is slow."""
    look_ups = [
        ["tables"],
        ["releases"],
        ["neighbours", "large"],
        ["neighbours", "large", "--why"],
        ["collocates", "large"],
        ["compare", "large", "big"],
        ["concordance", "large"],
        ["concordance", "large", "--with", "number", "--best"],
        ["concordance", "large", "--count"],
        ["sketch", "large"],
        ["senses", "bank"],
        ["why", "large", "big"],
        ["expand", "large cars in the united states"],
        ["review"],
        ["choose", GAP, "--among", AMONG],
        ["suggest", f"{BEFORE_GAP}[[hard]]{AFTER_GAP}"],
        ["check", essay],
        ["check", essay, "--examples"],
        ["clusters", "large"],
        ["keywords"],
        ["estimate", "large", "error", "--model", "all"],
        ["estimate", "large", "mistakes"],
        ["disambiguate", "make mistake,river"],
        ["evaluate"],
        ["evaluate", "--text", essay],
        ["plan", corpus, "--synsets", sets, "--set", ALL_STAGES],
        ["verify"],
        ["diff", "1", "1"],
        ["pull", "--output", folder / "copy"],
        ["report", "--output", folder / "report.html"],
        *(
            ["export", name, "--output", folder / name]
            for name in FORMATS
            if name not in ("elasticsearch", "opensearch")
        ),
    ]
    for command in [["--help"], ["inspect", corpus], *([*look_up, "--store", store] for look_up in look_ups)]:
        if not is_wanted(command[0]):
            continue

        def call(command=command):
            subprocess.run([*NEARSYN, *map(str, command)], check=True, capture_output=True)

        seconds = timed(call)[0]
        if seconds < 2 and command[0] != "pull":
            seconds = timed(call, 2)[0]
        shown = [word for word in map(str, command) if "/" not in word and word != "--store"]
        report("nearsyn " + " ".join(shown)[:34], seconds)
    if is_wanted("report"):
        print(f"the report is {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")


def calls(store, text, is_wanted):
    """On an open release: the median over 200 words, when first asked and when asked again."""
    release = nearsyn_spark.open(store)
    words = release.tables.words[200 :: max(1, len(release.tables.words) // 200)]
    asked = {
        "neighbours": lambda word: release.neighbours(word, 10),
        "collocates": release.collocates,
        "compare": lambda word: release.compare(word, "large"),
        "similarity": lambda word: release.similarity(word, "large"),
        "choose": lambda word: release.choose(f"{word} {GAP}", AMONG),
        "concordance": release.concordance,
        "count": release.count,
        "sketch": release.sketch,
        "senses": release.senses,
        "why": lambda word: release.why(word, "large"),
        "expand": lambda word: release.expand(f"{word} in large cars"),
        "suggest": lambda word: release.suggest(BEFORE_GAP + word + AFTER_GAP, len(BEFORE_GAP), len(BEFORE_GAP + word)),
        "check": lambda word: release.check(f"{word} {BEFORE_GAP}hard{AFTER_GAP}"),
        "clusters": release.clusters,
        "estimate": lambda word: release.estimate([(word, "large")]),
        "disambiguate": lambda word: release.disambiguate({1: ["mistake", "river"]}, [(word, 1)]),
    }
    for name, call in asked.items():
        if not is_wanted(name):
            continue
        loading, _ = timed(partial(call, "big"))
        first = []
        again = []
        for word in words:
            first.append(timed(partial(call, word))[0])
            again.append(timed(partial(call, word))[0])
        medians = f"{1e3 * statistics.median(first):9.2f} ms, again {1e3 * statistics.median(again):.2f} ms"
        print(f"release.{name:<36}{medians}, after {loading:.2f} s for the very first", flush=True)
    if is_wanted("estimate"):
        estimate_in_bulk(release, text)


def estimate_in_bulk(release, text):
    tokens = [word for word in text.lower().split() if word in release.tables.ids][:300_001]
    pairs = list(pairwise(tokens))
    for model in release.estimator.names:
        release.estimate(pairs[:1], model)
        started = time.process_time()
        release.estimate(pairs, model)
        print(f"release.estimate, {model:<26}{len(pairs) / (time.process_time() - started):12,.0f} pairs a second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("parts", nargs="+", choices=["jobs", "refreshes", "commands", "calls"])
    parser.add_argument("--synsets", required=True, help=f"sets that include {AMONG}")
    parser.add_argument("--text", required=True, help="other text, to check and to estimate")
    parser.add_argument("--store", help="keep the store of `jobs` here, for a later run of the other parts")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="time only these commands and calls")
    arguments = parser.parse_args()

    def is_wanted(name):
        return not arguments.only or name in arguments.only

    folder, text = Path(tempfile.mkdtemp()), local_text(arguments.text)
    store = arguments.store or folder / "store"
    (folder / "essay.txt").write_text(" ".join(text.split(None, 2000)[:2000]))
    if "jobs" in arguments.parts:
        jobs(arguments.corpus, arguments.synsets, store)
    if "refreshes" in arguments.parts:
        whole_refreshes(arguments.corpus, arguments.synsets, folder)
    if "commands" in arguments.parts:
        commands(arguments.corpus, arguments.synsets, store, folder, folder / "essay.txt", is_wanted)
    if "calls" in arguments.parts:
        calls(store, text, is_wanted)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
