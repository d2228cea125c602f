"""The story, tables and figures of group-splits."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab.models.populations.base import CHANCE
from foldlab_analysis.drawing.diagrams import SCORED, TRAINED, draw_rounds, role_legend, rounds_of
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import INK, Plot
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import BIAS_AND_SPREAD, Columns, Glimpse, Story, Topic, View, bias_and_spread
from foldlab_analysis.views.phrases import counted, model_in_words
from foldlab_analysis.views.sentences import ZERO, above, claim

METHODS = {"random": "random folds", "group": "group folds"}
MAX_DIVIDERS = 50


def _simulated(setting: Any) -> str:
    return (
        f"Each dataset has {setting.groups:,} patients with {counted(setting.rows_per_group, 'row')} each. A patient's "
        f"rows share {100 * setting.group_effect:g}% of their variance, but nothing carries over to a new patient. "
        f"The model is {model_in_words(setting.model)}."
    )


def _answer(finding: Finding) -> str:
    numbers = "random folds report an error of <random mean>, where the true one is <truth mean>"
    recognises = above(ZERO, finding.summary["random"]["bias"])
    lesson = claim(recognises, "The model recognises the patient", numbers)
    return says(finding, lesson, "Folds that keep each patient whole report <group mean>.")


def _plots(finding: Finding) -> Iterator[Plot]:
    caption = "Random folds can train on a scored row's own patient. Group folds never do."
    truth = finding.summary["truth"]["mean"]
    yield scores_plot("random-against-group", "Random against group folds", caption, finding, METHODS, "error", truth)
    yield Plot(
        "folds",
        "Random folds and group folds",
        "The first dataset's own splits, with each patient's rows side by side. "
        "Group folds never train on a patient whom they score.",
        (9.0, 3.4),
        partial(_draw_folds, finding=finding),
    )


def _draw_folds(figure: Figure, finding: Finding) -> None:
    groups, rows = (dict(finding.setting)[name] for name in ("groups", "rows_per_group"))
    for axes, (method, label) in zip(figure.subplots(1, 2), METHODS.items(), strict=True):
        rounds = rounds_of(np.array(finding.figure_data["folds"][method]), "round")
        draw_rounds(axes, rounds, label.capitalize())
        if groups <= MAX_DIVIDERS:
            axes.vlines(np.arange(1, groups) * rows + 0.5, -0.5, len(rounds) - 0.5, color=INK, linewidth=0.5)
            axes.set_xlabel("Row (lines separate the patients)")
    role_legend(figure, TRAINED, SCORED)


VIEW = View(
    Story("Several rows from one patient", Topic.SPLITS, _simulated, _answer),
    tables=[
        Columns(
            "Splitting rows that come in groups",
            METHODS | {"truth": "true risk", "random-group": "random minus group"},
            BIAS_AND_SPREAD,
            "Scores are error rates. The true risk is that on new patients.",
        )
    ],
    charts=bias_and_spread(METHODS, "negative"),
    flattering="negative",
    hint="Random folds look better than the truth by as much as recognising the patient is worth.",
    setting_plots=_plots,
    glimpse=lambda _: Glimpse("error rate", METHODS, METHODS, truth=CHANCE),
)
