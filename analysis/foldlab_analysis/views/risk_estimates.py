"""The story, tables and figures of risk-estimates."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.distributions import bulk, draw_histogram
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import BARS, BLUE, GREY, INK, LINES, ORANGE, Plot, legend_below
from foldlab_analysis.drawing.sweeps import axis_of, sweep_plots
from foldlab_analysis.output.prose import joined, says
from foldlab_analysis.output.rounding import brief
from foldlab_analysis.views import which_k
from foldlab_analysis.views.layout import Columns, Glimpse, Story, Topic, View, bias_and_spread, bias_label
from foldlab_analysis.views.phrases import dataset_and_model, folds_in_words
from foldlab_analysis.views.sentences import above, against_baseline, claim, flatters, leaning, listed, size
from foldlab_analysis.views.words import BASELINE, Words, best_known, extent, words_for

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


def _simulated(setting: Any) -> str:
    estimates = ["the score on its own training rows", "a hold-out set", folds_in_words(setting)]
    if setting.scoring().loss:  # the others need each row's own loss
        estimates.append("leave-one-out")
        if setting.resamples:
            estimates.append("the bootstrap")
    return f"{dataset_and_model(setting)}. Its true performance is estimated by {listed(dict.fromkeys(estimates))}."


def _answer(finding: Finding) -> str:
    summary, words = finding.summary, words_for([finding.setting])
    in_a_sentence = METHODS | {"train": f"the {_methods(words)['train']}", "holdout": "the hold-out"}
    names = {method: name for method, name in in_a_sentence.items() if method in summary}
    biases = listed(f"{name} {leaning(finding, method, words.flattering)}" for method, name in names.items())
    spreads = listed(f"<{method} spread> for {name}" for method, name in names.items() if method != "train")
    error_bar = claim(
        above(summary["kfold"]["spread"], summary["kfold"]["naive_se"]),
        "The usual error bar is too short to show that",
        "K-fold's naive bar averages <kfold naive_se>",
    )
    return says(
        finding,
        f"On average {biases}.",
        f"The spread around the truth is {spreads}.",
        error_bar,
        _on_the_bootstrap(finding),
        against_baseline(finding),
    )


def _on_the_bootstrap(finding: Finding) -> str:
    if "632" not in finding.summary:
        return ""
    sign = words_for([finding.setting]).flattering
    names = {"bootstrap": "the plain bootstrap", "oob": "out-of-bag", "632": "the .632 estimate", "632-plus": ".632+"}
    mixed_bias, plus_bias = finding.summary["632"]["bias"], finding.summary["632-plus"]["bias"]
    return claim(
        flatters(mixed_bias, sign) and above(size(mixed_bias), size(plus_bias)),
        ".632 trusts the training score too much",
        listed(f"{name} {leaning(finding, method, sign)}" for method, name in names.items()),
    )


STORY = Story(
    "Four ways to estimate a model's error",
    Topic.ESTIMATES,
    _simulated,
    _answer,
    {
        "Hold-out": "One part of the rows is kept from the model, and scored.",
        "K-fold": "The rows are cut into K folds, and each is scored by the model of the others.",
        "Leave-one-out": "K-fold with one row in each fold.",
        "Naive bar": "The standard deviation of the K fold scores, over the root of K.",
        "Bootstrap": "Models are fitted to resamples of the rows. Out-of-bag scores each on the rows that it lacks; "
        ".632 and .632+ mix that with the training score.",
    },
)


def _plots(finding: Finding) -> Iterator[Plot]:
    risk = words_for([finding.setting]).risk
    yield Plot(
        "errors",
        f"How far each estimate falls from the true {risk}",
        "A good estimate is centred on zero and narrow. Bumps come from scores on few rows, which can take few values.",
        (7.2, 5.6),
        partial(_draw_errors, finding=finding),
    )
    yield Plot(
        "naive-error-bar",
        "The naive error bar against the real spread",
        says(
            finding,
            "Each dataset gives its own error bar. These average <kfold naive_se>, while K-fold's real spread around",
            f"the true {risk} is <kfold spread>. A bar to the left of the solid line is too short.",
        ),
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
        yield replace(plot, caption=joined(plot.caption, f"Fixed: {describe(request.shown()[0])}."))
    else:
        yield from sweep_plots(result, request, view(words))


def _all_estimates(findings: dict[str, Finding]) -> Plot:
    """By the titles of their settings."""
    sentences = ["A good estimate has a bias near zero and a small spread, for few fits."]
    if biases := {title: abs(bias.value) for title, one in findings.items() if (bias := one.get("632", "bias"))}:
        worst = max(biases, key=biases.__getitem__)
        sentences.append(f"The bias of .632 is largest at {worst}." if worst else "")
        sentences.append(says(findings[worst], _on_the_bootstrap(findings[worst])))
    caption = joined(*sentences, BARS)
    return Plot(
        "all-estimates", "All estimates side by side", caption, (9.0, 5.4), partial(_draw_all, findings=findings)
    )


def _draw_all(figure: Figure, findings: dict[str, Finding]) -> None:
    words, labels = words_for([finding.setting for finding in findings.values()]), {}
    for method, label in _methods(words).items():
        if counts := sorted({fits.value for one in findings.values() if (fits := one.get(method, "fits"))}):
            cost = extent(f"{counts[0]:,.0f}", f"{counts[-1]:,.0f}")
            labels[method] = f"{label} ({cost} {'fit' if counts == [1] else 'fits'})"
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, measure in ((left, "bias"), (right, "spread")):
        series = {title: [one.get(method, measure) for method in labels] for title, one in findings.items()}
        draw_dots(axes, list(labels.values()), series)
    left.axvline(0, color=INK, linewidth=0.8, zorder=0)
    left.set_xlabel(bias_label(words.flattering))
    right.set(xlabel="Spread", xlim=(0, None))
    if len(findings) > 1:
        legend_below(figure, left)


def _draw_errors(figure: Figure, finding: Finding) -> None:
    errors, words = finding.figure_data["errors"], words_for([finding.setting])
    column, styles = figure.subplots(len(errors), sharex=True, sharey=True), dict(zip(METHODS, LINES, strict=False))
    for axes, method in zip(column, errors, strict=True):
        style, label = styles[method], _methods(words)[method]
        bias = best_known(finding, method, "bias")  # as the answer quotes it
        spread = finding.summary[method]["spread"]
        draw_histogram(axes, errors[method], style["color"])
        axes.axvline(0, color=INK, linewidth=1, label="no error")
        axes.axvline(bias.value, color=INK, linewidth=1, linestyle="--", label="mean error (bias)")
        axes.set_title(label.capitalize(), loc="left", fontweight="bold")
        axes.set_title(f"bias {brief(bias)}, spread {brief(spread)}".replace("-", "−"), loc="right")
    side = "left" if words.flattering == "negative" else "right"
    column[-1].set(xlabel=f"Estimate minus true {words.risk} (to the {side} it flatters)", xlim=bulk(*errors.values()))
    figure.supylabel("Share of datasets (%)", fontsize="medium")
    legend_below(figure, column[0])


def _draw_naive_bar(figure: Figure, finding: Finding) -> None:
    axes = figure.subplots()
    naive, spread = finding.summary["kfold"]["naive_se"], finding.summary["kfold"]["spread"]
    draw_histogram(axes, finding.figure_data["naive_se"], GREY)
    for estimate, label, color, dashes in ((naive, "mean naive bar", ORANGE, "--"), (spread, "real spread", BLUE, "-")):
        axes.axvline(estimate.value, color=color, linestyle=dashes, linewidth=2, label=f"{label}: {brief(estimate)}")
        axes.axvspan(estimate.value - 2 * estimate.mcse, estimate.value + 2 * estimate.mcse, color=color, alpha=0.2)
    axes.set(xlabel="Naive standard error of the K-fold estimate", ylabel="Share of datasets (%)")
    axes.set_xlim(right=max(bulk(finding.figure_data["naive_se"])[1], 1.1 * spread.value))
    legend_below(figure, axes)


def view(words: Words) -> View:
    return View(
        STORY,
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
                "The naive bar is the fold scores' standard deviation over the root of their number, on average.",
            ),
            Columns(
                "The estimates themselves",
                _methods(words) | {"truth": f"true {words.risk}"} | BASELINE,
                {"mean": "Mean", "exact_mean": "Exact mean", "sd": "Standard deviation", "fits": "Fits"},
                CENTROID_NOTE if words.only_centroid else "",
            ),
        ],
        charts=bias_and_spread(_methods(words), words.flattering),
        flattering=words.flattering,
        hint="A good estimate has both a bias near zero and a small spread.",
        setting_plots=_plots,
        sweep_plots=_sweep_plots,
        undrawn=("errors_n-10_balance-0.2", "naive-error-bar_n-10_balance-0.2"),
        glimpse=lambda _: Glimpse(words.score, _methods(words), {"holdout": "Hold-out", "kfold": "K-fold"}),
    )
