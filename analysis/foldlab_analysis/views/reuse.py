"""The story, tables and figures of test-reuse and adaptive-reuse."""

from collections.abc import Iterator
from typing import Any

from foldlab.findings import Finding
from foldlab.measures import exact
from foldlab.parameters import show
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, lines_of
from foldlab_analysis.views.phrases import counted
from foldlab_analysis.views.sentences import ZERO, above, claim

SETS = {"validation": "set that chose it", "fresh-test": "fresh test set"}
ANALYSTS = {"standard": "plain hold-out", "thresholdout": "Thresholdout"}
ACCURACIES = {"holdout": "reported by the hold-out", "fresh": "on fresh data", "train": "on the training set"}


def _many_models(setting: Any) -> str:
    return (
        f"Each of {counted(setting.models, 'model')} has a true accuracy of {show(setting.accuracy)}. The one that "
        f"scores best on {counted(setting.m, 'example')} wins, and is scored again on as many fresh ones."
    )


def _on_the_winner(finding: Finding) -> str:
    numbers = "the winner scores <validation mean> on the set that chose it, and <fresh-test mean> on a fresh one"
    is_lucky = above(finding.summary["validation"]["exact_bias"], ZERO)
    return says(finding, claim(is_lucky, "The best of many is lucky", numbers))


def _analyst(setting: Any) -> str:
    signal = f"{setting.real:,} of them carry signal" if setting.real else "none carries signal"
    return (
        f"An analyst has {counted(setting.d, 'feature')}, and {signal}. Up to {setting.k:,} are chosen by how well "
        f"they do on a training set and on a hold-out set, of {setting.n:,} rows each. The same hold-out set then "
        "scores the model."
    )


def _on_the_analyst(finding: Finding) -> str:
    standard, guarded = (finding.summary[method] for method in ANALYSTS)
    is_worn = above(standard["optimism"], ZERO)
    return says(
        finding,
        claim(
            is_worn,
            "Reuse wears a hold-out set out",
            "the plain hold-out reports <standard holdout> for a true accuracy of <standard fresh>",
        ),
        claim(
            is_worn and above(guarded["optimism_removed"], ZERO),
            "Thresholdout limits that",
            "with Thresholdout, it reports <thresholdout holdout> for a true <thresholdout fresh>",
        ),
    )


HOEFFDING = "With a chosen chance, no model's score is further than this from its truth."
THRESHOLDOUT = (
    "A guard by Dwork et al. It answers with the training score, unless the hold-out score is far from that; "
    "then it answers with the hold-out score plus noise."
)


def _plots(finding: Finding) -> Iterator[Plot]:
    caption = "All models are equally good, so the winner is the luckiest. Its luck does not carry over to a fresh set."
    truth = exact(dict(finding.setting)["accuracy"])
    yield scores_plot("winner", "The winner's score on two sets", caption, finding, SETS, "accuracy", truth)


BEST_OF_MANY = View(
    Story("The luck of the winner", Topic.REUSE, _many_models, _on_the_winner, {"Hoeffding's margin": HOEFFDING}),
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
    flattering="positive",
    setting_plots=_plots,
    glimpse=lambda setting: Glimpse("accuracy", SETS, truth=setting.accuracy),
)

ADAPTIVE = View(
    Story("Wearing out a hold-out set", Topic.REUSE, _analyst, _on_the_analyst, {"Thresholdout": THRESHOLDOUT}),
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
    glimpse=lambda _: Glimpse(
        "accuracy", {f"standard_{name}": ACCURACIES[name] for name in ("train", "holdout")}, truth="standard_fresh"
    ),
)
