"""Tables and figures of paired-comparison and paired-folds."""

from collections.abc import Iterator

from foldlab.findings import Finding
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of
from foldlab_analysis.views.words import Words, mean_truth

INTERVALS = {
    "unpaired": "separate intervals",
    "paired-bootstrap": "paired bootstrap",
    "unpaired-difference": "unpaired difference",
}
TESTS = INTERVALS | {"mcnemar": "McNemar's test"}
FOLDS = {"different-folds": "different folds", "same-folds": "same folds"}


def _fold_plots(finding: Finding) -> Iterator[Plot]:
    different, same = (rounded(finding.summary[method]["spread"]) for method in FOLDS)
    caption = f"Both have the same mean. The spread is {same} on the same folds and {different} on different ones."
    truth = mean_truth(finding)
    yield scores_plot("differences", "The estimated difference", caption, finding, FOLDS, "difference", truth)


COMPARISON = View(
    tables=[
        Columns(
            "Telling two models apart",
            TESTS,
            {"power": "Power", "width": "Width", "false_alarm": "False alarms"},
            "Power is the share of test sets that declare a difference. False alarms are that share for equally "
            "good models. Separate intervals declare one if they do not overlap. The study paired-folds asks the "
            "same of cross-validation.",
        )
    ],
    charts=[
        Chart("Power", lines_of(TESTS, "power")),
        Chart("False alarms", lines_of(TESTS, "false_alarm"), lambda one: ("allowed", 1 - dict(one.setting)["level"])),
        Chart("Width", lines_of(INTERVALS, "width")),
    ],
    hint="Only the paired methods use how often the models agree.",
)


def shared_folds(words: Words) -> View:
    return View(
        tables=[
            Columns(
                "Comparing two learners by cross-validation",
                FOLDS | {"truth": "true difference"},
                {
                    "mean": "Mean",
                    "exact_mean": "Exact mean",
                    "spread": "Spread",
                    "spread_removed": "Removed by sharing",
                },
                f"Values are the model's {words.score} on all features minus that without the dropped ones.",
            )
        ],
        charts=[Chart("Spread of the estimated difference", lines_of(FOLDS, "spread"))],
        hint="Shared folds cancel the part of the split's noise that the two learners have in common.",
        setting_plots=_fold_plots,
    )
