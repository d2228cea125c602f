"""The story, tables and figures of learning-curves."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from foldlab import Result
from foldlab.engine.blocks import generator
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab.studies.learning_curves import LearningCurves
from foldlab_analysis.drawing.plots import BLUE, INK, LEVEL, LINES, Plot, legend_below
from foldlab_analysis.drawing.sweeps import MAX_MARKED_POINTS, MAX_PANELS, log_y
from foldlab_analysis.output.prose import says
from foldlab_analysis.output.rounding import significant
from foldlab_analysis.views.layout import Chart, Columns, Story, Topic, View
from foldlab_analysis.views.sentences import above, claim

CURVES = {"train": "training error", "new": "error on new data"}
DATASETS, HIGH_DEGREE = 20, 9
NOISE = "noise variance"


def _simulated(setting: Any) -> str:
    return (
        f"A polynomial of degree {setting.degree} is fitted to {setting.n:,} noisy points of a sine. "
        "Nothing is simulated: the expected errors are exact."
    )


def _answer(finding: Finding) -> str:
    expected = finding.summary["exact"]
    errors = "the expected error is <exact train> on the training points and <exact new> on new ones"
    cause = ""
    if above(expected["variance"], expected["bias2"]):
        cause = "Variance, <exact variance>, outweighs the squared bias here, so more rows would help most."
    elif above(expected["bias2"], expected["variance"]):
        cause = "The squared bias, <exact bias2>, outweighs the variance here, and more rows would not remove it."
    return says(
        finding, claim(above(expected["new"], expected["train"]), "The training error flatters the fit", errors), cause
    )


TERMS = {
    "Squared bias": "How far the average fit, over all datasets, lies from the sine.",
    "Variance": "How far one dataset's fit lies from that average.",
}


def _plots(result: Result, quoted: Finding) -> Iterator[Plot]:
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
    settings = {title: one.setting for title, one in panels.items() if isinstance(one.setting, LearningCurves)}
    first = quoted.setting
    assert isinstance(first, LearningCurves)
    title = describe({name: dict(first)[name] for name in varying})
    curves = first.curves()
    good = int(np.argmin(curves.new))
    caption = (
        "The error on new data is the sum of the other three lines. A higher degree trades bias for variance: "
        f"of the degrees drawn at {title}, the sum is lowest at {good}, where the squared bias is "
        f"{significant(curves.bias2[good])} and the variance {significant(curves.variance[good])}."
        + (f" Fixed: {fixed}." if fixed else "")
    )
    yield Plot("bias-variance", "Bias and variance", caption, size, partial(_draw_parts, settings=settings))
    degrees = sorted({min(1, good // 2), good, min(curves.new.size - 1, max(HIGH_DEGREE, 2 * good))})
    caption = (
        f"Each thin line is the fit to one of {DATASETS} datasets. Bias is the distance from their average to the "
        f"sine, and variance is their scatter. Of the degrees up to {curves.new.size - 1}, {good} has the lowest error "
        f"on new data. Setting: {describe(first.model_dump(exclude={'degree'}))}, seed {result.seed}."
    )
    draw = partial(_draw_fits, setting=first, degrees=degrees, seed=result.seed)
    yield Plot("fitted-polynomials", "Fitted polynomials", caption, (3.0 * len(degrees) + 0.6, 3.7), draw)


def _draw_parts(figure: Figure, settings: dict[str, LearningCurves]) -> None:
    row = figure.subplots(1, len(settings), sharey=True, squeeze=False)[0]
    for axes, (title, setting) in zip(row, settings.items(), strict=True):
        curves = setting.curves()
        marks = {"marker": ""} if curves.new.size > MAX_MARKED_POINTS else {"markersize": 3.5}
        axes.plot(curves.bias2, label="squared bias", **LINES[2] | marks)
        axes.plot(curves.variance, label="variance", **LINES[3] | marks)
        axes.axhline(setting.noise_var, label=NOISE, **LEVEL)
        axes.plot(curves.new, label=CURVES["new"], **LINES[1] | marks)
        _label_degrees(axes, title)
    # The variance explodes at a high degree, and would flatten all else.
    top = 1.25 * max(setting.curves().new[0] for setting in settings.values()) or 1
    row[0].set(ylabel="Expected squared error", ylim=(-0.02 * top, top))
    legend_below(figure, *row)


def _draw_fits(figure: Figure, setting: LearningCurves, degrees: list[int], seed: int) -> None:
    row, curves = figure.subplots(1, len(degrees), sharey=True, squeeze=False)[0], setting.curves()
    x = np.linspace(0, 1, min(2000, 150 + int(30 * setting.frequency)))
    for axes, degree in zip(row, degrees, strict=True):
        fits = setting.fitted_polynomials(generator(setting.name, seed, 0), degree, DATASETS, x)  # the same datasets
        axes.plot(x, fits.T, color=BLUE, linewidth=0.7, alpha=0.5, label="one dataset's fit")
        axes.plot(x, setting.sine(x), color=INK, linestyle="--", label="the sine")
        parts = f"bias² {_in_title(curves.bias2[degree])}, variance {_in_title(curves.variance[degree])}"
        axes.set(title=f"Degree {degree}\n{parts}", xlabel="x", xticks=[0, 0.5, 1])
    reach = 1 + 3 * np.sqrt(setting.noise_var)
    row[0].set(ylabel="y", ylim=(-reach, reach))
    legend_below(figure, row[0])


def _in_title(value: float) -> str:
    return significant(value, 2) if value >= 0.001 else "< 0.001"


def _label_degrees(axes: Axes, title: str) -> None:
    axes.set(title=title.replace(", ", ",\n"), xlabel="Degree")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def _draw_u_shape(figure: Figure, panels: dict[str, Finding]) -> None:
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    new = np.concatenate([one.figure_data["by_degree"]["new"] for one in panels.values()])
    for axes, (title, finding) in zip(row, panels.items(), strict=True):
        curves = finding.figure_data["by_degree"]
        marks = {"marker": ""} if len(curves["new"]) > MAX_MARKED_POINTS else {"markersize": 3.5}
        for style, (measure, label) in zip(LINES, CURVES.items(), strict=False):
            axes.plot(curves[measure], label=label, **style | marks)
        axes.axhline(dict(finding.setting)["noise_var"], label=NOISE, **LEVEL)
        _label_degrees(axes, title)
    row[0].set_ylabel("Expected squared error")
    if new.min() > 0 and new.max() > 10 * new.min():
        log_y(row[0], np.log10(new.max() / new.min()) + 1)
        row[0].set_ylim(new.min() / 10, new.max() * 1.5)
    legend_below(figure, *row)


VIEW = View(
    Story("Learning curves: more rows, or a richer model", Topic.OVERFITTING, _simulated, _answer, TERMS),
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
    result_plots=_plots,
    sweep_names={"n": "learning-curves"},
)
