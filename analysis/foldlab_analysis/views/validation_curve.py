"""The story, tables and figures of validation-curve."""

import math
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldlab.arrays import Floats
from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab.parameters import show
from foldlab.study import OfCandidate
from foldlab_analysis.drawing.plots import (
    BANDS,
    BLUE,
    GREEN,
    INK,
    LINES,
    ORANGE,
    PINK,
    Plot,
    draw_band,
    legend_below,
)
from foldlab_analysis.drawing.sweeps import log_y
from foldlab_analysis.output.prose import cell, joined, prose_of, quoted, says
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, lines_of
from foldlab_analysis.views.phrases import dataset_and_model, folds_in_words
from foldlab_analysis.views.sentences import ZERO, above, capital, claim
from foldlab_analysis.views.words import Words, baseline_of, words_for

CHOICES = {"best": "best score", "one-se": "simplest within one standard error"}
TRUTH: dict[str, Any] = {"color": INK, "marker": "^", "linestyle": (0, (6, 1.5, 1, 1.5))}
MOST_TICKS, SIZE = 12, (6.8, 4.2)


def _curve(finding: Finding, method: str, measure: str = "mean") -> list[Estimate]:
    return [finding.summary[OfCandidate(method, label)][measure] for label in finding.figure_data["candidates"]]


def _names(words: Words) -> dict[str, str]:
    return {"train": "on the training rows", "kfold": "cross-validated", "truth": f"true {words.risk}"}


def _simulated(setting: Any) -> str:
    return (
        f"{dataset_and_model(setting)}. Each of its candidates, from simple to rich, is scored on its own training "
        f"rows and by {folds_in_words(setting)}."
    )


def _answer(finding: Finding) -> str:
    score, ideal = words_for([finding.setting]).score, _ideal(finding)
    wins = quoted(finding, OfCandidate("best", finding.figure_data["candidates"][ideal]), "share")
    found = f"The truly best candidate is {_named(finding, ideal)}, and cross-validation picks it in a share of "
    price = claim(
        all(above(finding.summary[method]["excess_risk"], ZERO) for method in CHOICES),
        "Choosing on a noisy curve has a price",
        f"the true {score} averages <best true_risk> for the best score's choice and <one-se true_risk> for the "
        "one-standard-error rule's, against <ideal true_risk> for the best candidate",
    )
    guess = "Always guessing the largest class gives <baseline mean>." if baseline_of(finding) else ""
    return joined(prose_of([found, wins, " of the datasets."]), says(finding, price, guess))


STORY = Story(
    "Finding where overfitting begins",
    Topic.OVERFITTING,
    _simulated,
    _answer,
    {"One-standard-error rule": "Take the simplest candidate that scores within one naive standard error of the best."},
)


def _ideal(finding: Finding) -> int:
    sign = -1 if words_for([finding.setting]).flattering == "positive" else 1
    return int(np.argmin([sign * truth.value for truth in _curve(finding, "truth")]))


def _named(finding: Finding, candidate: int) -> str:
    return f"{finding.figure_data['parameter']} = {show(finding.figure_data['candidates'][candidate])}"


def _tables(finding: Finding) -> Iterator[Table]:
    words, data = words_for([finding.setting]), finding.figure_data
    columns = [(method, "mean") for method in _names(words)] + [(method, "share") for method in CHOICES]
    rows = [
        [show(label), *(cell(finding, OfCandidate(method, label), measure) for method, measure in columns)]
        for label in data["candidates"]
    ]
    header = [
        data["parameter"],
        "Training",
        "Cross-validated",
        "Truth",
        "Wins by best score",
        "Wins by one standard error",
    ]
    note = f"The mean {words.score} of each candidate, and the share of datasets on which each rule chooses it."
    yield Table("The mean curves", header, rows, note)


def _plots(finding: Finding) -> Iterator[Plot]:
    data, words = finding.figure_data, words_for([finding.setting])
    best, simplest = (_named(finding, data["first"][method]) for method in CHOICES)
    caption = (
        f"The first dataset. Its best score picks {best}, and the one-standard-error rule {simplest}. Bars reach one "
        f"naive standard error each way. The true {words.risk} is that of the models fitted to all of this dataset."
    )
    yield Plot("one-dataset", "One dataset's validation curve", caption, SIZE, partial(_draw_one, finding=finding))
    ideal = _ideal(finding)
    caption = (
        f"Each thin line is one dataset's cross-validated curve, and the thick ones are means over all datasets. The "
        f"true {words.risk} is best at {_named(finding, ideal)}. {BANDS}"
    )
    if dict(finding.setting)["population"] == "sine" and data["parameter"] == "degree":
        caption += " Each end point is held out once, and a polynomial of a high degree extrapolates to it badly."
    yield Plot("many-datasets", "Many datasets' curves", caption, SIZE, partial(_draw_many, finding=finding))
    caption = f"The truly best candidate is {_named(finding, ideal)}. Whiskers reach two Monte Carlo errors each way."
    yield Plot("winners", "How often each candidate wins", caption, SIZE, partial(_draw_wins, finding=finding))


