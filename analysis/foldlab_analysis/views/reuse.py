"""Tables and figures of test-reuse and adaptive-reuse."""

from collections.abc import Iterator

from foldlab.findings import Finding
from foldlab.measures import exact
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of

SETS = {"validation": "set that chose it", "fresh-test": "fresh test set"}
ANALYSTS = {"standard": "plain hold-out", "thresholdout": "Thresholdout"}
ACCURACIES = {"holdout": "reported by the hold-out", "fresh": "on fresh data", "train": "on the training set"}


def _plots(finding: Finding) -> Iterator[Plot]:
    chose, fresh = (rounded(finding.summary[method]["bias"]) for method in SETS)
    caption = (
        "All models are equally good, so the winner is the luckiest. "
        f"Its score is off by {chose} on the set that chose it, and by {fresh} on a set that had no part in the choice."
    )
    truth = exact(dict(finding.setting)["accuracy"])
    yield scores_plot("winner", "The winner's score on two sets", caption, finding, SETS, "accuracy", truth)


BEST_OF_MANY = View(
    tables=[
        Columns(
            "The best of many equal models",
            SETS | {"hoeffding": "Hoeffding"},
            {
                "bias": "Bias",
                "exact_bias": "Exact bias",
                "margin": "Margin",
                "coverage": "Coverage",
                "exact_coverage": "Exact coverage",
            },
            "Coverage is the chance that every model's score is within Hoeffding's margin of its true accuracy.",
        )
    ],
    charts=[
        Chart(
            "Winner's score minus its accuracy",
            lines_of(SETS, "bias") | {"Hoeffding's margin": ("hoeffding", "margin")},
        )
    ],
    hint="Any height above zero is luck that the choice of a winner has turned into a score.",
    setting_plots=_plots,
)

ADAPTIVE = View(
    tables=[
        Columns(
            "Adaptive reuse of a hold-out set",
            ANALYSTS,
            {"train": "Training", "holdout": "Reported", "fresh": "Fresh data", "optimism": "Reported minus fresh"},
            "Values are accuracies. The analyst consults the hold-out set to choose features, and again for the score.",
        )
    ],
    charts=[
        Chart(f"Accuracy with {name}", {label: (method, measure) for measure, label in ACCURACIES.items()})
        for method, name in ANALYSTS.items()
    ],
    hint="An honest hold-out reports the accuracy on fresh data; any distance between those two lines is overfitting. "
    "The parameter real counts the features that carry signal.",
    one_scale=True,
)
