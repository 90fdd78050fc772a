"""A `ValueMap` as a picture."""

from __future__ import annotations

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from ninja_agents.plots import drawing, png_of
from ninja_agents.solver.value_map import ARROWS, ValueMap, percent
from ninja_env.engine import FloorTile, Point, WallTile

_CELL_INCHES = 0.62
_WALL_COLOUR = "#2c304a"
_TAKEN_COLOUR = "#d8dee4"
_DARKEST_FOR_BLACK_TEXT = 0.55


def value_map_png(chart: ValueMap) -> bytes:
    """Each cell coloured by its value, with its sign, its figure and its arrow."""
    width, height = len(chart.rows[0]), len(chart.rows)
    values = np.full((height, width), np.nan)
    for (x, y), value in chart.values.items():
        values[y, x] = value
    size = (max(4.6, _CELL_INCHES * width + 1.4), max(2.2, _CELL_INCHES * height + 0.4))
    with drawing(*size) as axes:
        colours = colormaps["viridis"].with_extremes(bad=_WALL_COLOUR)
        image = axes.imshow(values, colours, vmin=0, vmax=1)
        for y, row in enumerate(chart.rows):
            for x, sign in enumerate(row):
                point = Point(x, y)
                if point in chart.values:
                    ink = "black" if values[y, x] > _DARKEST_FOR_BLACK_TEXT else "white"
                    arrow = ARROWS[chart.actions[point]] if point in chart.actions else ""
                    top = f"{sign.replace(FloorTile.sign, '')} {arrow}".strip()
                    axes.text(x, y - 0.14, top, color=ink, size=14, ha="center", va="center")
                    figure = percent(values[y, x])
                    axes.text(x, y + 0.28, figure, color=ink, size=9, ha="center", va="center")
                elif sign != WallTile.sign:
                    axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, color=_TAKEN_COLOUR, lw=0))
                    axes.text(x, y, sign, size=14, ha="center", va="center")
        axes.set_title("The best chance of winning, and the best move", size=10)
        axes.set_axis_off()
        axes.figure.colorbar(image, format=PercentFormatter(1), shrink=0.8)
        return png_of(axes)
