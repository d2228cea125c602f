"""Tables and figures of cv-target."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab_analysis.drawing.plots import BLUE, INK, ORANGE, Plot, legend_below
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View


def _plots(finding: Finding) -> Iterator[Plot]:
    kfold = finding.summary["kfold"]
    yield Plot(
        "estimate-against-truth",
        "The cross-validated score against the model's own risk",
        f"Each point is one of the first {len(finding.figure_data['truth'])} datasets. A score that followed its own "
        f"model's risk would lie along the solid line. Its RMSE is {rounded(kfold['rmse_own'])} around that risk and "
        f"{rounded(kfold['rmse_avg'])} around the average risk."
        + (f" The correlation is {rounded(kfold['correlation'])}." if "correlation" in kfold else ""),
        (6.4, 4.4),
        partial(_draw, finding=finding),
    )


def _draw(figure: Figure, finding: Finding) -> None:
    axes, average = figure.subplots(), finding.summary["truth"]["exact_mean"].value
    truth = [round(risk, 12) for risk in finding.figure_data["truth"]]
    axes.plot(truth, finding.figure_data["kfold"], "o", color=BLUE, alpha=0.45, markeredgewidth=0, label="a dataset")
    axes.axline((average, average), slope=1, color=INK, linewidth=1.2, label="its own risk")
    axes.axhline(average, color=ORANGE, linestyle="--", label="the average risk")
    axes.set(xlabel="True risk of the dataset's own model", ylabel="Cross-validated score")
    legend_below(figure, axes)


VIEW = View(
    tables=[
        Columns(
            "What cross-validation estimates",
            {"kfold": "K-fold"},
            {
                "rmse_own": "RMSE, own risk",
                "rmse_avg": "RMSE, average risk",
                "rmse_difference": "Own minus average",
                "correlation": "Correlation with own risk",
            },
        ),
        Columns("Their means", {"kfold": "K-fold", "truth": "true risk"}, {"mean": "Mean", "exact_mean": "Exact mean"}),
    ],
    charts=[
        Chart(
            "Root mean square error",
            {"around its own risk": ("kfold", "rmse_own"), "around the average risk": ("kfold", "rmse_avg")},
        )
    ],
    hint="The lower line is the risk that the score estimates better.",
    setting_plots=_plots,
)