def _draw_one(figure: Figure, finding: Finding) -> None:
    axes, first, names = figure.subplots(), finding.figure_data["first"], _names(words_for([finding.setting]))
    places, dots_only = np.arange(len(first["kfold"])), _dots_only(finding)
    axes.plot(first["train"], label=names["train"], **LINES[0] | dots_only)
    axes.plot(first["kfold"], label=names["kfold"], **LINES[1] | dots_only)
    axes.plot(first["truth"], label=names["truth"], **TRUTH | dots_only)
    _label(axes, finding, np.array([first["kfold"], first["truth"]]), np.array(first["train"]))
    axes.errorbar(places, first["kfold"], first["naive_se"], linestyle="", color=BLUE, linewidth=1, capsize=2)
    for (method, label), marker, color, size in zip(CHOICES.items(), "oD", (GREEN, PINK), (13, 16), strict=True):
        ring: dict[str, Any] = {"fillstyle": "none", "markeredgewidth": 2, "markersize": size}
        axes.plot(first[method], first["kfold"][first[method]], marker, color=color, label=label, **ring)
    legend_below(figure, axes)


def _draw_many(figure: Figure, finding: Finding) -> None:
    axes, names, dots_only = figure.subplots(), _names(words_for([finding.setting])), _dots_only(finding)
    curves, means = np.array(finding.figure_data["kfold"]), {}
    axes.plot(
        curves, marker="." if dots_only else "", color=BLUE, linewidth=0.6, alpha=0.35, label="one dataset", **dots_only
    )
    for (method, label), style in zip(names.items(), (LINES[0], LINES[1], TRUTH), strict=True):
        means[method], errors, _ = np.array(_curve(finding, method)).T
        draw_band(axes, range(len(curves)), means[method], errors * (not dots_only), label, style | dots_only)
    _label(axes, finding, np.column_stack([curves, means["kfold"], means["truth"]]), means["train"])
    legend_below(figure, axes)


def _draw_wins(figure: Figure, finding: Finding) -> None:
    axes = figure.subplots()
    for (method, label), offset, color, hatch in zip(
        CHOICES.items(), (-0.2, 0.2), (BLUE, ORANGE), ("", "//"), strict=True
    ):
        shares, errors, _ = 100 * np.array(_curve(finding, method, "share")).T
        places = np.arange(len(shares)) + offset
        axes.bar(places, shares, 0.4, yerr=2 * errors, color=color, hatch=hatch, edgecolor="white", label=label)
    _label_candidates(axes, finding)
    axes.set(ylabel="Share of datasets (%)", ylim=(0, None))
    legend_below(figure, axes)


def _dots_only(finding: Finding) -> dict[str, Any]:
    """A style without lines, unless the candidates are one parameter's numbers, where None means no limit."""
    labels = finding.figure_data["candidates"]
    return {} if all(not isinstance(label, str) or label == "None" for label in labels) else {"linestyle": ""}


def _label(axes: Axes, finding: Finding, curves: Floats, training: Floats) -> None:
    """The training error can fall to zero, so it has little say in the scale."""
    words = words_for([finding.setting])
    _label_candidates(axes, finding)
    axes.set_ylabel(capital(words.score))
    if words.risk == "risk" and curves.min() > 0 and curves.max() > 6 * curves.min():
        bottom, top = np.clip(training.min(), curves.min() / 5, curves.min()) / 1.3, 2 * curves.max()
        log_y(axes, np.log10(top / bottom))
        axes.set_ylim(bottom, top)


def _label_candidates(axes: Axes, finding: Finding) -> None:
    labels = finding.figure_data["candidates"]
    places = range(0, len(labels), math.ceil(len(labels) / MOST_TICKS))
    width = max(6, 60 // len(places))
    axes.set_xticks(
        places, [textwrap.fill(show(labels[place]), width, max_lines=3, placeholder="…") for place in places]
    )
    axes.set_xlabel(finding.figure_data["parameter"])


def _glimpse(setting: Any) -> Glimpse:
    scores = {f"kfold {label}": f"K-fold, candidate {label}" for label in setting.labels()}
    scores["best_truth"] = "truth of the best score's choice"
    return Glimpse(setting.scoring().noun, scores, {"folds": "Folds"}, truth="best_truth")


def view(words: Words) -> View:
    methods = CHOICES | {"ideal": "the truly best candidate"}
    return View(
        STORY,
        tables=[
            Columns(
                "What each choice is worth",
                methods,
                {"true_risk": f"True {words.risk}", "excess_risk": "Worse than the best by"},
                "The truly best candidate is the one whose true score is best on average over the datasets.",
            )
        ],
        charts=[Chart(f"True {words.risk} of the choice", lines_of(methods, "true_risk"))],
        hint="The distance to the truly best candidate is the price of having to choose from the data.",
        setting_plots=_plots,
        setting_tables=_tables,
        glimpse=_glimpse,
    )
