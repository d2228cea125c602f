"""Tables and figures of risk-estimates."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab_analysis.drawing.distributions import bulk, draw_histogram
from foldlab_analysis.drawing.plots import BLUE, GREY, INK, LINES, ORANGE, Plot, legend_below
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Columns, View, bias_and_spread

METHODS = {"train": "training error", "holdout": "hold-out", "kfold": "K-fold", "loo": "leave-one-out"}


def _plots(finding: Finding) -> Iterator[Plot]:
    summary = finding.summary
    yield Plot(
        "errors",
        "How far each estimate falls from the true risk",
        "A good estimate is centred on zero and narrow. "
        f"The training error is off by {rounded(summary['train']['bias'])} on average. "
        f"The hold-out has a spread of {rounded(summary['holdout']['spread'])}, and K-fold one of "
        f"{rounded(summary['kfold']['spread'])}. A score on few rows takes few values, which shows as bumps.",
        (7.2, 5.6),
        partial(_draw_errors, finding=finding),
    )
    yield Plot(
        "naive-error-bar",
        "The naive error bar against the real spread",
        "Each dataset gives its own error bar: the fold scores' standard deviation over the root of their number. "
        f"These average {rounded(summary['kfold']['naive_se'])}, while K-fold's real spread around the true risk is "
        f"{rounded(summary['kfold']['spread'])}. A bar to the left of the solid line is too short.",
        (6.8, 4.0),
        partial(_draw_naive_bar, finding=finding),
    )


def _draw_errors(figure: Figure, finding: Finding) -> None:
    column = figure.subplots(len(METHODS), sharex=True, sharey=True)
    errors = finding.figure_data["errors"]
    for axes, style, (method, label) in zip(column, LINES, METHODS.items(), strict=False):
        bias, spread = finding.summary[method]["bias"], finding.summary[method]["spread"]
        draw_histogram(axes, errors[method], style["color"])
        axes.axvline(0, color=INK, linewidth=1, label="no error")
        axes.axvline(bias.value, color=INK, linewidth=1, linestyle="--", label="mean error (bias)")
        axes.set_title(label.capitalize(), loc="left", fontweight="bold")
        axes.set_title(f"bias {rounded(bias)},  spread {rounded(spread)}".replace("-", "−"), loc="right")
    column[-1].set(xlabel="Estimate minus true risk", xlim=bulk(*errors.values()))
    figure.supylabel("Share of datasets (%)", fontsize="medium")
    legend_below(figure, column[0])


def _draw_naive_bar(figure: Figure, finding: Finding) -> None:
    axes = figure.subplots()
    naive, spread = finding.summary["kfold"]["naive_se"], finding.summary["kfold"]["spread"]
    draw_histogram(axes, finding.figure_data["naive_se"], GREY)
    for estimate, label, color, dashes in ((naive, "mean naive bar", ORANGE, "--"), (spread, "real spread", BLUE, "-")):
        axes.axvline(estimate.value, color=color, linestyle=dashes, linewidth=2, label=f"{label}: {rounded(estimate)}")
        axes.axvspan(estimate.value - 2 * estimate.mcse, estimate.value + 2 * estimate.mcse, color=color, alpha=0.2)
    axes.set(xlabel="Naive standard error of the K-fold estimate", ylabel="Share of datasets (%)")
    axes.set_xlim(right=max(bulk(finding.figure_data["naive_se"])[1], 1.1 * spread.value))
    legend_below(figure, axes)


VIEW = View(
    tables=[
        Columns(
            "Bias and spread of risk estimates",
            METHODS,
            {"bias": "Bias", "exact_bias": "Exact bias", "spread": "Spread", "rmse": "RMSE", "naive_se": "Naive bar"},
            "Bias, spread and RMSE are the mean, standard deviation and root mean square of estimate minus true risk. "
            "The naive bar is the mean of the fold scores' standard deviation over the root of their number.",
        ),
        Columns(
            "The estimates themselves",
            METHODS | {"truth": "true risk"},
            {"mean": "Mean", "exact_mean": "Exact mean", "sd": "Standard deviation", "fits": "Fits"},
            "A held-out row's model has fewer rows, and fewer of that row's own class unless the fold is balanced. "
            "That class's centroid is then the noisier one and lies further away, most of all in many dimensions. "
            "So leave-one-out overstates the risk even where there is no signal.",
        ),
    ],
    charts=bias_and_spread(METHODS),
    hint="A good estimate has both a bias near zero and a small spread.",
    setting_plots=_plots,
)
