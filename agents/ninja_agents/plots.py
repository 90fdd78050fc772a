"""Plots, drawn without pyplot, so that they need no display and leave no global state."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from matplotlib import rc_context, rcdefaults, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter, ScalarFormatter

Curves: TypeAlias = Mapping[str, Sequence[tuple[float, float]]]
"""The points (x, win rate) of each curve, by the curve's name."""

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_LINE_STYLES = ("-", "--", ":", "-.")
_WIDTH_INCHES = 9.0
_DOTS_PER_INCH = 140
_LONGEST_LABEL = 32
_MOST_MARKERS = 30
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A name with dollar signs is not a formula.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


def learning_curve_png(curves: Curves, *, of_scores: bool = False) -> bytes:
    """Plot each run's validation win rate, or else each of one run's scores, against the steps."""
    with drawing(_WIDTH_INCHES, 3.6) as axes:
        _draw_curves(axes, curves)
        axes.set(xlabel="Training steps", ylabel="Validation win rate")
        if of_scores:
            axes.set_ylabel("Mean validation score")
            axes.yaxis.set_major_formatter(ScalarFormatter())
            axes.autoscale(axis="y")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        return png_of(axes)


def path_length_png(curves: Curves) -> bytes:
    """Plot each agent's win rate against the length of the shortest path."""
    with drawing(_WIDTH_INCHES, 3.6) as axes:
        _draw_curves(axes, curves)
        axes.set(xlabel="Shortest path to the exit, in steps", ylabel="Win rate")
        return png_of(axes)


def win_rates_png(rates: Sequence[tuple[str, float, tuple[float, float]]]) -> bytes:
    """Plot a dot and an interval for each (name, win rate, interval), from top to bottom."""
    with drawing(_WIDTH_INCHES, 0.8 + 0.36 * len(rates)) as axes:
        for row, (_, rate, interval) in enumerate(rates):
            colour = COLOURS[row % len(COLOURS)]
            axes.plot(interval, (row, row), color=colour, linewidth=2, marker="|", markersize=11)
            axes.plot(rate, row, color=colour, marker="o")
        axes.set_yticks(range(len(rates)), [_label(name) for name, _, _ in rates])
        axes.set(xlim=(-0.02, 1.02), ylim=(len(rates) - 0.5, -0.5))
        axes.set_xlabel("Win rate, with its 95% interval")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
        return png_of(axes)


@contextmanager
def drawing(width_inches: float, height_inches: float) -> Iterator[Axes]:
    """Yield new axes in the project's style, ignoring the user's matplotlib settings."""
    with rc_context(), warnings.catch_warnings():
        rcdefaults()
        rcParams.update(_STYLE)
        # Letters that the font lacks are drawn as boxes. That is not worth a warning.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure((width_inches, height_inches), layout="constrained").add_subplot()


def _draw_curves(axes: Axes, curves: Curves) -> None:
    """Draw the curves. An empty one still uses up a colour, so colours match between plots."""
    lines: list[Line2D] = []
    labels = []
    for index, (name, points) in enumerate(curves.items()):
        if points:
            lines += axes.plot(
                *zip(*points, strict=True),
                color=COLOURS[index % len(COLOURS)],
                linestyle=_LINE_STYLES[index // len(COLOURS) % len(_LINE_STYLES)],
                marker="o" if len(points) <= _MOST_MARKERS else "",
                markersize=4,
            )
            labels.append(_label(name))
    if lines:
        legend = axes.legend(lines, ["x"] * len(lines), loc="upper left", bbox_to_anchor=(1, 1))
        # The labels are set afterwards, since a legend drops those that start with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
    axes.set_ylim(-0.02, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()


def _label(name: str) -> str:
    """Shorten a long name to its end, which is where the paths of runs differ."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= _LONGEST_LABEL else f"…{name[1 - _LONGEST_LABEL :]}"


def png_of(axes: Axes) -> bytes:
    """Return the figure that holds these axes as a PNG."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH)
    return picture.getvalue()
