"""The story, tables and figures of grid-refinement."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from foldlab import Result
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.plots import BANDS, LINES, Plot, draw_band, legend_below
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, beside, lines_of
from foldlab_analysis.views.phrases import counted, model_in_words
from foldlab_analysis.views.sentences import ZERO, above, claim, leaning, size

SCHEMES = {"validation": "one validation set", "cv": "cross-validation"}
KINDS = {"": "reported score", "-nested": "nested score", "-truth": "true risk"}
METHODS = {scheme + kind: f"{name}: {label}" for scheme, name in SCHEMES.items() for kind, label in KINDS.items()}
LOSSES = {"svc": "Error rate", "elastic-net": "Squared error"}


def _simulated(setting: Any) -> str:
    return (
        f"Each dataset has {setting.n:,} rows with {counted(setting.d, 'feature')}. The model is "
        f"{model_in_words(setting.model)}. It is tuned in {counted(setting.rounds, 'round')}, each on a finer grid "
        "around the last winner."
    )


def _answer(finding: Finding) -> str:
    def moves(method: str) -> str:
        change = finding.summary[method]["change"]
        if not above(size(change), ZERO):
            return "shows no clear change"
        return f"{'falls' if change.value < 0 else 'rises'} by <{method} change size>"

    score, truth = finding.summary["cv"]["change"], finding.summary["cv-truth"]["change"]
    numbers = f"over the rounds, the cross-validated error {moves('cv')}, and the true error {moves('cv-truth')}"
    return says(
        finding,
        claim(above(truth, score), "The score improves more than the model", numbers),
        f"In the end that score {leaning(finding, 'cv', 'negative')},",
        f"and the score on one validation set {leaning(finding, 'validation', 'negative')}.",
    )


def _plots(result: Result, quoted: Finding) -> Iterator[Plot]:
    by_model = {dict(one.setting)["model"]: one for one in [quoted, *beside(result, quoted, ["model"])]}
    for model, finding in by_model.items():
        caption = (
            "Each round keeps the last winner, so the reported score cannot get worse. The true risk shows what is "
            f"really gained. {BANDS} Setting: {describe(dict(finding.setting))}."
        )
        yield Plot(f"rounds-{model}", f"Refining a grid, {model}", caption, (7.6, 3.9), partial(_draw, finding=finding))


def _draw(figure: Figure, finding: Finding) -> None:
    row, setting = figure.subplots(1, 2, sharey=True), dict(finding.setting)
    rounds = list(range(1, setting["rounds"] + 1))
    for axes, (scheme, name) in zip(row, SCHEMES.items(), strict=True):
        for style, (kind, label) in zip(LINES, KINDS.items(), strict=False):
            values, errors, _ = np.array([finding.summary[scheme + kind][f"round{one}"] for one in rounds]).T
            draw_band(axes, rounds, values, errors, label, style)
        axes.set(title=f"Choosing by {name}", xlabel="Round of refinement", xticks=rounds)
    row[0].set_ylabel(LOSSES[setting["model"]])
    legend_below(figure, *row)


def _glimpse(setting: Any) -> Glimpse:
    last = f"_round{setting.rounds}"
    scores = {"cv_round1": "best score, first grid", f"cv{last}": "best score, last grid", f"cv-nested{last}": "nested"}
    return Glimpse(LOSSES[setting.model].lower(), scores, {"folds": "Folds"}, truth=f"cv-truth{last}")


VIEW = View(
    Story("Refining a grid around its winner", Topic.TUNING, _simulated, _answer),
    tables=[
        Columns(
            "Refining a grid",
            METHODS,
            {"round1": "First round", "mean": "Last round", "change": "Change", "bias": "Bias at the end"},
            "Values are error rates for the support vector classifier (svc) and squared errors for the elastic net.",
        )
    ],
    charts=[
        Chart("Bias at the end", lines_of({key: label for key, label in METHODS.items() if "truth" not in key}, "bias"))
    ],
    hint="A negative bias is a score that looks better than the model is.",
    flattering="negative",
    result_plots=_plots,
    no_sweep_over=("model",),
    glimpse=_glimpse,
)
