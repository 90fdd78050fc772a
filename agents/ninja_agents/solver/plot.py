"""Drawing the solver's values over a map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from ninja_agents.plots import drawing, png_of
from ninja_env.engine import FloorTile, Point, WallTile

_CELL_INCHES = 0.62
_DOTS_PER_INCH = 140
_WALL_COLOUR = "#2c304a"
_TAKEN_COLOUR = "#d8dee4"
_DARKEST_FOR_BLACK_TEXT = 0.55


def value_map_png(
    rows: Sequence[str],
    values: Mapping[Point, float],
    labels: Mapping[Point, str],
    arrows: Mapping[Point, str],
) -> bytes:
    """Colour each cell by its value, and write its sign, its arrow and its label on it."""
    width, height = len(rows[0]), len(rows)
    grid = np.full((height, width), np.nan)
    for (x, y), value in values.items():
        grid[y, x] = value
    size = (max(4.6, _CELL_INCHES * width + 1.4), max(2.2, _CELL_INCHES * height + 0.4))
    with drawing(*size) as axes:
        colours = colormaps["viridis"].with_extremes(bad=_WALL_COLOUR)
        image = axes.imshow(grid, colours, vmin=0, vmax=1)
        for y, row in enumerate(rows):
            for x, sign in enumerate(row):
                point = Point(x, y)
                if point in values:
                    ink = "black" if values[point] > _DARKEST_FOR_BLACK_TEXT else "white"
                    top = f"{sign.replace(FloorTile.sign, '')} {arrows.get(point, '')}".strip()
                    axes.text(x, y - 0.14, top, color=ink, size=14, ha="center", va="center")
                    label = labels[point]
                    axes.text(x, y + 0.28, label, color=ink, size=9, ha="center", va="center")
                elif sign != WallTile.sign:
                    axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, color=_TAKEN_COLOUR, lw=0))
                    axes.text(x, y, sign, size=14, ha="center", va="center")
        axes.set_title("The best chance of winning, and the best move", size=10)
        axes.set_axis_off()
        axes.figure.colorbar(image, format=PercentFormatter(1), shrink=0.8)
        return png_of(axes, _DOTS_PER_INCH)
