"""Drawing values over a map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from ninja_agents.plots import drawing, png_of
from ninja_env.engine import Point, WallTile

if TYPE_CHECKING:
    from ninja_agents.solver.map_of_values import ValueMap

_CELL_INCHES = 0.62
_DOTS_PER_INCH = 140
_WALL_COLOUR = "#2c304a"
_TAKEN_COLOUR = "#d8dee4"
_DARKEST_FOR_BLACK_TEXT = 0.55


def value_map_png(chart: ValueMap) -> bytes:
    """Colour each cell by its value, and write its sign, its arrow and its label on it."""
    rows, values, labels = chart.rows, chart.values, chart.labels()
    width, height = len(rows[0]), len(rows)
    grid = np.full((height, width), np.nan)
    for (x, y), value in values.items():
        grid[y, x] = value
    size = (max(4.6, _CELL_INCHES * width + 1.4), max(2.2, _CELL_INCHES * height + 0.4))
    with drawing(*size) as axes:
        colours = colormaps["viridis"].with_extremes(bad=_WALL_COLOUR)
        low, high = min([0, *values.values()]), max([0, *values.values()])
        scale = Normalize(low, 1 if chart.is_optimum or low == high else high)
        image = axes.imshow(grid, colours, scale)
        for y, row in enumerate(rows):
            for x, sign in enumerate(row):
                if sign == WallTile.sign:
                    continue
                point = Point(x, y)
                is_dark = point in values and scale(values[point]) <= _DARKEST_FOR_BLACK_TEXT
                style: dict[str, Any] = {"color": "white" if is_dark else "black"}
                style |= {"ha": "center", "va": "center"}
                top = f"{sign.replace(chart.floor, '')} {chart.arrow(point)}".strip()
                axes.text(x, y - 0.14 * (point in values), top, size=14, **style)
                if point in values:
                    axes.text(x, y + 0.28, labels[point], size=9, **style)
                else:
                    axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, color=_TAKEN_COLOUR, lw=0))
        axes.set_axis_off()
        if chart.is_optimum:
            axes.set_title("The best chance of winning, and the best move", size=10)
        if values:
            percent = PercentFormatter(1) if chart.is_optimum else None
            axes.figure.colorbar(image, format=percent, shrink=0.8)
        return png_of(axes, _DOTS_PER_INCH)
