"""Tables and figures of grid-refinement."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from foldlab import Result
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.plots import LINES, Plot, draw_band, legend_below
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of

SCHEMES = {"validation": "one validation set", "cv": "cross-validation"}
KINDS = {"": "reported score", "-nested": "nested score", "-truth": "true risk"}
METHODS = {scheme + kind: f"{name}: {label}" for scheme, name in SCHEMES.items() for kind, label in KINDS.items()}
LOSSES = {"svc": "Error rate", "elastic-net": "Squared error"}


def _plots(result: Result) -> Iterator[Plot]:
    first_of_each = {dict(setting)["model"]: finding for setting, finding in reversed(result.findings.items())}
    for model, finding in reversed(first_of_each.items()):
        moves = "; ".join(
            f"with {name}, the reported score moves by {rounded(finding.summary[scheme]['change'])} and the true "
            f"risk by {rounded(finding.summary[f'{scheme}-truth']['change'])}"
            for scheme, name in SCHEMES.items()
        )
        caption = (
            f"Each round keeps the last winner, so the reported score cannot get worse. Over all rounds: {moves}. "
            f"Bands reach two Monte Carlo errors each way. Setting: {describe(dict(finding.setting))}."
        )
        yield Plot(f"rounds-{model}", f"Refining a grid, {model}", caption, (7.6, 3.9), partial(_draw, finding=finding))


def _draw(figure: Figure, finding: Finding) -> None:
    row, setting = figure.subplots(1, 2, sharey=True), dict(finding.setting)
    rounds = list(range(1, setting["rounds"] + 1))
    for axes, (scheme, name) in zip(row, SCHEMES.items(), strict=True):
        for style, (kind, label) in zip(LINES, KINDS.items(), strict=False):
            values, errors, _ = np.array([finding.summary[scheme + kind][f"round{one}"] for one in rounds]).T
            draw_band(axes, rounds, values, errors, label, style)
        axes.set(title=f"Choosing by {name}", xlabel="Round of refinement", xticks=rounds)
    row[0].set_ylabel(LOSSES[setting["model"]])
    legend_below(figure, *row)


VIEW = View(
    tables=[
        Columns(
            "Refining a grid",
            METHODS,
            {"round1": "First round", "mean": "Last round", "change": "Change", "bias": "Bias at the end"},
            "Values are error rates for the support vector classifier (svc) and squared errors for the elastic net.",
        )
    ],
    charts=[
        Chart("Bias at the end", lines_of({key: label for key, label in METHODS.items() if "truth" not in key}, "bias"))
    ],
    hint="A negative bias is a score that looks better than the model is.",
    result_plots=_plots,
    no_sweep_over=("model",),
)
