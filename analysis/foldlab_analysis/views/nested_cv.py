"""Tables and figures of nested-cv."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab_analysis.drawing.diagrams import ASIDE, SCORED, TRAINED, draw_rounds, role_legend, rounds_of
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of
from foldlab_analysis.views.words import BASELINE, Words, words_for

METHODS = {"flat": "flat", "nested": "nested"}


def _plots(finding: Finding) -> Iterator[Plot]:
    flat, nested, truth = (rounded(finding.summary[method]["mean"]) for method in (*METHODS, "truth"))
    score = words_for([finding.setting]).score
    yield scores_plot(
        "flat-against-nested",
        "Flat against nested cross-validation",
        f"Flat reports the best of the candidates' scores and averages {flat}. Nested scores the choice on rows that "
        f"had no part in it and averages {nested}. The chosen model's true {score} averages {truth}.",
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
        setting_plots=_plots,
    )
