"""Drawing the histograms that studies keep."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldlab.histograms import edges

SHOWN_MASS = 0.9995


def draw_histogram(axes: Axes, counted: Mapping[str, Any], color: str, label: str = "", **outline: Any) -> None:
    """The share of replicates in each bin, in per cent."""
    shares = 100 * np.array(counted["counts"]) / sum(counted["counts"])
    axes.stairs(shares, edges(counted), fill=True, color=color, alpha=0.25)
    axes.stairs(shares, edges(counted), color=color, linewidth=1.3, label=label or None, **outline)


def bulk(*histograms: Mapping[str, Any]) -> tuple[float, float]:
    """A range that holds nearly all of each, so that a few far replicates do not squeeze the picture."""
    lows, highs = [], []
    for counted in histograms:
        below = np.cumsum(counted["counts"]) / sum(counted["counts"])
        lows.append(edges(counted)[np.searchsorted(below, 1 - SHOWN_MASS)] - 2 * counted["width"])
        highs.append(edges(counted)[np.searchsorted(below, SHOWN_MASS) + 1] + 2 * counted["width"])
    return min(lows), max(highs)
