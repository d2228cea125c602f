"""The story, tables and figures of repeated-cv."""

from typing import Any

from foldlab.findings import Finding
from foldlab.measures import exact
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, promised_level
from foldlab_analysis.views.phrases import counted, dataset_and_model, folds_in_words
from foldlab_analysis.views.sentences import ZERO, above, against_baseline, claim


def _simulated(setting: Any) -> str:
    return (
        f"{dataset_and_model(setting)}. Its score is the mean of {folds_in_words(setting)} over "
        f"{counted(setting.repeats, 'random partition')} of the same rows."
    )


def _answer(finding: Finding) -> str:
    kfold, level = finding.summary["kfold"], exact(dict(finding.setting)["level"])
    spread = "the spread is <kfold spread>"
    if helps := above(kfold["spread_removed"], ZERO):
        spread += ", which is <kfold spread_removed> less than without them"
    bar = f"the naive bar averages <kfold naive_se>, and its {100 * level.value:g}% interval covers <kfold coverage>"
    return says(
        finding,
        claim(helps, "Repeats remove some noise", spread),
        claim(above(level, kfold["coverage"]), "An error bar over all the scores claims too much", bar),
        against_baseline(finding),
    )


def _glimpse(setting: Any) -> Glimpse:
    estimates = {"single": "one partition", "kfold": "all partitions"}
    ends = {"low": "naive interval, from", "high": "naive interval, to"}
    return Glimpse(setting.scoring().noun, estimates | ends, {"folds": "The first partition"})


VIEW = View(
    Story("Repeating cross-validation", Topic.ESTIMATES, _simulated, _answer),
    tables=[
        Columns(
            "Repeated cross-validation",
            {"kfold": "K-fold"},
            {
                "spread": "Spread",
                "spread_removed": "Removed by repeats",
                "naive_se": "Naive bar",
                "coverage": "Coverage",
            },
            "The naive bar treats the scores of all folds of all repeats as independent. "
            "Coverage is that of its normal interval.",
        )
    ],
    charts=[
        Chart("Size of the error", {"mean naive bar": ("kfold", "naive_se"), "real spread": ("kfold", "spread")}),
        Chart("Coverage", {"coverage of the naive interval": ("kfold", "coverage")}, promised_level),
    ],
    featured={"repeats": 20},
    hint="Repeats remove only the noise of the split, while the naive bar counts each repeat as new data.",
    glimpse=_glimpse,
)
