"""The manual's way to install the look-ups without Spark and numba, run for real in a new environment."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import venv

import pytest
from corpora import outside_spark, save
from servers import ROOT

ESSAY = "The program printed a mistake message. She poured a powerful tea."
LOOK_UPS = [
    "choose 'she poured a ___ tea' --among strong,powerful --store bundle",
    "check essay.txt --store bundle",
    "suggest 'she poured a [[strong]] tea' --store bundle",
    "verify --store bundle",
    "neighbours strong --why --store STORE",
    "collocates tea --store STORE",
    "compare strong powerful --store STORE",
    "why strong powerful --store STORE",
    "evaluate --store STORE",
    "export solr --output synonyms.txt --store STORE",
    "report --output report.html --store STORE",
]


def test_the_list_of_libraries_is_a_part_of_the_project_s():
    listed = (ROOT / "conf/look-ups.txt").read_text().splitlines()[1:]
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set(listed) < set(declared)


@pytest.mark.slow
def test_look_ups_run_and_jobs_say_what_they_lack(nearsyn, folder, tmp_path, monkeypatch):
    clone = tmp_path / "clone"
    for name in ("nearsyn_spark", "conf"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, clone)
    venv.create(tmp_path / "venv", symlinks=True)
    programs = tmp_path / "venv/bin"
    environment = outside_spark(PYTHONPATH="")
    manual = (ROOT / "docs/editors.md").read_text().partition("## Installing the look-ups alone")[2]
    for line in re.findall(r"(?m)^pip install .*", manual.partition("\n## ")[0]):
        pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
        quicker = ["--no-compile", "--constraint", "conf/pins.txt"]
        subprocess.run([*pip, *shlex.split(line)[1:], *quicker], cwd=clone, env=environment, check=True)
    installed = {path.name for path in tmp_path.glob("venv/lib/*/site-packages/*")}
    assert "nearsyn_spark" in installed and not {"pyspark", "numba", "llvmlite", "pandas"} & installed

    def split(command):
        return [str(folder / "store") if word == "STORE" else word for word in shlex.split(command)]

    def run_alone(command):
        run = subprocess.run(
            [programs / "nearsyn", *split(command)], env=environment, input="", capture_output=True, text=True
        )
        return run.returncode, run.stdout, run.stderr

    monkeypatch.chdir(tmp_path)
    save(tmp_path / "essay.txt", ESSAY)
    assert run_alone("pull --writing --output bundle --store STORE")[0] == 0
    for command in LOOK_UPS:
        code, output, errors = run_alone(command)
        assert (code, output) == (0, nearsyn(*split(command))[1]), errors
    assert run_alone("lsp --store bundle") == (0, "", "")

    code, _, errors = run_alone("refresh essay.txt --store new")
    assert code == 2 and "the look-ups alone runs no jobs" in errors
    code, _, errors = run_alone(f"{LOOK_UPS[0]} --second-opinion bert")
    assert code == 2 and "the extra `transformer`" in errors
