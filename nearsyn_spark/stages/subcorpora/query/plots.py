"""Pictures of words across subcorpora. It needs matplotlib, which is optional."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.subcorpora.query.history import Frequency, Usage
from nearsyn_spark.stages.subcorpora.query.shifts import Shift

WIDTH_INCHES = 9
HEIGHT_INCHES = 4.5
ROWS_PER_INCH = 4.5
MARGIN_INCHES = 1.5
DOTS_PER_INCH = 120
MOST_ROWS = 1000  # A taller picture is of no use, and takes minutes to draw.
MOST_NAMED_COLUMNS = 30
NEIGHBOURS_A_COLUMN = 3  # Each subcorpus's nearest few get a row.
BAR_GROUP_HEIGHT = 0.8


def _new_picture(rows: int = 0) -> tuple[Figure, Axes]:
    """Make a picture with room for so many labelled rows, or else of the usual shape."""
    if rows > MOST_ROWS:
        raise UsageError(f"the plot would have {rows:,} rows, and the limit is {MOST_ROWS:,}: ask for fewer")
    height = MARGIN_INCHES + rows / ROWS_PER_INCH if rows else HEIGHT_INCHES
    figure = Figure((WIDTH_INCHES, height), dpi=DOTS_PER_INCH, layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plot_frequencies(frequencies: Sequence[Frequency], path: str) -> None:
    """Draw a line for each word over the periods, or else its bars in each category."""
    words = list(dict.fromkeys(row.word for row in frequencies))
    dated = [row for row in frequencies if row.year is not None]
    if dated:
        figure, axes = _new_picture()
        series = [[row for row in dated if row.word == word] for word in words]
        marks: list = [
            axes.plot(*np.array([(row.year, row.per_million) for row in rows]).T, marker=".")[0] for rows in series
        ]
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlabel="first year of the period", ylabel="per million tokens", ylim=(0, None))
    else:
        names = list(dict.fromkeys(row.subcorpus for row in frequencies))
        figure, axes = _new_picture(rows=len(frequencies))
        height = BAR_GROUP_HEIGHT / len(words)
        marks = []
        for number, word in enumerate(words):
            rates = [row.per_million for row in frequencies if row.word == word]
            marks.append(axes.barh(np.arange(len(names)) + (number - (len(words) - 1) / 2) * height, rates, height))
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.set(xlabel="per million tokens", ylim=(len(names) - 0.5, -0.5))
    for label in axes.legend(marks, words, frameon=False).get_texts():
        label.set_parse_math(False)
    figure.savefig(path)


def plot_history(word: str, usages: Sequence[Usage], path: str) -> None:
    """Draw the rank of each of a word's nearest neighbours in each subcorpus, in the order in which they appear."""
    columns = [usage for usage in usages if usage.neighbours]
    if not columns:
        raise UsageError(f"{word!r} has neighbours in no subcorpus, so there is nothing to draw")
    shown = list(dict.fromkeys(other for usage in columns for other in usage.neighbours[:NEIGHBOURS_A_COLUMN]))
    ranks = np.full((len(shown), len(columns)), np.nan)
    for column, usage in enumerate(columns):
        for rank, other in enumerate(usage.neighbours, 1):
            if other in shown:
                ranks[shown.index(other), column] = rank
    figure, axes = _new_picture(rows=len(shown))
    deepest = max(len(usage.neighbours) for usage in columns)
    image = axes.imshow(ranks, "Blues_r", aspect="auto", vmin=1, vmax=1.25 * deepest)  # The last rank is not white.
    scale = figure.colorbar(image, label="rank among the neighbours", shrink=0.6)
    scale.ax.set_ylim(deepest + 0.5, 1)
    step = math.ceil(len(columns) / MOST_NAMED_COLUMNS)
    names = [usage.subcorpus for usage in columns[::step]]
    axes.set_xticks(range(0, len(columns), step), names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(shown)), shown, parse_math=False)
    axes.set_title(word, parse_math=False)
    figure.savefig(path)


def plot_shifts(shifts: Sequence[Shift], title: str, path: str) -> None:
    """Draw a bar for each word, with the neighbours that it has left and those that it has joined."""
    figure, axes = _new_picture(rows=len(shifts))
    axes.barh(range(len(shifts)), [row.shift for row in shifts], color="lightsteelblue")
    for place, row in enumerate(shifts):
        before = ", ".join(row.neighbours[:NEIGHBOURS_A_COLUMN])
        after = ", ".join(row.other_neighbours[:NEIGHBOURS_A_COLUMN])
        axes.text(0, place, f" {before}  →  {after}", va="center", fontsize="small", parse_math=False)
    axes.set_yticks(range(len(shifts)), [row.word for row in shifts], parse_math=False)
    axes.set(xlabel="shift", ylim=(len(shifts) - 0.5, -0.5))
    axes.set_title(title, parse_math=False)
    figure.savefig(path)
