"""Digests of code and the kernel cache, on a made-up package that holds copies of the two modules."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest
from corpora import save

from nearsyn_spark.numeric import versions

SOURCES = {
    "__init__.py": "",
    "numeric/__init__.py": "",
    "counting.py": (
        '"""Counts."""\nfrom nearsyn_spark.helpers import (\n    scale,\n)\n'
        "from nearsyn_spark.numeric.jit import kernel\n\n"
        "@kernel\ndef count(x):\n    return scale(x)\n\n"
        "def later():\n    import regex\n    from nearsyn_spark.lists import reader\n"
    ),
    "helpers.py": (
        "from nearsyn_spark.constants import FACTOR\nfrom nearsyn_spark.numeric.jit import inline\n\n"
        '@inline\ndef scale(x):\n    """Scales."""\n    return FACTOR * x  # Times.\n'
    ),
    "constants.py": 'FACTOR = 2\nTEXT = """\n# one\n"""\n',
    "unrelated.py": "X = 1\n",
    "lists/__init__.py": "",
    "lists/reader.py": "from importlib.resources import files\n",
    "lists/words.txt": "one\n",
}


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "code/nearsyn_spark"
    for name, source in SOURCES.items():
        save(folder / name, source)
    for name in ("jit.py", "versions.py"):
        shutil.copy(Path(versions.__file__).with_name(name), folder / "numeric")
    return folder


def run(code, search_path, cache=""):
    environment = os.environ | {"PYTHONPATH": str(search_path), "XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
    command = [sys.executable, "-B", "-P", "-c", code]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def digest(search_path, skip=()):
    code = "import sys; from nearsyn_spark.numeric.versions import code_digest\n"
    return run(
        code + f"print(code_digest('nearsyn_spark.counting', {skip})); assert 'regex' not in sys.modules", search_path
    )


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_what_changes_a_digest(package):
    seen = {digest(package.parent)}
    for name, old, new in [
        ("constants.py", "FACTOR = 2", "FACTOR = 3"),
        ("constants.py", "# one", "# two"),
        ("lists/reader.py", "files", "files, as_file"),
        ("lists/words.txt", "one", "two"),
    ]:
        edit(package / name, old, new)
        seen.add(digest(package.parent))
    save(package.parent / "regex-0.1.dist-info/METADATA", "Name: regex\nVersion: 0.1\n")
    assert len(seen | {digest(package.parent)}) == 6


def test_what_leaves_a_digest_alone(package, tmp_path):
    skip = ("nearsyn_spark.lists",)
    before = digest(package.parent, skip)
    edit(package / "unrelated.py", "1", "2")
    edit(package / "lists/words.txt", "one", "two")
    edit(package / "helpers.py", "  # Times.", '\n\n# It\'s "another" remark.')
    edit(package / "helpers.py", "Scales.", "Multiplies.\n\n    import nothing\n    ")
    edit(package / "counting.py", "Counts.", "Adds up.")
    archive = shutil.make_archive(tmp_path / "elsewhere", "zip", package.parent)
    assert digest(archive, skip) == before


def test_the_package_is_read_as_pythons_own_parser_reads_it():
    graph = grimp.build_graph("nearsyn_spark", exclude_type_checking_imports=True, cache_dir=None)
    for module in graph.modules:
        covered = {name for name in versions.imported_by(module) if name.startswith("nearsyn_spark")}
        imported = graph.find_upstream_modules(module) | {module}
        loads_by_name = any("import_module" in versions._locate(name)[1].read_text() for name in imported)
        assert covered >= imported if loads_by_name else covered == imported, module
    for path in Path(versions.__file__).parents[1].rglob("*.py"):
        source = path.read_text()
        _, strings = versions._split_source(source)
        kept = "".join(strings)
        tree = ast.parse(source)
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in set(ast.walk(tree)) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.isalpha():
                assert node.value in kept or not node.value.isascii(), path


@pytest.mark.slow
def test_kernels_are_compiled_again_only_after_an_edit_or_damage(package, tmp_path):
    def result_and_cache_hits(search_path=package.parent):
        code = "from nearsyn_spark.counting import count; print(count(5), len(count.stats.cache_hits))"
        return run(code, search_path, tmp_path / "cache")

    assert result_and_cache_hits() == "10 0"
    [entry] = (tmp_path / "cache").rglob("count-*")
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        entry.write_bytes(damaged)
        assert result_and_cache_hits() == "10 0"
    edit(package / "unrelated.py", "1", "2")
    assert result_and_cache_hits(shutil.make_archive(tmp_path / "elsewhere", "zip", package.parent)) == "10 1"
    edit(package / "constants.py", "FACTOR = 2", "FACTOR = 3")
    assert result_and_cache_hits() == "15 0"
