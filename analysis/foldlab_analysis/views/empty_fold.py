"""The story, tables and figures of empty-fold."""

from typing import Any

from foldlab.findings import Finding
from foldlab_analysis.output.prose import says
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import Chart, Columns, Story, Topic, View, lines_of
from foldlab_analysis.views.phrases import counted
from foldlab_analysis.views.sentences import above, claim

METHODS = {"random": "random folds", "stratified": "stratified folds"}
MEASURES = {"p_fold_empty": "Chance for one fold", "p_any_empty": "Chance for any fold"}


def _simulated(setting: Any) -> str:
    return (
        f"{setting.n:,} rows, with {counted(setting.positives, 'positive')} among them, are cut into {setting.folds} "
        "folds. Nothing is simulated: the chances are exact."
    )


def _answer(finding: Finding) -> str:
    random, stratified = (finding.summary[method]["p_any_empty"] for method in METHODS)
    return says(
        finding,
        "A random fold has no positive with a chance of <random p_fold_empty>,",
        "and at least one fold has none with <random p_any_empty>.",
        claim(
            above(random, stratified),
            "Stratifying helps",
            "with stratified folds, that last chance is <stratified p_any_empty>",
        ),
    )


TERMS = {"Stratified folds": "Each class is dealt out evenly over the folds."}
VIEW = View(
    Story("Folds that miss a rare class", Topic.SPLITS, _simulated, _answer, TERMS),
    tables=[Columns("Folds without a positive", METHODS, MEASURES)],
    charts=[Chart(label, lines_of(METHODS, measure)) for measure, label in MEASURES.items()],
    hint="The chance of a fold without a positive: stratified folds avoid it once each fold can have one.",
    setting_tables=lambda _: [
        Table(
            "Scores on a fold without a positive",
            ["The model flags", "Recall", "Precision"],
            [["no row", "0/0, undefined", "0/0, undefined"], ["f rows, f > 0", "0/0, undefined", "0/f = 0"]],
            "Recall divides the hits by the positives, and precision divides them by the flags. "
            "Such a fold allows no hit.",
        )
    ],
)
