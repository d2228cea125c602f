"""The story, tables and figures of paired-comparison and paired-folds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab.measures import exact
from foldlab.parameters import show
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import BARS, LEVEL, Plot, legend_below
from foldlab_analysis.drawing.sweeps import axis_of, sweep_plots
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, lines_of
from foldlab_analysis.views.phrases import counted, dataset_and_model, model_in_words
from foldlab_analysis.views.sentences import ZERO, above, claim, listed
from foldlab_analysis.views.words import MODEL_TESTS, Words, best_known, words_for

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


def _test_set(setting: Any) -> str:
    return (
        f"Two models, with true accuracies of {show(setting.accuracy)} and {setting.accuracy - setting.gap:.6g}, are "
        f"scored on the same {setting.m:,} examples. They are both right or both wrong on "
        f"{100 * setting.agreement:g}% of them."
    )


def _on_pairing(finding: Finding) -> str:
    paired, unpaired = (finding.summary[method]["power"] for method in ("paired-bootstrap", "unpaired-difference"))
    differ = dict(finding.setting)["gap"] > 0
    numbers = (
        f"the share of test sets that {'' if differ else 'wrongly '}find a difference is <paired-bootstrap power> with "
        "the paired bootstrap and <unpaired-difference power> unpaired"
    )
    is_rare = differ and above(exact(0.5), paired)
    return says(
        finding,
        claim(differ and above(paired, unpaired), "Pairing helps", numbers),
        "Most test sets of this size cannot tell the models apart." if is_rare else "",
    )


def _two_learners(setting: Any) -> str:
    second = f"itself without {counted(setting.dropped, 'feature')}"
    second = model_in_words(setting.rival) if setting.rival else second
    return f"{dataset_and_model(setting)}. It is compared with {second}, on the same folds and on different ones."


def _on_shared_folds(finding: Finding) -> str:
    spreads = (
        "the estimated difference has a spread of <same-folds spread> on the same folds and <different-folds spread> "
        "on different ones"
    )
    is_sharper = above(finding.summary["same-folds"]["spread_removed"], ZERO)
    return says(finding, claim(is_sharper, "Shared folds sharpen a comparison", spreads), _on_tests(finding))


def _on_tests(finding: Finding) -> str:
    def shares(measure: str) -> str:
        tests = [test for test in MODEL_TESTS if finding.get(test, measure)]
        return listed(f"<{test} {measure}> for {MODEL_TESTS[test]}" for test in tests)

    if "paired-t" not in finding.summary:
        return ""
    power, allowed = f"The power is {shares('power')}.", exact(_allowed(finding)[1])
    if not (alarms := finding.get("paired-t", "false_alarm")):
        return power
    numbers = f"where {allowed.value:.6g} is allowed, false alarms come to {shares('false_alarm')}"
    return f"{claim(above(alarms, allowed), 'The paired t test rejects too often', numbers)} {power}"


RATES = {
    "Power": "The share of datasets on which a test finds a real difference.",
    "False alarms": "The share on which it finds one between equally good models.",
}
ON_A_TEST_SET = Story(
    "Two models on one test set",
    Topic.COMPARING,
    _test_set,
    _on_pairing,
    RATES
    | {
        "Paired bootstrap": "It resamples the examples, with both models' results on each.",
        "McNemar's test": "It asks whether one model wins too many of the examples on which they disagree.",
    },
)
ON_FOLDS = Story(
    "Two models on the same folds",
    Topic.COMPARING,
    _two_learners,
    _on_shared_folds,
    RATES
    | {
        "Paired t": "Student's test on the folds' differences, as if they were independent.",
        "Corrected t": "Nadeau and Bengio's test, which allows for the overlap of the training sets.",
        "5×2": "Dietterich's test, on five 2-fold cross-validations.",
    },
)


def _fold_plots(finding: Finding) -> Iterator[Plot]:
    caption = "Both have the same mean. The narrower one tells the two models apart on more datasets."
    truth = best_known(finding, "truth", "mean")
    yield scores_plot("differences", "The estimated difference", caption, finding, FOLDS, "difference", truth)
    if "paired-t" in finding.summary:
        caption = f"{TESTS_HINT} {BARS}"
        yield Plot("tests", TEST_TABLE.title, caption, (6.8, 3.2), partial(_draw_tests, finding=finding))


def _draw_tests(figure: Figure, finding: Finding) -> None:
    axes, tests = figure.subplots(), [test for test in MODEL_TESTS if test in finding.summary]
    series = {label.lower(): [finding.get(test, one) for test in tests] for one, label in TEST_TABLE.measures.items()}
    draw_dots(axes, [MODEL_TESTS[test] for test in tests], series)
    label, share = _allowed(finding)
    axes.axvline(share, label=f"false alarms {label}", zorder=1, **LEVEL)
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
        yield from sweep_plots(result, request, View(ON_FOLDS, [TEST_TABLE], charts, TESTS_HINT, sweep_names=names))


def _allowed(finding: Finding) -> tuple[str, float]:
    return "allowed", 1 - dict(finding.setting)["level"]


COMPARISON = View(
    ON_A_TEST_SET,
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
    glimpse=lambda _: Glimpse(
        "width of the interval", {f"{name}_width": label for name, label in INTERVALS.items()}, truth=None
    ),
)


def shared_folds(words: Words) -> View:
    return View(
        ON_FOLDS,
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
        glimpse=lambda _: Glimpse(f"difference in {words.score}", FOLDS, {"folds": "Shared folds"}),
    )
