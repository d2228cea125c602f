"""The story, tables and figures of test-error-bar."""

from typing import Any

from foldlab.findings import Finding
from foldlab.parameters import show
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Story, Topic, View, lines_of, promised_level
from foldlab_analysis.views.phrases import counted

METHODS = {"wald": "Wald", "wilson": "Wilson"}


def _simulated(setting: Any) -> str:
    return (
        f"A model whose true accuracy is {show(setting.accuracy)} is scored on {counted(setting.m, 'test example')}. "
        "Nothing is simulated: the chances are exact."
    )


def _answer(finding: Finding) -> str:
    return says(
        finding,
        f"The usual {100 * dict(finding.setting)['level']:g}% interval, Wald's, reaches <wald half_width> each way,",
        "and holds the truth with a chance of <wald coverage>.",
        "Wilson's reaches <wilson half_width>, and holds it with <wilson coverage>.",
    )


TERMS = {
    "Wald": "The observed accuracy, plus and minus a multiple of its estimated standard error.",
    "Wilson": "All true accuracies that could plausibly give the observed one. It stays between 0 and 1.",
}
VIEW = View(
    Story("The error bar of a test score", Topic.ERROR_BARS, _simulated, _answer, TERMS),
    tables=[
        Columns(
            "The error bar of a test accuracy",
            METHODS,
            {"se": "Standard error", "half_width": "Half-width", "coverage": "Coverage"},
            "The widths are those at an observed accuracy equal to the true one. "
            "Coverage is the chance that the interval holds the true accuracy.",
        )
    ],
    charts=[
        Chart("Half-width", lines_of(METHODS, "half_width")),
        Chart("Coverage", lines_of(METHODS, "coverage"), promised_level),
    ],
    hint="See how the interval's width changes, and where its coverage falls short of the promised level.",
)
