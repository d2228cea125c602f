"""Tables and figures of learning-curves."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from foldlab import Result
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.plots import GREY, LINES, Plot, legend_below
from foldlab_analysis.drawing.sweeps import MAX_MARKED_POINTS, MAX_PANELS, log_y
from foldlab_analysis.views.layout import Chart, Columns, View

CURVES = {"train": "training error", "new": "error on new data"}
NOISE = "noise variance"


def _u_shape(result: Result) -> Iterator[Plot]:
    longest: dict[str, Finding] = {}  # the curves over degree are the same for every degree asked for
    for finding in sorted(result.findings.values(), key=lambda one: dict(one.setting)["degree"]):
        longest[describe(finding.setting.model_dump(exclude={"degree"}))] = finding
    findings = sorted(longest.values(), key=lambda one: dict(one.setting)["n"])
    shown = [findings[i] for i in np.unique(np.linspace(0, len(findings) - 1, MAX_PANELS).round().astype(int))]
    names = ("n", "noise_var", "frequency")
    varying = [name for name in names if name == "n" or len({dict(one.setting)[name] for one in shown}) > 1]
    panels = {describe({name: dict(one.setting)[name] for name in varying}): one for one in shown}
    best = "; ".join(f"{np.argmin(one.figure_data['by_degree']['new'])} at {title}" for title, one in panels.items())
    fixed = describe({name: dict(shown[0].setting)[name] for name in names if name not in varying})
    caption = (
        "A higher degree never raises the training error, so that error cannot choose the degree. "
        f"Of the degrees drawn, the error on new data is lowest at degree {best}."
        + (f" Fixed: {fixed}." if fixed else "")
        + (f" {len(shown)} of {len(findings)} settings are drawn." if len(shown) < len(findings) else "")
    )
    size = (max(6.0, 2.3 * len(panels) + 0.8), 3.7)
    yield Plot("u-shape", "Error against degree", caption, size, partial(_draw_u_shape, panels=panels))


def _draw_u_shape(figure: Figure, panels: dict[str, Finding]) -> None:
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    new = np.concatenate([one.figure_data["by_degree"]["new"] for one in panels.values()])
    for axes, (title, finding) in zip(row, panels.items(), strict=True):
        curves = finding.figure_data["by_degree"]
        marks = {"marker": ""} if len(curves["new"]) > MAX_MARKED_POINTS else {"markersize": 3.5}
        for style, (measure, label) in zip(LINES, CURVES.items(), strict=False):
            axes.plot(curves[measure], label=label, **style | marks)
        axes.axhline(dict(finding.setting)["noise_var"], color=GREY, linewidth=1.4, linestyle=":", label=NOISE)
        axes.set(title=title.replace(", ", ",\n"), xlabel="Degree")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    row[0].set_ylabel("Expected squared error")
    if new.min() > 0 and new.max() > 10 * new.min():
        log_y(row[0], np.log10(new.max() / new.min()) + 1)
        row[0].set_ylim(new.min() / 10, new.max() * 1.5)
    legend_below(figure, *row)


VIEW = View(
    tables=[
        Columns(
            "Learning curves",
            {"exact": "exact"},
            {"train": "Training error", "new": "Error on new data", "bias2": "Squared bias", "variance": "Variance"},
            "The error on new data is the noise variance plus the squared bias plus the variance.",
        )
    ],
    charts=[
        Chart(
            "Expected squared error",
            {label: ("exact", measure) for measure, label in CURVES.items()},
            lambda one: (NOISE, dict(one.setting)["noise_var"]),
            log=True,
        )
    ],
    featured={"degree": 9},
    hint="Two curves that meet well above the noise mean underfitting; a wide gap between them means overfitting.",
    result_plots=_u_shape,
    sweep_names={"n": "learning-curves"},
)
