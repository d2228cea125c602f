"""The story, tables and figures of an audit."""

import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldlab.auditing.result import choices_of, lead, remarks, winner_of
from foldlab.auditing.study import Account
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.plots import BLUE, GREY, INK, LINES, ORANGE, Plot, characters_across, legend_below
from foldlab_analysis.output.prose import joined, says
from foldlab_analysis.output.rounding import short, significant
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import Story, Topic, View

SCORES = {
    "nested": "nested: the score to report",
    "flat": "flat: the best candidate's score",
    "flat-nested": "flat minus nested",
    "bootstrap": "flat with the bootstrap correction",
    "baseline": "baseline: one constant prediction",
}
MAX_FOLDS_LISTED, MOST_LABELS, MOST_LINES_ABOVE = 25, 8, 3
CURVES = [style for style in LINES[:6] if style["color"] != BLUE]  # blue is the nested score's


def _interval(finding: Finding) -> list[float]:
    return [found.value for end in ("low", "high") if (found := finding.get("nested", end))]


def _tables(finding: Finding) -> Iterator[Table]:
    labels, choices = Account(**finding.figure_data).candidates, choices_of(finding)
    interval = " to ".join(significant(end, 4) for end in _interval(finding)) or "none"
    rows = [
        [label, short(finding.get(method, "mean")), interval if method == "nested" else ""]
        for method, label in SCORES.items()
        if method in finding.summary
    ]
    note = f"Setting: {describe(dict(finding.setting))}. A ± is one Monte Carlo standard error."
    yield Table("Audit", ["Score", "Value", "95% interval"], rows, note, lead(finding))
    if len(choices) <= MAX_FOLDS_LISTED:
        rows = [
            [str(fold), labels[choice], short(finding.get(f"fold-{fold}", "mean"))]
            for fold, choice in enumerate(choices, start=1)
        ]
        yield Table("What each outer fold chose", ["Fold", "Candidate", "Its score on the fold"], rows)
    else:
        rows = [[labels[choice], str(choices.count(choice))] for choice in sorted(set(choices))]
        yield Table("What the outer folds chose", ["Candidate", "Folds"], rows, "summary.csv lists each fold.")
    best = [[labels[winner_of(finding)]]]
    yield Table("Parameters to use", ["From one more selection on all rows"], best, "\n".join(remarks(finding)))


def _plots(finding: Finding) -> Iterator[Plot]:
    caption = (
        "Left: each candidate's cross-validated score. The best one's is the flat score, which owes something to luck. "
        "Right: the nested score is the one to report, and the baseline the one to beat."
    )
    yield Plot("audit", "Audit", joined(*lead(finding), caption), (10.0, 4.8), partial(_draw, finding=finding))


def _draw(figure: Figure, finding: Finding) -> None:
    account = Account(**finding.figure_data)
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    if account.adjustments:
        width = int(characters_across(figure))
        above = textwrap.fill(" ".join(account.adjustments), width, max_lines=MOST_LINES_ABOVE, placeholder=" …")
        figure.suptitle(above, x=0.01, ha="left", fontsize="small")
    _draw_grid(left, finding, account)
    _draw_scores(right, finding)
    left.set_ylabel(dict(finding.setting)["metric"])
    right.set_xlabel(dict(finding.setting)["metric"])
    legend_below(figure, left)


def _draw_grid(axes: Axes, finding: Finding, account: Account) -> None:
    scores = np.array([finding.summary[f"candidate-{number + 1}"]["mean"].value for number in range(len(account.grid))])
    if name := _axis_parameter(account):
        places, curves = np.array([parameters[name] for parameters in account.grid], float), dict[str, list[int]]()
        for candidate in np.argsort(places):
            others = {key: value for key, value in account.grid[candidate].items() if key != name}
            curves.setdefault(textwrap.shorten(describe(others), 40) or "candidates", []).append(candidate)
        for number, (label, members) in enumerate(curves.items()):
            plain = {"color": GREY, "marker": ".", "linewidth": 0.8, "label": "candidates"}
            style = CURVES[number] | {"label": label} if len(curves) <= len(CURVES) else plain
            axes.plot(places[members], scores[members], **style)
        ticks = np.unique(places)
        axes.set(xlabel=name, xscale="log" if ticks[0] > 0 and ticks[-1] >= 20 * ticks[0] else "linear")
        if ticks.size <= MOST_LABELS and (axes.get_xscale() == "log" or np.diff(ticks).min() > np.ptp(ticks) / 15):
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.set_xticks([], minor=True)
    else:  # categories, which no line joins
        places = np.arange(1.0, len(scores) + 1)
        axes.plot(places, scores, "s", color=ORANGE, label="candidates")
        axes.set(xlabel="Candidate", xlim=(0.5, len(scores) + 0.5))
        if len(scores) <= MOST_LABELS:
            width = max(8, 50 // len(scores))
            axes.set_xticks(
                places, [textwrap.fill(one, width, max_lines=3, placeholder="…") for one in account.candidates]
            )
    best = winner_of(finding)
    axes.plot(places[best], scores[best], "o", color=INK, fillstyle="none", markersize=14, label="best")
    axes.axhline(finding.summary["nested"]["mean"].value, color=BLUE, label="nested score", zorder=1)
    if ends := _interval(finding):
        axes.axhspan(ends[0], ends[1], color=BLUE, alpha=0.12, linewidth=0, label="its 95% interval")


def _axis_parameter(account: Account) -> str | None:
    """The one with the most values, of those that are a number in every candidate."""
    counts = {
        name: len({parameters[name] for parameters in account.grid})
        for name in account.grid[0]
        if all(isinstance(parameters.get(name), int | float) for parameters in account.grid)
    }
    return max((name for name in counts if counts[name] > 1), key=counts.__getitem__, default=None)


def _draw_scores(axes: Axes, finding: Finding) -> None:
    names = {"flat": "flat", "bootstrap": "corrected", "nested": "nested", "baseline": "baseline"}
    shown = {method: found.value for method in names if (found := finding.get(method, "mean"))}
    for place, (method, score) in enumerate(shown.items()):
        axes.plot(score, place, "o", color={"flat": ORANGE, "nested": BLUE}.get(method, GREY), markersize=8)
    if ends := _interval(finding):
        axes.plot(ends, [list(shown).index("nested")] * 2, "|-", color=BLUE, markersize=10)
    axes.set_yticks(range(len(shown)), [f"{names[method]}\n{significant(score)}" for method, score in shown.items()])
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=4)


def _simulated(setting: Any) -> str:
    done = "scored" if setting.inner_folds == "none" else "tuned and scored"
    return f"Nothing is simulated: {setting.model} is {done} on your own rows."


def _answer(finding: Finding) -> str:
    flat = "The best candidate's own score is <flat mean>, and the nested score <nested mean>."
    if len(Account(**finding.figure_data).candidates) == 1:
        flat = "With one candidate nothing is tuned, so the score owes nothing to tuning."
    return joined(*lead(finding), says(finding, flat))


TERMS = {
    "Flat": "The best candidate's cross-validated score. It owes something to luck.",
    "Nested": "The score of the whole search, on rows that had no part in the choice.",
}
STORY = Story("Audit of a tuned model", Topic.OWN, _simulated, _answer, TERMS)
VIEW = View(STORY, tables=[], charts=[], setting_plots=_plots, setting_tables=_tables)
