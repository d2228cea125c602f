"""Tables and figures of feature-selection."""

from collections.abc import Iterator

from foldlab.findings import Finding
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of

METHODS = {
    "outside": "screened before the folds",
    "inside": "screened inside them",
    "consensus": "consensus inside them",
}


def _plots(finding: Finding) -> Iterator[Plot]:
    outside, inside = finding.summary["outside"], finding.summary["inside"]
    caption = (
        f"Screening on all rows lets the scored rows pick the features: it reports {rounded(outside['mean'])} for a "
        f"model whose true error is {rounded(inside['true_risk'])}. Screening inside each fold reports "
        f"{rounded(inside['mean'])}. Where a consensus keeps no feature, its error is one half."
    )
    yield scores_plot("screening", "Where the screening goes", caption, finding, METHODS, "error", inside["true_risk"])


VIEW = View(
    tables=[
        Columns(
            "Screening features",
            METHODS,
            {
                "mean": "Reported error",
                "true_risk": "True error",
                "true_features": "Real features kept",
                "false_features": "Noise features kept",
            },
            "The last three columns describe the model that each method builds from all rows.",
        )
    ],
    charts=[
        Chart(
            "Error rate",
            lines_of(METHODS, "mean")
            | {"true error, screen": ("inside", "true_risk"), "true error, consensus": ("consensus", "true_risk")},
        )
    ],
    hint="An honest score lies near the true error of its own method.",
    setting_plots=_plots,
)
