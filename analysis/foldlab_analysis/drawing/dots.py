"""Dot charts: a line for each method, with a marker for each series."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab_analysis.drawing.plots import BARS, LEVEL, LINES, PALE, Plot
from foldlab_analysis.output.rounding import brief
from foldlab_analysis.views.layout import View


def charts_plot(name: str, title: str, view: View, finding: Finding) -> Plot:
    """One setting's values of a view's charts, side by side."""
    labels = list(dict.fromkeys(label for chart in view.charts for label in chart.lines))

    def draw(figure: Figure) -> None:
        row = figure.subplots(1, len(view.charts), sharey=True, sharex=view.one_scale, squeeze=False)[0]
        for axes, chart in zip(row, view.charts, strict=True):
            estimates = [finding.get(*chart.lines[label]) if label in chart.lines else None for label in labels]
            draw_dots(axes, [textwrap.fill(label, 20) for label in labels], {"": estimates})
            for place, estimate in enumerate(estimates):
                if estimate:
                    text = brief(estimate).replace("-", "−")
                    axes.annotate(text, (estimate.value, place), (0, 8), textcoords="offset points", ha="center")
            if chart.level:
                level_name, level = chart.level(finding)
                axes.axvline(level, zorder=1, **LEVEL)
                axes.set_title(f"dotted: {level_name}", fontsize="small")
            else:  # without zero in view, a trifling difference would fill the axis
                axes.update_datalim([(0, 0)], updatey=False)
            axes.set_xlabel(textwrap.fill(chart.label, 28))
            axes.margins(x=0.2)
            axes.locator_params(axis="x", nbins=4)

    bars = BARS if finding.most_replicates() else "The values are exact."
    return Plot(name, title, bars, (max(6.4, 2 + 2.6 * len(view.charts)), 1.6 + 0.6 * len(labels)), draw)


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
