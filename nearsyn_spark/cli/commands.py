"""Every command, with its line in `nearsyn --help`. A command's module is imported only when that command is used."""

import importlib

import click

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.stages import STAGES

# The commands that are not jobs, each with the module here that defines it under that name.
# There, its docstring is its full help.
COMMANDS = {
    "plan": ("plan", "Show the tables that a refresh would build, and why."),
    "inspect": ("inspection", "Show how a corpus will be read."),
    "ngrams": ("ngrams", "Write a text corpus as n-gram counts."),
    "tables": ("lookups", "List the current release's tables and their folders."),
    "neighbours": ("lookups", "Show the words nearest to a word."),
    "collocates": ("lookups", "Show the contexts most strongly tied to a word."),
    "concordance": ("concordance", "Show the lines that have a word, a phrase or a pair."),
    "sketch": ("sketch", "Show a word's collocates by relation, with examples."),
    "compare": ("lookups", "Show the contexts that two words share, and the others."),
    "senses": ("senses", "Show a word's senses, with their words and contexts."),
    "frequency": ("subcorpora", "Show how often words occur in each category or period."),
    "history": ("subcorpora", "Show a word's neighbours in each period or category."),
    "shifts": ("subcorpora", "Show the words whose neighbours differ most between two of those."),
    "expand": ("expand", "Expand a search query by synonyms and by its topic."),
    "why": ("curation", "Say whether two terms ship as synonyms, and why."),
    "review": ("curation", "Store a curator's yes and no answers, or list them."),
    "choose": ("choosing", "Rank candidates for a gap in a sentence."),
    "suggest": ("writing", "Suggest substitutes for a word in its sentence."),
    "check": ("writing", "Find words where a near-synonym fits better."),
    "lsp": ("lsp", "Serve `check` and `suggest` to an editor."),
    "clusters": ("grouping", "Show the cluster of a word or document, or all clusters."),
    "keywords": ("grouping", "Show the terms of the corpus, a category or a document."),
    "estimate": ("estimation", "Show a pair's probability, whether or not it was seen."),
    "disambiguate": ("estimation", "Choose among alternatives, or abstain."),
    "evaluate": ("evaluation", "Measure a release against judgments or text."),
    "sweep": ("sweep", "Compare contexts, associations and similarities."),
    "releases": ("releases", "List the releases that are kept."),
    "diff": ("diff", "Show what differs between two releases."),
    "publish": ("releases", "Make a release current although the gate refused it."),
    "rollback": ("releases", "Withdraw the current release for an earlier one."),
    "pull": ("releases", "Copy the current release, for look-ups on this machine."),
    "outcome": ("upkeep", "Print how a job ended, and exit as it did."),
    "verify": ("upkeep", "Name the store's damaged or missing files."),
    "prune": ("upkeep", "Free space in the store, even on a full disk."),
    "export": ("export", "Write a release as search synonyms, a thesaurus or rows."),
    "report": ("report", "Write a release as one HTML page to explore."),
}

# The commands that build tables. They share their options, and jobs.py makes them. A stage whose name is
# a look-up's has no job, and runs only in a refresh.
JOBS = {
    "refresh": "Bring all tables up to date and publish a release.",
    **{name: f"{stage.summary}; publish nothing." for name, stage in STAGES.items() if name not in COMMANDS},
}


class LazyGroup(click.Group):
    """Lists the commands above without importing them, so that `nearsyn --help` loads neither NumPy nor Spark."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*JOBS, *COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in JOBS:
            return importlib.import_module(f"{__package__}.jobs").make_job(cmd_name, JOBS[cmd_name])
        if cmd_name in COMMANDS:
            module_name, _ = COMMANDS[cmd_name]
            return getattr(importlib.import_module(f"{__package__}.{module_name}"), cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Jobs"):
            formatter.write_dl(list(JOBS.items()))
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            raise UsageError(f"there is no command {args[0]!r}{nearest_hint(args[0], names)}")
        return super().resolve_command(ctx, args)
