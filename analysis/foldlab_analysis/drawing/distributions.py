"""Drawing the histograms that studies keep."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab.histograms import edges
from foldlab.measures import Estimate
from foldlab_analysis.drawing.plots import GREY, INK, LINES, Plot, legend_below
from foldlab_analysis.output.rounding import brief
from foldlab_analysis.views.words import baseline_of

SHOWN_MASS = 0.9995


def scores_plot(
    name: str,
    title: str,
    caption: str,
    finding: Finding,
    methods: Mapping[str, str],
    quantity: str,
    truth: Estimate | None = None,
) -> Plot:
    """The methods' histograms under `scores`, on one axis with the truth."""

    def draw(figure: Figure) -> None:
        axes, scores = figure.subplots(), finding.figure_data["scores"]
        for style, (method, label) in zip(cycle(LINES), methods.items()):
            mean = finding.get(method, "mean")
            entry = f"{label}: mean {brief(mean)}" if mean else label
            draw_histogram(axes, scores[method], style["color"], entry, linestyle=style["linestyle"])
        low, high = bulk(*scores.values())
        if truth:
            axes.axvline(truth.value, color=INK, linewidth=1.2, label=f"true {quantity}: {brief(truth)}")
            low, high = min(low, truth.value), max(high, truth.value)
        if baseline := baseline_of(finding):
            axes.axvline(
                baseline.value, color=GREY, linestyle=":", label=f"always the largest class: {brief(baseline)}"
            )
            margin = (high - low) / 30
            low, high = min(low, baseline.value - margin), max(high, baseline.value + margin)
        axes.set(xlabel=f"Reported {quantity}", ylabel="Share of datasets (%)", xlim=(low, high))
        legend_below(figure, axes)

    return Plot(name, title, caption, (6.8, 4.0), draw)


def draw_histogram(axes: Axes, counted: Mapping[str, Any], color: str, label: str = "", **outline: Any) -> None:
    """The share of replicates in each bin, in per cent."""
    shares = 100 * np.array(counted["counts"]) / counted.get("total", sum(counted["counts"]))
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
