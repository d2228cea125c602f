"""The story, tables and figures of feature-selection."""

from collections.abc import Iterator
from typing import Any

from foldlab.findings import Finding
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, lines_of
from foldlab_analysis.views.phrases import counted, model_in_words
from foldlab_analysis.views.sentences import ZERO, above, claim

SCREENS = {"outside": "screened before the folds", "inside": "screened inside them"}
METHODS = SCREENS | {"consensus": "consensus inside them"}


def _simulated(setting: Any) -> str:
    signal = f"{setting.real:,} of them" if setting.real and setting.shift else "none of them"
    return (
        f"Each dataset has {setting.n:,} rows with {counted(setting.d, 'feature')}, and signal in {signal}. A screen "
        f"keeps the {setting.keep:,} most correlated with the class. The model is {model_in_words(setting.model)}."
    )


def _answer(finding: Finding) -> str:
    numbers = "screening before the folds reports an error of <outside mean>, where the true one is <outside true_risk>"
    leaks = above(ZERO, finding.summary["outside-inside"]["mean"])
    lesson = claim(leaks, "Screening on all rows leaks", numbers)
    return says(finding, lesson, "Screening inside each fold reports <inside mean>.")


TERMS = {"Consensus": "It keeps only the features that the screens of all inner training sets agree on."}


def _plots(finding: Finding) -> Iterator[Plot]:
    caption = (
        "Screening on all rows lets the scored rows pick the features. "
        "Where a consensus keeps no feature, its error is one half."
    )
    truth = finding.summary["inside"]["true_risk"]
    yield scores_plot("screening", "Where the screening goes", caption, finding, METHODS, "error", truth)


VIEW = View(
    Story("Choosing features before the folds", Topic.SPLITS, _simulated, _answer, TERMS),
    tables=[
        Columns(
            "Screening features",
            METHODS,
            {
                "mean": "Reported error",
                "true_risk": "True error",
                "true_features": "Real features kept",
                "false_features": "Noise features kept",
            },
            "The last three columns describe the model that each method builds from all rows.",
        )
    ],
    charts=[
        Chart(
            "Error rate",
            lines_of(METHODS, "mean")
            | {"true error, screen": ("inside", "true_risk"), "true error, consensus": ("consensus", "true_risk")},
        )
    ],
    hint="An honest score lies near the true error of its own method.",
    setting_plots=_plots,
    glimpse=lambda _: Glimpse("error rate", SCREENS, {"folds": "Folds"}, truth="screen_truth"),
)
