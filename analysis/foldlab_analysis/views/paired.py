"""Tables and figures of paired-comparison and paired-folds."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import GREY, Plot, legend_below
from foldlab_analysis.drawing.sweeps import axis_of, sweep_plots
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of
from foldlab_analysis.views.sentences import tests_sentence
from foldlab_analysis.views.words import MODEL_TESTS, Words, mean_truth, words_for

INTERVALS = {
    "unpaired": "separate intervals",
    "paired-bootstrap": "paired bootstrap",
    "unpaired-difference": "unpaired difference",
}
TESTS = INTERVALS | {"mcnemar": "McNemar's test"}
FOLDS = {"different-folds": "different folds", "same-folds": "same folds"}
TEST_TABLE = Columns(
    "Tests between the two models",
    MODEL_TESTS,
    {"power": "Power", "false_alarm": "False alarms"},
    "Power is the share of datasets on which a test finds that the two models differ. False alarms are that share for "
    "two equally good versions of the first model, never of the rival, which lack different noise features.",
    in_sweeps=True,
)
TESTS_HINT = (
    "A test's power counts only if its false alarms stay at the allowed share. "
    "Those are measured between two equally good versions of the first model."
)


def _fold_plots(finding: Finding) -> Iterator[Plot]:
    different, same = (rounded(finding.summary[method]["spread"]) for method in FOLDS)
    caption = f"Both have the same mean. The spread is {same} on the same folds and {different} on different ones."
    truth = mean_truth(finding)
    yield scores_plot("differences", "The estimated difference", caption, finding, FOLDS, "difference", truth)
    if "paired-t" in finding.summary:
        caption = f"{TESTS_HINT} {tests_sentence(finding)} Bars reach two Monte Carlo errors each way."
        yield Plot("tests", TEST_TABLE.title, caption, (6.8, 3.2), partial(_draw_tests, finding=finding))


def _draw_tests(figure: Figure, finding: Finding) -> None:
    axes, tests = figure.subplots(), [test for test in MODEL_TESTS if test in finding.summary]
    series = {label.lower(): [finding.get(test, one) for test in tests] for one, label in TEST_TABLE.measures.items()}
    draw_dots(axes, [MODEL_TESTS[test] for test in tests], series)
    label, share = _allowed(finding)
    axes.axvline(share, color=GREY, linewidth=1.4, linestyle=":", label=f"false alarms {label}", zorder=1)
    axes.set(xlabel="Share of datasets on which the test rejects", xlim=(0, None))
    legend_below(figure, axes)


def _fold_sweeps(result: Result, request: Request) -> Iterator[Plot]:
    view, x = shared_folds(words_for(request.settings)), axis_of(request)
    yield from sweep_plots(result, request, view)
    findings = [result.findings[setting] for setting in request.settings]
    charts = [
        Chart(label, lines_of(MODEL_TESTS, measure), _allowed if measure == "false_alarm" else None)
        for measure, label in TEST_TABLE.measures.items()
        if any(finding.get("paired-t", measure) for finding in findings)
    ]
    if charts:
        names = {x: f"tests-by-{x.replace('_', '-')}"}
        yield from sweep_plots(result, request, View([TEST_TABLE], charts, TESTS_HINT, sweep_names=names))


def _allowed(finding: Finding) -> tuple[str, float]:
    return "allowed", 1 - dict(finding.setting)["level"]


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
        Chart("False alarms", lines_of(TESTS, "false_alarm"), _allowed),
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
                f"Values are the model's {words.score} minus the second model's: the rival's, or else its own without "
                "the dropped features.",
            ),
            TEST_TABLE,
        ],
        charts=[Chart("Spread of the estimated difference", lines_of(FOLDS, "spread"))],
        hint="Shared folds cancel the part of the split's noise that the two learners have in common.",
        setting_plots=_fold_plots,
        sweep_plots=_fold_sweeps,
    )
