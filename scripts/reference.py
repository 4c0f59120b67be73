"""Write the pages of docs/ that come from descriptions in the code."""

import json
import re
from pathlib import Path

import click
from msgspec import inspect

from nearsyn_spark.cli import nearsyn
from nearsyn_spark.pipeline.graph import table_edges
from nearsyn_spark.settings import choices_of, setting_fields

DOCS = Path(__file__).parents[1] / "docs"
SETTINGS = """# Settings

Jobs take `--config FILE.toml` and any number of `--set section.key=value`, which win over the file. In Python, pass
`settings={"counts.window": 3}`. A list is written `--set refresh.stages=count,associate`, or as in TOML. `conf/` has
presets for search, Web 1T and Google Books. `python scripts/reference.py` writes this page.

| Key | Default | Meaning |
|---|---|---|
"""
COMMANDS = """# Commands

`nearsyn COMMAND` runs jobs on local Spark, and
`./submit.sh [spark-submit options] COMMAND` on [any master](deployment.md).
A job prints `name<TAB>folder` for each table, and its progress on standard error.
`python scripts/reference.py` writes this page.
"""


def settings():
    rows = []
    for key, field in setting_fields().items():
        kind = inspect.type_info(field.type)
        choices = ", ".join(f"`{choice}`" for choice in choices_of(kind))
        meaning = kind.extra_json_schema["description"].replace("|", "\\|") + (choices and f". One of {choices}")
        rows.append(
            f"| `{key}` | {'unset' if field.default is None else f'`{json.dumps(field.default)}`'} | {meaning} |\n"
        )
    return SETTINGS + "".join(rows)


def commands():
    """Commands with the same arguments share a section."""
    sections = {}
    root = click.Context(nearsyn)
    for name in nearsyn.list_commands(root):
        command = nearsyn.get_command(root, name)
        context = click.Context(command, info_name=name)
        usage = " ".join(command.collect_usage_pieces(context)[1:])
        records = [param.get_help_record(context) for param in command.params if isinstance(param, click.Option)]
        options = "".join(f"| `{flags}` | {' '.join(meaning.split())} |\n" for flags, meaning in records)
        sections.setdefault((usage, options), {})[name] = " ".join(command.help.split())
    text = COMMANDS
    for (usage, options), helps in sections.items():
        lines = "".join(f"- `{f'{name} {usage}'.strip()}`: {help}\n" for name, help in helps.items())
        text += f"\n## {', '.join(helps)}\n\n{lines}\n| Option | |\n|---|---|\n{options}"
    return text


def architecture():
    """The page is written by hand, but for its picture."""
    edges = set(table_edges())

    def reaches(start, goal, seen=()):
        onward = {target for source, target in edges if source == start} - set(seen)
        return goal in onward or any(reaches(step, goal, (*seen, start, *onward)) for step in onward)

    for edge in sorted(edges):
        edges.remove(edge)
        if not reaches(*edge):
            edges.add(edge)
    picture = "flowchart TD\n" + "".join(f"    {source} --> {target}\n" for source, target in sorted(edges))
    return re.sub(r"(?s)(?<=```mermaid\n).*?(?=```)", picture, (DOCS / "architecture.md").read_text(), count=1)


PAGES = {"architecture.md": architecture, "settings.md": settings, "commands.md": commands}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page())
