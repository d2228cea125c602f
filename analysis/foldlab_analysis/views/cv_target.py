"""The story, tables and figures of cv-target."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab.studies.bases.fields import SIMULATED
from foldlab_analysis.drawing.plots import BLUE, INK, ORANGE, Plot, legend_below
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View
from foldlab_analysis.views.phrases import dataset_and_model, folds_in_words
from foldlab_analysis.views.sentences import ZERO, above, against_baseline, claim, size
from foldlab_analysis.views.words import BASELINE, Words, best_known, words_for

TABLE_CAUTION = "On a table, a lucky sample leaves unlucky rows behind, which tilts the points downwards."


def _simulated(setting: Any) -> str:
    return (
        f"{dataset_and_model(setting)}. Its score in {folds_in_words(setting)} is compared with the truth of this very "
        "model, and with the average truth over all datasets."
    )


def _answer(finding: Finding) -> str:
    difference, risk = finding.summary["kfold"]["rmse_difference"], words_for([finding.setting]).risk
    nearer = f"the average {risk}" if difference.value > 0 else f"its own model's {risk}"
    numbers = f"its RMSE is <kfold rmse_own> around the model's own {risk} and <kfold rmse_avg> around the average"
    lesson = claim(above(size(difference), ZERO), f"The score estimates {nearer} better", numbers)
    return says(finding, lesson.replace("Its RMSE", "The score's RMSE"), against_baseline(finding))


STORY = Story("What cross-validation estimates", Topic.ESTIMATES, _simulated, _answer)


def _plots(finding: Finding) -> Iterator[Plot]:
    kfold, risk = finding.summary["kfold"], words_for([finding.setting]).risk
    yield Plot(
        "estimate-against-truth",
        f"The cross-validated score against the model's own {risk}",
        says(
            finding,
            f"Each point is one of the first {len(finding.figure_data['truth'])} datasets.",
            f"A score that followed its own model's {risk} would lie along the solid line.",
            "The correlation is <kfold correlation>." if "correlation" in kfold else "",
            TABLE_CAUTION if dict(finding.setting)["population"] not in SIMULATED else "",
        ),
        (6.4, 4.4),
        partial(_draw, finding=finding),
    )


def _draw(figure: Figure, finding: Finding) -> None:
    axes, average = figure.subplots(), best_known(finding, "truth", "mean").value
    risk, truth = words_for([finding.setting]).risk, [float(f"{value:.12g}") for value in finding.figure_data["truth"]]
    axes.plot(truth, finding.figure_data["kfold"], "o", color=BLUE, alpha=0.45, markeredgewidth=0, label="a dataset")
    axes.axline((average, average), slope=1, color=INK, linewidth=1.2, label=f"its own {risk}")
    axes.axhline(average, color=ORANGE, linestyle="--", label=f"the average {risk}")
    axes.set(xlabel=f"True {risk} of the dataset's own model", ylabel="Cross-validated score")
    legend_below(figure, axes)


def view(words: Words) -> View:
    return View(
        STORY,
        tables=[
            Columns(
                "What cross-validation estimates",
                {"kfold": "K-fold"},
                {
                    "rmse_own": f"RMSE, own {words.risk}",
                    "rmse_avg": f"RMSE, average {words.risk}",
                    "rmse_difference": "Own minus average",
                    "correlation": f"Correlation with own {words.risk}",
                },
            ),
            Columns(
                "Their means",
                {"kfold": "K-fold", "truth": f"true {words.risk}"} | BASELINE,
                {"mean": "Mean", "exact_mean": "Exact mean"},
            ),
        ],
        charts=[
            Chart(
                "Root mean square error",
                {
                    f"around its own {words.risk}": ("kfold", "rmse_own"),
                    f"around the average {words.risk}": ("kfold", "rmse_avg"),
                },
            )
        ],
        hint=f"The smaller error marks the {words.risk} that the score estimates better.",
        setting_plots=_plots,
        glimpse=lambda _: Glimpse(words.score, {"kfold": "K-fold"}, {"folds": "Folds"}),
    )
