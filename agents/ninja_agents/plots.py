"""Plots, drawn without pyplot, so that they need no display and leave no global state."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from matplotlib import rc_context, rcdefaults, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from ninja_agents.measure import RATE, Measure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_LINE_STYLES = ("-", "--", ":", "-.")
_MARKERS = "os^Dv<>"
_HATCHES = ("", "///", "...", "xxx")
_INK = "#222222"
_WIDTH_INCHES, _HEIGHT_INCHES = 6.5, 2.6  # The text of a page is about as wide.
_MOST_INCHES = 20
_PANEL_INCHES, _MOST_PANELS_ACROSS = 1.8, 3
_BAR_INCHES = 0.16
_LEGEND_ROW_INCHES = 0.19
_DOTS_PER_INCH = 190
_LOGARITHMIC_RATIO = 100
_MOST_TICKS = 12
_MOST_LETTERS_ACROSS = 60
_LONGEST_LABEL = 32
_MOST_MARKERS = 30
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A name with dollar signs is not a formula.
    "font.size": 9,
    "pdf.fonttype": 42,  # Many publishers refuse the default, Type 3.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


class DataPoint(NamedTuple):
    """A value at some ``x``, and its interval if it has one."""

    x: float
    y: float
    interval: tuple[float, float] | None = None


Curves: TypeAlias = Mapping[str, Sequence[DataPoint | tuple[float, float]]]
"""The points of each curve, by the curve's name."""


def learning_curves(panels: Mapping[str, Curves], measure: Measure) -> Axes:
    """Plot the measure in validation against the steps. Several panels have their titles."""
    columns = 2 if len(panels) == 4 else min(len(panels), _MOST_PANELS_ACROSS)
    rows = -(-len(panels) // columns)
    inches = _HEIGHT_INCHES if rows == 1 else _PANEL_INCHES * rows + 0.6
    with _our_style():
        figure, handles = Figure((_WIDTH_INCHES, inches), layout="constrained"), dict[str, Any]()
        axes: Any = None
        for place, (title, curves) in enumerate(panels.items()):
            axes = figure.add_subplot(rows, columns, place + 1, sharex=axes, sharey=axes)
            handles |= _draw_curves(axes, curves)
            _finish(axes, handles if len(panels) == 1 else {}, measure)
            axes.set_title(_label(title) if len(panels) > 1 else "", fontsize="medium")
            axes.tick_params(labelleft=place % columns == 0)
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        for each in figure.axes[-columns:]:
            each.set_xlabel("Training steps")
        for each in figure.axes[::columns]:
            each.set_ylabel(f"Validation {measure.label}")
        if len(panels) > 1:
            _legend(figure, handles, loc="outside lower center", ncols=_MOST_PANELS_ACROSS)
        return figure.axes[0]


def curves_of(curves: Curves, measure: Measure, label: str, ticks: Sequence[float] = ()) -> Axes:
    """Plot a measure against some number, with a band for its intervals."""
    with drawing(_WIDTH_INCHES, _HEIGHT_INCHES) as axes:
        _finish(axes, _draw_curves(axes, curves), measure)
        axes.set(xlabel=_label(label, 2 * _LONGEST_LABEL), ylabel=measure.label.capitalize())
        if ticks:
            if min(ticks) > 0 and max(ticks) >= _LOGARITHMIC_RATIO * min(ticks):
                axes.set_xscale("log")
                axes.minorticks_off()
            if len(ticks) <= _MOST_TICKS:
                axes.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
        return axes


def bars_of(curves: Curves, measure: Measure, label: str, categories: Sequence[str]) -> Axes:
    """Plot a group of bars for each category. A point's ``x`` is the index of its category."""
    labels = [_label(category) for category in categories]
    is_crowded = len(labels) * max(map(len, labels)) > _MOST_LETTERS_ACROSS
    inches = min(max(_WIDTH_INCHES, _BAR_INCHES * len(labels) * (len(curves) + 1)), _MOST_INCHES)
    with drawing(inches, _HEIGHT_INCHES + 0.6 * is_crowded) as axes:
        width, handles = 0.8 / len(curves), {}
        for index, (name, points) in enumerate(curves.items()):
            shift = (index - (len(curves) - 1) / 2) * width
            for x, rate, interval in (DataPoint(*point) for point in points):
                handles[name] = axes.bar(
                    x + shift,
                    rate,
                    width,
                    color=COLOURS[index % len(COLOURS)],
                    edgecolor="white",
                    hatch=_HATCHES[index // len(COLOURS) % len(_HATCHES)],
                )
                # The dot tells a rate of 0 from a missing one.
                axes.plot(x + shift, rate, color=_INK, marker="o", markersize=2)
                if interval is not None:
                    axes.plot([x + shift] * 2, interval, color=_INK, linewidth=1)
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(labels)), labels, **(slant if is_crowded else {}))
        axes.set(
            xlabel=_label(label), ylabel=measure.label.capitalize(), xlim=(-0.6, len(labels) - 0.4)
        )
        _finish(axes, handles, measure)
        axes.grid(visible=False, axis="x")
        return axes


