"""A single replicate: its rows, its folds, and where its estimates fall among all the others."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldlab import Result, Simulation
from foldlab.arrays import Floats, Values
from foldlab.measures import Estimate
from foldlab.validation.selection import TIE
from foldlab_analysis.drawing.diagrams import ASIDE, SCORED, TRAINED, draw_rounds, rounds_of
from foldlab_analysis.drawing.plots import BLUE, GREY, INK, LINES, ORANGE, Plot, legend_below
from foldlab_analysis.output.rounding import rounded, significant
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import Glimpse
from foldlab_analysis.views.registry import view_of
from foldlab_analysis.views.sentences import capital

STEPS = 1000  # between the smallest and the largest quantile
MOST_POINTS = 500
CAPTION = (
    "A dot is this dataset's value. The thick bar holds half of all datasets, and the thin one 95% of them. "
    f"In a diagram of folds, a dark row {SCORED}, a pale one {TRAINED}, and a hatched one {ASIDE}."
)


def quantiles_of(glimpse: Glimpse, values: Values) -> dict[str, Floats]:
    """All that a later dataset needs of the others."""
    names = [name for name in values if name in glimpse.estimates or name == glimpse.truth]
    shares = np.linspace(0, 1, STEPS + 1)
    return {name: np.quantile(values[name], shares, method="inverted_cdf") for name in names}


@dataclass(frozen=True)
class OneDataset:
    index: int
    replicates: int
    glimpse: Glimpse
    data: Mapping[str, Any]
    scores: Mapping[str, float]
    quantiles: Mapping[str, Floats]

    @classmethod
    def of(cls, result: Result, index: int, quantiles: Mapping[str, Floats]) -> Self:
        ((setting, finding),) = result.findings.items()
        glimpse = view_of(result).glimpse
        if not (glimpse and isinstance(setting, Simulation)):
            raise ValueError(f"{setting.name} draws no datasets")
        data, scores = setting.redraw(result.seed, *divmod(index, setting.block_size()))
        return cls(index, finding.replicates, glimpse(setting), data, scores, quantiles)

    def plot(self) -> Plot:
        return Plot("dataset", f"Dataset {self.index + 1:,} of {self.replicates:,}", CAPTION, (10, 4), self._draw)

    def table(self) -> Table:
        rows = [
            [label, significant(self.scores[name]), self._share_below(name)] for name, label in self._labels().items()
        ]
        if isinstance(self.glimpse.truth, float):
            rows.append(["truth, in every dataset", significant(self.glimpse.truth), ""])
        return Table(capital(self.glimpse.quantity), ["", "This dataset", "Share of datasets with a lower value"], rows)

    def _share_below(self, name: str) -> str:
        others = self.quantiles[name]
        share = float(np.mean(others < self.scores[name] - TIE))
        if not share:
            return "all are equal" if np.ptp(others) < TIE else "none"
        error = max(math.sqrt(share * (1 - share) / self.replicates), 1 / STEPS)
        return rounded(Estimate(share, error, self.replicates))

    def _labels(self) -> dict[str, str]:
        labels = dict(self.glimpse.estimates)
        if isinstance(self.glimpse.truth, str):
            labels.setdefault(self.glimpse.truth, "truth")
        return {name: label for name, label in labels.items() if name in self.quantiles}

    def _draw(self, figure: Figure) -> None:
        splits = {title: self.data[name] for name, title in self.glimpse.splits.items() if name in self.data}
        left = ["rows"] if "y" in self.data else []
        mosaic = [[*left, title, "among"] for title in splits] or [["among"]]
        panels = figure.subplot_mosaic(mosaic)  # type: ignore[arg-type]
        if "rows" in panels:
            _draw_rows(panels["rows"], self.data.get("x"), self.data["y"])
        for title, labels in splits.items():
            has_partitions = labels.ndim == 2 and labels.max() > 0  # otherwise each row of labels is one round
            draw_rounds(panels[title], rounds_of(labels[0] if has_partitions else labels, "round"), capital(title))
        self._draw_among(panels["among"])
        legend_below(figure, *panels.values())

    def _draw_among(self, axes: Axes) -> None:
        labels = self._labels()
        for place, name in enumerate(labels):
            low, lower, upper, high = np.quantile(self.quantiles[name], [0.025, 0.25, 0.75, 0.975])
            axes.plot([low, high], [place, place], color=GREY, linewidth=1)
            axes.plot([lower, upper], [place, place], color=GREY, linewidth=6, solid_capstyle="butt")
        axes.plot(
            [self.scores[name] for name in labels],
            range(len(labels)),
            "o",
            color=INK,
            markerfacecolor="white",
            markersize=8,
            label="this dataset",
        )
        truth = self.glimpse.truth
        if truth is not None:
            axes.axvline(
                self.scores[truth] if isinstance(truth, str) else truth, color=ORANGE, zorder=1, label="its truth"
            )
        axes.set_yticks(range(len(labels)), labels.values())
        axes.set(title="Among all datasets", xlabel=capital(self.glimpse.quantity), ylim=(len(labels) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=4)


def _draw_rows(axes: Axes, x: Floats | None, y: Floats) -> None:
    """Classes by the first two features that vary; a number against the first, or against time."""
    count, step = len(y), math.ceil(len(y) / MOST_POINTS)
    y = y[::step]
    columns: dict[str, Any]
    if x is None:
        columns = {"Time step": np.arange(1, count + 1, step)}
    else:
        varying = np.flatnonzero(np.ptp(x, axis=0))[:2]
        columns = {f"Feature {feature + 1}": x[::step, feature] for feature in varying}
    if y.dtype.kind == "f":
        across = next(iter(columns))
        axes.plot(columns[across], y, "o", color=BLUE)
        axes.set(xlabel=across, ylabel="Target")
    else:
        columns["Class"] = y
        across, up, *_ = columns
        for label in np.unique(y):
            style, members = LINES[label % len(LINES)], y == label
            points = columns[across][members], columns[up][members]
            axes.plot(*points, style["marker"], color=style["color"], label=f"class {label}")
        axes.set(xlabel=across, ylabel=up)
    axes.set_title(f"Its {count:,} rows" if step == 1 else f"{len(y)} of its {count:,} rows")
