import subprocess
import sys

import click

from nearsyn_spark.cli import nearsyn as group
from nearsyn_spark.cli.commands import COMMANDS, JOBS

SPARK_COMMANDS = {"inspect", "ngrams", "sweep"}


def libraries_loaded_by(code):
    script = f"import sys, click\nfrom nearsyn_spark.cli import nearsyn\ncontext = click.Context(nearsyn)\n{code}\n"
    script += "print(*{'numpy', 'numba', 'pandas', 'pyspark'} & sys.modules.keys())"
    return subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def test_every_listed_command_exists_and_is_in_the_help(nearsyn):
    context = click.Context(group)
    listed = {line.split()[0] for line in nearsyn("--help")[1].splitlines() if line.strip()}
    for name in [*JOBS, *COMMANDS]:
        command = group.get_command(context, name)
        assert command.name == name and command.help and name in listed


def test_help_loads_no_large_library():
    assert libraries_loaded_by("nearsyn.get_help(context); nearsyn.get_command(context, 'refresh')") == []


def test_look_ups_load_neither_spark_nor_numba():
    names = sorted(COMMANDS.keys() - SPARK_COMMANDS - {"plan"})
    assert set(libraries_loaded_by(f"for name in {names}: nearsyn.get_command(context, name)")) <= {"numpy", "pandas"}


def test_a_mistyped_command_gets_a_hint(nearsyn):
    code, _, errors = nearsyn("neighbors", "big")
    assert code == 2 and "did you mean 'neighbours'?" in errors