def performance_profiles(curves: Curves) -> Axes:
    """Plot the share of each method's scores that are above each win rate, as steps."""
    with drawing(_WIDTH_INCHES, _HEIGHT_INCHES) as axes:
        _finish(axes, _draw_curves(axes, curves, as_steps=True), RATE)
        axes.set(xlabel="Win rate", ylabel="Share of scores above it", xlim=(0, 1.01))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        return axes


def dots_of(
    rates: Mapping[str, tuple[float, tuple[float, float] | None]],
    measure: Measure,
    what: str,
    names: Sequence[str] = (),
) -> Axes:
    """Plot a dot and an interval for each name. Its place among ``names`` gives its colour."""
    with drawing(_WIDTH_INCHES, 0.6 + 0.24 * len(rates)) as axes:
        for row, (name, (rate, interval)) in enumerate(rates.items()):
            colour = COLOURS[(names.index(name) if names else row) % len(COLOURS)]
            if interval is not None:
                axes.plot(interval, (row, row), color=colour, marker="|", markersize=8)
            axes.plot(rate, row, color=colour, marker="o", markersize=4)
        labels = [_label(name) + " (no interval)" * (not ci) for name, (_, ci) in rates.items()]
        axes.set_yticks(range(len(rates)), labels)
        axes.set_ylim(len(rates) - 0.5, -0.5)
        axes.set_xlabel(f"{what}, with its 95% interval")
        if measure.is_rate:
            axes.set_xlim(-0.02, 1.02)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
        return axes


@contextmanager
def drawing(width_inches: float, height_inches: float) -> Iterator[Axes]:
    """Yield new axes in the project's style."""
    with _our_style():
        yield Figure((width_inches, height_inches), layout="constrained").add_subplot()


@contextmanager
def _our_style() -> Iterator[None]:
    """Ignore the user's matplotlib settings."""
    with rc_context(), warnings.catch_warnings():
        rcdefaults()
        rcParams.update(_STYLE)
        # Letters that the font lacks are drawn as boxes. That is not worth a warning.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _draw_curves(axes: Axes, curves: Curves, as_steps: bool = False) -> dict[str, Any]:
    """Draw the curves. An empty one still uses up a colour, so colours match between plots."""
    handles = {}
    for index, (name, points) in enumerate(curves.items()):
        if not points:
            continue
        xs, rates, intervals = zip(*(DataPoint(*point) for point in points), strict=True)
        colour = COLOURS[index % len(COLOURS)]
        (handles[name],) = axes.plot(
            xs,
            rates,
            color=colour,
            linestyle=_LINE_STYLES[index // len(COLOURS) % len(_LINE_STYLES)],
            drawstyle="steps-post" if as_steps else "default",
            # Markers tell the curves apart in black and white.
            marker="" if as_steps or len(xs) > _MOST_MARKERS else _MARKERS[index % len(_MARKERS)],
            markersize=3.5,
            clip_on=False,  # A marker at 0% or 100% reaches past the axes.
        )
        if any(intervals):
            # The band has a gap where there is no interval, since to narrow would claim certainty.
            lows, highs = zip(*(each or (math.nan, math.nan) for each in intervals), strict=True)
            step: Any = "post" if as_steps else None
            axes.fill_between(xs, lows, highs, step=step, color=colour, alpha=0.16, linewidth=0)
            for at, interval in enumerate(intervals):
                if interval and sum(map(bool, intervals[max(at - 1, 0) : at + 2])) == 1:
                    axes.vlines(xs[at], *interval, color=colour, alpha=0.4)  # A band needs two.
    return handles


def _legend(owner: Axes | Figure, handles: Mapping[str, Any], **place: Any) -> None:
    legend = owner.legend(list(handles.values()), ["x"] * len(handles), **place)
    # The labels are set afterwards, since a legend drops those that start with an underscore.
    for text, name in zip(legend.get_texts(), handles, strict=True):
        text.set_text(_label(name))


def _finish(axes: Axes, handles: Mapping[str, Any], measure: Measure) -> None:
    """Add the legend, and the scale of rates."""
    if handles:
        _legend(axes, handles, loc="upper left", bbox_to_anchor=(1, 1))
        figure = _figure_of(axes)
        figure.set_figheight(max(figure.get_figheight(), 0.8 + _LEGEND_ROW_INCHES * len(handles)))
    if measure.is_rate:
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()


def _label(name: str, longest: int = _LONGEST_LABEL) -> str:
    """Shorten a long name to its end, which is where the paths of runs differ."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= longest else f"…{name[1 - longest :]}"


def png_of(axes: Axes, dots_per_inch: int = _DOTS_PER_INCH) -> bytes:
    """Return the figure that holds these axes as a PNG."""
    return _saved(axes, format="png", dpi=dots_per_inch)


def pdf_of(axes: Axes) -> bytes:
    """Return it as a PDF. That holds no date, so the same results give the same file."""
    return _saved(axes, format="pdf", metadata={"CreationDate": None})


def _saved(axes: Axes, **options: Any) -> bytes:
    figure, file = _figure_of(axes), io.BytesIO()
    with _our_style():
        figure.savefig(file, **options)
        figure.set_layout_engine(None)  # Another format keeps this layout, which halves its cost.
    return file.getvalue()


def _figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure
