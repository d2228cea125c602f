"""Tables and the figure of an audit."""

import textwrap
from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from foldlab.auditing.result import remarks
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.plots import BLUE, GREY, ORANGE, PALE, Plot
from foldlab_analysis.output.rounding import short
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import View

SCORES = {
    "flat": "flat: the best candidate's score",
    "nested": "nested: the score to report",
    "flat-nested": "flat minus nested",
    "bootstrap": "flat with the bootstrap correction",
    "baseline": "baseline: one constant prediction",
}
MAX_FOLDS_LISTED, MAX_CANDIDATES_DRAWN = 25, 10


def _choices(finding: Finding) -> list[int]:
    return [int(own["candidate"].value) - 1 for name, own in finding.summary.items() if name.startswith("fold-")]


def _winner(finding: Finding) -> int:
    return int(finding.summary["flat"]["candidate"].value) - 1


def _tables(finding: Finding) -> Iterator[Table]:
    summary, labels, choices = finding.summary, finding.figure_data["candidates"], _choices(finding)
    interval = " to ".join(f"{summary['nested'][end].value:z.4g}" for end in ("low", "high"))
    yield Table(
        "Audit",
        ["Score", "Mean of folds", "Pooled", "95% interval"],
        [
            [label, *(short(finding.get(method, one)) for one in ("mean", "pooled")), interval * (method == "nested")]
            for method, label in SCORES.items()
        ],
        f"{finding.figure_data['rows']:,} rows; {describe(dict(finding.setting))}. A ± is one Monte Carlo standard "
        "error, between repeats or resamples; --repeats shows how much the scores owe to the shuffle.",
    )
    if len(choices) <= MAX_FOLDS_LISTED:
        rows = [
            [str(k), labels[own], short(finding.get(f"fold-{k}", "mean"))] for k, own in enumerate(choices, start=1)
        ]
        yield Table("What each outer fold chose", ["Fold", "Candidate", "Its score on the fold"], rows)
    else:
        rows = [[labels[own], str(choices.count(own))] for own in sorted(set(choices))]
        yield Table("What the outer folds chose", ["Candidate", "Folds"], rows, "summary.csv lists each fold.")
    yield Table(
        "Parameters to use",
        ["From one more selection on all rows"],
        [[labels[_winner(finding)]]],
        "\n".join(remarks(finding)),
    )


def _plots(finding: Finding) -> Iterator[Plot]:
    caption = (
        "Left: report the nested score. The bar is the 95% interval around the pooled nested score, marked by a "
        "tick, and tends to be too narrow. The distance to the flat score is the tuning's share, and the baseline is "
        "the score to beat. Right: folds that disagree mean that the data do not separate those candidates."
    )
    yield Plot("audit", "Audit", caption, (10.0, 4.0), partial(_draw, finding=finding))


def _draw(figure: Figure, finding: Finding) -> None:
    (left, right), summary = figure.subplots(1, 2), finding.summary
    names = {"flat": "flat", "bootstrap": "corrected", "nested": "nested", "baseline": "baseline"}
    colors = {"flat": ORANGE, "nested": BLUE}
    shown = [method for method in names if method in summary]
    for place, method in enumerate(shown):
        left.plot(summary[method]["mean"].value, place, "o", color=colors.get(method, GREY), markersize=8)
    left.hlines(shown.index("nested"), summary["nested"]["low"].value, summary["nested"]["high"].value, color=BLUE)
    left.plot(summary["nested"]["pooled"].value, shown.index("nested"), "|", color=BLUE, markersize=16)
    left.set_yticks(range(len(shown)), [f"{names[method]}\n{short(summary[method]['mean'])}" for method in shown])
    left.set(ylim=(len(shown) - 0.5, -0.5), xlabel=dict(finding.setting)["metric"])
    left.set_title(f"Flat minus nested:\n{short(summary['flat-nested']['mean'])}")
    choices, winner, labels = _choices(finding), _winner(finding), finding.figure_data["candidates"]
    ranked = sorted(range(len(labels)), key=lambda own: (own != winner, -choices.count(own)))
    drawn = sorted(ranked[:MAX_CANDIDATES_DRAWN])
    marks = [(fold, drawn.index(own)) for fold, own in enumerate(choices, start=1) if own in drawn]
    right.axhspan(drawn.index(winner) - 0.4, drawn.index(winner) + 0.4, color=PALE)
    right.plot(*zip(*marks, strict=True), "s" if len(choices) <= 30 else "|", color=BLUE, markersize=8)
    right.set_yticks(range(len(drawn)), [textwrap.fill(labels[own], 24, max_lines=2) for own in drawn])
    right.set(ylim=(len(drawn) - 0.5, -0.5), xlim=(0.5, len(choices) + 0.5), xlabel="Outer fold")
    right.set_title("Each fold's choice\n(shaded: the one to use)")
    right.xaxis.set_major_locator(MaxNLocator(integer=True))


VIEW = View(tables=[], charts=[], setting_plots=_plots, setting_tables=_tables)
