"""Dot charts: a line for each method, with a marker for each series."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from foldlab.measures import Estimate
from foldlab_analysis.drawing.plots import LINES, PALE


def draw_dots(axes: Axes, labels: Sequence[str], series: Mapping[str, Sequence[Estimate | None]]) -> None:
    """Bars reach two Monte Carlo errors each way."""
    offsets = 0.6 * (np.arange(len(series)) + 0.5) / len(series) - 0.3
    for style, offset, (name, estimates) in zip(LINES, offsets, series.items(), strict=False):
        if known := [(place + offset, *estimate) for place, estimate in enumerate(estimates) if estimate]:
            places, values, errors, _ = np.array(known).T
            axes.hlines(places, values - 2 * errors, values + 2 * errors, color=style["color"], linewidth=1.2)
            axes.plot(values, places, style["marker"], color=style["color"], markersize=5.5, label=name)
    for place in range(1, len(labels)):
        axes.axhline(place - 0.5, color=PALE, linewidth=0.6, zorder=0)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(left=False)
