"""Tables and figures of empty-fold."""

from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of

METHODS = {"random": "random folds", "stratified": "stratified folds"}
MEASURES = {"p_fold_empty": "Chance for one fold", "p_any_empty": "Chance for any fold"}

VIEW = View(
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
