"""Tables and figures of risk-estimates."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.distributions import bulk, draw_histogram
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import BLUE, GREY, INK, LINES, ORANGE, Plot, legend_below
from foldlab_analysis.drawing.sweeps import axis_of, sweep_plots
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views import which_k
from foldlab_analysis.views.layout import Columns, View, bias_and_spread
from foldlab_analysis.views.sentences import bootstrap_sentence
from foldlab_analysis.views.words import BASELINE, Words, words_for

METHODS = {"train": "training error", "holdout": "hold-out", "kfold": "K-fold", "loo": "leave-one-out"}
RESAMPLED = {
    "repeated-holdout": "repeated hold-out",
    "bootstrap": "plain bootstrap",
    "oob": "out-of-bag",
    "632": ".632",
    "632-plus": ".632+",
}
MOST_COMPARED = 4  # settings in one dot chart

CENTROID_NOTE = (
    "A held-out row's model has fewer rows, and fewer of that row's own class unless the fold is balanced. "
    "That class's centroid is then the noisier one and lies further away, most of all in many dimensions. "
    "So leave-one-out overstates the risk even where there is no signal."
)


def _methods(words: Words) -> dict[str, str]:
    return METHODS | RESAMPLED | ({} if words.risk == "risk" else {"train": "training score"})


def _plots(finding: Finding) -> Iterator[Plot]:
    summary, words = finding.summary, words_for([finding.setting])
    risk, labels = words.risk, _methods(words)
    spreads = "; ".join(
        f"{labels[method]} {rounded(summary[method]['spread'])}" for method in METHODS if method in summary
    )
    yield Plot(
        "errors",
        f"How far each estimate falls from the true {risk}",
        "A good estimate is centred on zero and narrow. "
        f"The score on the training rows is off by {rounded(summary['train']['bias'])} on average. "
        f"The spreads are: {spreads}. Bumps come from scores on few rows, which can take few values.",
        (7.2, 5.6),
        partial(_draw_errors, finding=finding),
    )
    yield Plot(
        "naive-error-bar",
        "The naive error bar against the real spread",
        "Each dataset gives its own error bar: the fold scores' standard deviation over the root of their number. "
        f"These average {rounded(summary['kfold']['naive_se'])}, while K-fold's real spread around the true {risk} is "
        f"{rounded(summary['kfold']['spread'])}. A bar to the left of the solid line is too short.",
        (6.8, 4.0),
        partial(_draw_naive_bar, finding=finding),
    )
    if dict(finding.setting)["resamples"]:
        yield _all_estimates({"": finding})


def _sweep_plots(result: Result, request: Request) -> Iterator[Plot]:
    findings, words = [result.findings[setting] for setting in request.settings], words_for(request.settings)
    x = axis_of(request)
    if x == "folds" or ("folds" in request.swept and isinstance(request.grid[x][0], str)):  # names suit panels
        yield from sweep_plots(result, request, which_k.view(view(words)), "folds", which_k.lesson)
    elif any(request.grid["resamples"]) and len(findings) <= MOST_COMPARED:
        titles = [describe({name: getattr(one.setting, name) for name in request.swept}) for one in findings]
        plot = _all_estimates(dict(zip(titles, findings, strict=True)))
        yield replace(plot, caption=f"{plot.caption} Fixed: {describe(request.shown()[0])}.")
    else:
        yield from sweep_plots(result, request, view(words))


def _all_estimates(findings: dict[str, Finding]) -> Plot:
    """By the titles of their settings."""
    sentences = ["A good estimate has a bias near zero and a small spread, for few fits."]
    if biases := {title: abs(bias.value) for title, one in findings.items() if (bias := one.get("632", "bias"))}:
        worst = max(biases, key=biases.__getitem__)
        sentences += [f"The bias of .632 is largest at {worst}." if worst else "", bootstrap_sentence(findings[worst])]
    caption = " ".join(filter(None, [*sentences, "Bars reach two Monte Carlo errors each way."]))
    return Plot(
        "all-estimates", "All estimates side by side", caption, (9.0, 5.4), partial(_draw_all, findings=findings)
    )


def _draw_all(figure: Figure, findings: dict[str, Finding]) -> None:
    words, labels = words_for([finding.setting for finding in findings.values()]), {}
    for method, label in _methods(words).items():
        if counts := sorted({fits.value for one in findings.values() if (fits := one.get(method, "fits"))}):
            extent = " to ".join(dict.fromkeys(f"{count:,.0f}" for count in (counts[0], counts[-1])))
            labels[method] = f"{label} ({extent} fit{'s' * (counts != [1])})"
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, measure in ((left, "bias"), (right, "spread")):
        series = {title: [one.get(method, measure) for method in labels] for title, one in findings.items()}
        draw_dots(axes, list(labels.values()), series)
    left.axvline(0, color=INK, linewidth=0.8, zorder=0)
    left.set_xlabel(f"Bias: estimate minus true {words.risk}")
    right.set(xlabel="Spread", xlim=(0, None))
    if len(findings) > 1:
        legend_below(figure, left)


def _draw_errors(figure: Figure, finding: Finding) -> None:
    errors, words = finding.figure_data["errors"], words_for([finding.setting])
    column, styles = figure.subplots(len(errors), sharex=True, sharey=True), dict(zip(METHODS, LINES, strict=False))
    for axes, method in zip(column, errors, strict=True):
        style, label = styles[method], _methods(words)[method]
        bias, spread = finding.summary[method]["bias"], finding.summary[method]["spread"]
        draw_histogram(axes, errors[method], style["color"])
        axes.axvline(0, color=INK, linewidth=1, label="no error")
        axes.axvline(bias.value, color=INK, linewidth=1, linestyle="--", label="mean error (bias)")
        axes.set_title(label.capitalize(), loc="left", fontweight="bold")
        axes.set_title(f"bias {rounded(bias)},  spread {rounded(spread)}".replace("-", "−"), loc="right")
    column[-1].set(xlabel=f"Estimate minus true {words.risk}", xlim=bulk(*errors.values()))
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


def view(words: Words) -> View:
    return View(
        tables=[
            Columns(
                f"Bias and spread of {words.risk} estimates",
                _methods(words),
                {
                    "bias": "Bias",
                    "exact_bias": "Exact bias",
                    "spread": "Spread",
                    "rmse": "RMSE",
                    "naive_se": "Naive bar",
                },
                "Bias, spread and RMSE are the mean, standard deviation and root mean square of estimate minus "
                f"true {words.risk}. "
                "The naive bar is the mean of the fold scores' standard deviation over the root of their number.",
            ),
            Columns(
                "The estimates themselves",
                _methods(words) | {"truth": f"true {words.risk}"} | BASELINE,
                {"mean": "Mean", "exact_mean": "Exact mean", "sd": "Standard deviation", "fits": "Fits"},
                CENTROID_NOTE if words.only_centroid else "",
            ),
        ],
        charts=bias_and_spread(_methods(words)),
        hint="A good estimate has both a bias near zero and a small spread.",
        setting_plots=_plots,
        sweep_plots=_sweep_plots,
    )
