"""The story, tables and figures of nested-cv."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab_analysis.drawing.diagrams import ASIDE, SCORED, TRAINED, draw_rounds, role_legend, rounds_of
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, lines_of
from foldlab_analysis.views.phrases import dataset_and_model, folds_in_words
from foldlab_analysis.views.sentences import above, against_baseline, claim, flatters, size
from foldlab_analysis.views.words import BASELINE, Words, words_for

METHODS = {"flat": "flat", "nested": "nested"}


def _simulated(setting: Any) -> str:
    tuned = f"with k up to {setting.max_k}" if "max_k" in setting.shown_parameters() else "tuned over a grid"
    return (
        f"{dataset_and_model(setting)}, {tuned}. The candidate with the best score in {folds_in_words(setting)} "
        "is chosen."
    )


def _answer(finding: Finding) -> str:
    words, summary = words_for([finding.setting]), finding.summary
    is_lucky = flatters(summary["flat"]["bias"], words.flattering)
    flat = f"the best score averages <flat mean>, for a true {words.score} of <truth mean>"
    is_cured = is_lucky and not flatters(summary["nested"]["bias"], words.flattering)
    is_cured &= above(size(summary["flat"]["bias"]), size(summary["nested"]["bias"]))
    return says(
        finding,
        claim(is_lucky, "Tuning flatters the score", flat),
        claim(is_cured, "Nesting cures that", "the nested score averages <nested mean>"),
        against_baseline(finding),
    )


STORY = Story(
    "The best score is not the score to report",
    Topic.TUNING,
    _simulated,
    _answer,
    {
        "Flat": "The best of the candidates' cross-validated scores. The same folds choose and report.",
        "Nested": "Each outer fold is scored by a candidate that inner folds chose without it.",
    },
)


def _plots(finding: Finding) -> Iterator[Plot]:
    score = words_for([finding.setting]).score
    yield scores_plot(
        "flat-against-nested",
        "Flat against nested cross-validation",
        "Flat reports the best of the candidates' scores. Nested scores the choice on rows that had no part in it. "
        f"An honest score centres on the chosen model's true {score}.",
        finding,
        METHODS,
        score,
        finding.summary["truth"]["mean"],
    )
    yield Plot(
        "folds",
        "K-fold and nested folds",
        "The first dataset's own splits. On the left, each row is scored in just one round. On the right, round 1 "
        "sets its fold aside and splits the other rows again to choose a candidate; only then is that fold scored.",
        (9.0, 3.4),
        partial(_draw_folds, finding=finding),
    )


def _draw_folds(figure: Figure, finding: Finding) -> None:
    left, right = figure.subplots(1, 2)
    outer, inner = (np.array(finding.figure_data["folds"][loop]) for loop in ("outer", "inner"))
    draw_rounds(left, rounds_of(outer, "round"), f"{outer.max() + 1}-fold cross-validation")
    rounds = rounds_of(inner, "inner") | {"refit": np.where(outer == 0, SCORED, TRAINED)}
    draw_rounds(right, rounds, "Nested: inside round 1")
    role_legend(figure, TRAINED, SCORED, ASIDE)


def view(words: Words) -> View:
    methods = METHODS | {"truth": f"true {words.score}"} | BASELINE
    return View(
        STORY,
        tables=[
            Columns(
                "Flat against nested cross-validation",
                methods | {"flat-nested": "flat minus nested"},
                {
                    "mean": "Mean",
                    "exact_mean": "Exact mean",
                    "sd": "Standard deviation",
                    "bias": "Bias",
                    "spread": "Spread",
                },
                "Bias and spread are the mean and standard deviation of the reported score minus the true "
                f"{words.score} of flat's choice, refitted on all rows.",
            ),
            Columns(
                "What the choice costs",
                METHODS,
                {"fits_per_candidate": "Fits a candidate", "fits": "Fits in all", "disagreement": "Folds disagree"},
                "The last column is the share of datasets whose outer folds do not all choose the same candidate. "
                "The final model's own fits are not counted.",
            ),
        ],
        charts=[Chart(f"Mean {words.score}", lines_of(methods, "mean"))],
        hint="The distance between nested and flat is what choosing and reporting on the same folds adds. "
        "With signal, both also pay for training on fewer rows than the final model.",
        flattering=words.flattering,
        setting_plots=_plots,
        undrawn=("folds_model-ridge_metric-error_n-40_d-20_shift-1_sampling-stratified",),
        glimpse=lambda _: Glimpse(words.score, METHODS, {"outer": "Outer folds", "inner": "Inside round 1"}),
    )
