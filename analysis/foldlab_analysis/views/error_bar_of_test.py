"""Tables and figures of test-error-bar."""

from foldlab_analysis.views.layout import Chart, Columns, View, lines_of, promised_level

METHODS = {"wald": "Wald", "wilson": "Wilson"}

VIEW = View(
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
