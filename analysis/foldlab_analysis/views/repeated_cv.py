"""Tables and figures of repeated-cv."""

from foldlab_analysis.views.layout import Chart, Columns, View, promised_level

VIEW = View(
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
)
