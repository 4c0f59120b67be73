"""The declared graph, its resolver and the dry run."""

import json
import re
import sys
from pathlib import Path

import pytest
from corpora import as_text, save, sentences

import nearsyn_spark
from nearsyn_spark import stages
from nearsyn_spark.numeric import versions
from nearsyn_spark.pipeline import graph
from nearsyn_spark.pipeline.resolver import SECTION_NAMES, Resolver
from nearsyn_spark.settings import Settings, setting_fields
from nearsyn_spark.stages.nodes import Option, Setting
from nearsyn_spark.store.tables import PLUMBING

ROOT = Path(__file__).parents[2]
SURROUNDINGS = {"cluster", "store", "scratch"}


def test_every_parameter_names_a_node_a_setting_or_something_given():
    nodes = graph.all_nodes()
    for node in nodes.values():
        for parameter in node.parameters:
            if isinstance(parameter.default, Setting):
                assert parameter.default.key in setting_fields()
            elif parameter.annotation not in SECTION_NAMES:
                name = parameter.name
                assert name in nodes or name in SURROUNDINGS or name.startswith("given_"), (node.name, name)
    assert set(graph.targets(list(stages.STAGES), for_export=True)) <= nodes.keys()


@pytest.mark.parametrize(
    ("node", "module"),
    [
        ("supply", "language.tokeniser"),
        ("supply", "corpus.segmenter"),
        ("window_pairs", "stages.counts.pairs"),
        ("associations", "stages.association.measures"),
        ("candidates", "stages.similarity.kernel.sweep"),
        ("reranked_thesaurus", "stages.similarity.reranking.rerank"),
        ("reranked_thesaurus", "lemminflect"),
        ("classifiers", "stages.choice.training.methods.combined"),
        ("classifiers", "settings.methods"),
    ],
)
def test_a_table_is_renewed_by_any_code_that_makes_it(node, module):
    covered = versions.imported_by(graph.all_nodes()[node].function.__module__, PLUMBING)
    assert module in covered or f"nearsyn_spark.{module}" in covered


def test_a_change_to_a_stages_code_rebuilds_its_tables_and_no_earlier_one(pipeline, tmp_path, monkeypatch):
    text = save(tmp_path / "a.txt", as_text(sentences(0, 50)))
    before = pipeline(text, store=tmp_path / "store").build(["associate"])
    read_module = versions._read_module

    def edited(name):
        module = read_module(name)
        return module._replace(digest="edited") if name.endswith("association.contexts") else module

    monkeypatch.setattr(versions, "_read_module", edited)
    monkeypatch.setattr(versions, "code_digest", versions.code_digest.__wrapped__)
    after = pipeline(text, store=tmp_path / "store").build(["associate"])
    renewed = [name for name in before if before[name].fingerprint != after[name].fingerprint]
    assert renewed == ["contexts", "attributes", "associations"]


@pytest.fixture
def planned(nearsyn, built, tmp_path, monkeypatch):
    """Plans for the shared store, which must not change, with no Spark to start."""
    monkeypatch.setattr("nearsyn_spark.spark.cluster.start_session", None)
    before = {path: path.stat().st_mtime_ns for path in (built / "store").rglob("*")}

    def plan(*arguments, store=built / "store"):
        options = "--store", store, "--synsets", built / "sets.txt", "--json"
        code, output, errors = nearsyn("plan", built / "text", *options, *arguments)
        assert code == 0, errors
        return {step["table"]: "; ".join(step["reasons"]) for step in json.loads(output)}

    yield plan
    assert before == {path: path.stat().st_mtime_ns for path in (built / "store").rglob("*")}


def test_plan_names_what_a_change_touches_and_why(planned, tmp_path):
    assert planned() == {}
    assert planned("--set", "similarity.blocks=7") == {}
    assert planned("--set", "similarity.neighbours=20") == {
        "thesaurus": "similarity.neighbours: 50 → 20",
        "substitutes": "thesaurus changed",
        "term_pairs": "thesaurus changed",
        "synonyms": "term_pairs changed",
    }
    assert planned("--set", "vectors.dimensions=8") == {
        "vectors": "vectors.dimensions: 128 → 8",
        "classifiers": "vectors changed",
        "evaluation": "classifiers changed",
    }
    with_new_file = planned(save(tmp_path / "new.txt", "more words"))
    assert with_new_file["shards"].startswith("1 of the corpus's 3 files")
    assert with_new_file["vocabulary"] == "the corpus changed"
    assert {"cooccurrence", "candidates", "thesaurus", "synonyms", "classifiers"} < with_new_file.keys()


def test_plan_for_a_new_store_lists_every_table_and_makes_no_store(planned, built, tmp_path):
    steps = planned("--set", f"refresh.stages={','.join(stages.STAGES)}", store=tmp_path / "new")
    assert {*nearsyn_spark.open(built / "store").folders, "clusters", "terms", "smoothing"} <= steps.keys()
    assert not (tmp_path / "new").exists()


def test_the_architecture_pages_example_adds_a_stage(pipeline, tmp_path, monkeypatch):
    page = (ROOT / "docs/architecture.md").read_text()
    module, line = re.findall(r"(?s)```\w*\n(.*?)```", page.partition("## Adding")[2])[:2]
    save(tmp_path / "new/lengths.py", module)
    monkeypatch.setattr(stages, "__path__", [*stages.__path__, str(tmp_path / "new")])
    monkeypatch.setattr("nearsyn_spark.pipeline.resolver.code_version", str)  # The file is not in the package.
    for name, stage in eval(f"{{{line}}}", vars(stages)).items():
        monkeypatch.setitem(stages.STAGES, name, stage)
    graph.all_nodes.cache_clear()
    try:
        job = pipeline(save(tmp_path / "a.txt", "a bb bb cc dddd"), refresh__stages="lengths")
        job.refresh()
    finally:
        graph.all_nodes.cache_clear()
        sys.modules.pop("nearsyn_spark.stages.lengths", None)
    rows = nearsyn_spark.open(job.store.path).table("lengths")
    assert rows.to_pydict() == {"letters": [1, 2, 4], "count": [1, 3, 1]}


def test_replacing_a_parameter_that_a_node_lacks_is_an_error():
    resolver = Resolver(None, Settings(), {})
    with pytest.raises(TypeError, match="tokeniser has no parameter setings"):
        resolver.resolve(Option("tokeniser").given(setings=None))
