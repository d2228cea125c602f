"""Any study's headline measures against a swept parameter."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab.parameters import describe, show
from foldlab_analysis.drawing.plots import (
    BANDS,
    BARS,
    BLUE,
    INK,
    LEVEL,
    LINES,
    PALE,
    Plot,
    characters_across,
    draw_band,
    legend_below,
)
from foldlab_analysis.output.prose import joined, prose_of, quoted
from foldlab_analysis.views.layout import Chart, View
from foldlab_analysis.views.phrases import parameter_in_words
from foldlab_analysis.views.sentences import above, capital
from foldlab_analysis.views.words import exact_if_known

EXACT_ZERO = 1e-12  # below this a value is rounding, and has no place on a log scale
MAX_PANELS = 4
MAX_FIGURES = 12
MAX_MARKED_POINTS = 25

Panels = dict[str, list[Finding]]  # by title


def axis_of(request: Request) -> str:
    """The first swept parameter, unless a later one alone has too many values for panels."""
    return _long_lists_first(request)[0]


def sweep_plots(
    result: Result, request: Request, view: View, x: str = "", lesson: Callable[[list[Finding]], str] | None = None
) -> Iterator[Plot]:
    """`lesson` takes one panel's findings, and gives a caption its sentences on them."""
    x = x or axis_of(request)
    others = [name for name in _long_lists_first(request) if name != x]
    panels: Panels = {}
    for setting in request.settings:
        title = describe({name: getattr(setting, name) for name in others})
        panels.setdefault(title, []).append(result.findings[setting])
    titles = list(panels)
    pages = [titles[start : start + MAX_PANELS] for start in range(0, len(titles), MAX_PANELS)]
    for number, page in enumerate(pages[:MAX_FIGURES], start=1):
        shown = {title: panels[title] for title in page}
        caption = _caption(request, view, x, shown, lesson)
        if len(pages) > MAX_FIGURES:
            caption += f" Only the first {MAX_FIGURES * MAX_PANELS} of {len(panels)} panels are drawn."
        name = view.sweep_names.get(x, f"by-{x.replace('_', '-')}") + (f"-{number}" if len(pages) > 1 else "")
        rows, columns = _shape(view.charts, shown)
        each = min(max(3.2, 0.8 * len(request.grid[x])), 5) if isinstance(request.grid[x][-1], str) else 3.2
        size = (max(6.4, each * columns + 1.2), 2.9 * rows + 1.0)
        title = f"{view.tables[0].title}, by {x}"
        yield Plot(name, title, caption, size, partial(_draw, view=view, x=x, panels=shown))


def scale_x(axes: Axes, values: Sequence[Any], characters: float) -> None:
    """A log scale for values that grow by factors, and ticks that a parameter can take, on so many characters."""
    if not all(isinstance(value, int | float) for value in values):
        return
    ordered = np.unique(values)
    if ordered.size > 2 and ordered[0] > 0 and np.median(ordered) < ordered[0] + 0.3 * np.ptp(ordered):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        ratio = ordered[-1] / ordered[0]
        has_room = ratio < 30 or 20 * np.log10(ratio) < characters  # for three ticks a decade
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if has_room else (1,)))
        places = np.log(ordered)
    else:
        ticks, is_whole = max(3, int(characters / 8)), ordered.dtype.kind == "i"
        axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=is_whole, steps=[1, 2, 5, 10]))
        places = ordered
    longest = max(len(show(one)) for one in ordered.tolist())
    if ordered.size > 1 and characters * np.diff(places).min() > 1.25 * (longest + 0.5) * np.ptp(places):
        axes.set_xticks(ordered)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))


def log_y(axes: Axes, decades: float) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,), numticks=12))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _long_lists_first(request: Request) -> list[str]:
    return sorted(request.swept, key=lambda name: len(request.grid[name]) <= MAX_PANELS)


def _shape(charts: Sequence[Chart], panels: Panels) -> tuple[int, int]:
    return (1, len(charts)) if len(panels) == 1 else (len(charts), len(panels))


def _caption(
    request: Request, view: View, x: str, panels: Panels, lesson: Callable[[list[Finding]], str] | None
) -> str:
    title, findings = max(reversed(panels.items()), key=lambda panel: len(panel[1]))
    ends = _in_order(findings, x)
    sentences = [view.hint]
    if lesson or not _are_categories(findings, x):  # categories have no first and last
        moves = lesson(findings) if lesson else _largest_move(view.charts[0], x, ends[0], ends[-1])
        sentences += [f"Take the panel with {title}." if title and moves else "", moves]
    if ends[0].most_replicates():
        sentences.append(BARS if _are_categories(findings, x) else BANDS)
    shared, following = request.shown()
    if shared:
        sentences.append(f"Fixed: {describe(shared)}.")
    if following:
        sentences.append(f"These change too, as the table shows: {', '.join(following)}.")
    return joined(*sentences)


def _largest_move(chart: Chart, x: str, first: Finding, last: Finding) -> str:
    lines, moves = {}, {}
    for label, (method, measure) in chart.lines.items():
        line = lines[label] = method, exact_if_known(method, measure, first, last)
        start, end = first.get(*line), last.get(*line)
        if start and end and (above(start, end) or above(end, start)):
            moves[label] = abs(end.value - start.value)
    if not moves:
        return ""
    label = max(moves, key=moves.__getitem__)
    before, after = (quoted(finding, *lines[label]) for finding in (first, last))
    low, high = (f" at {x} = {show(getattr(finding.setting, x))}" for finding in (first, last))
    quantity = chart.label.partition(" (")[0]
    return prose_of([f'{quantity}: "{label}" goes from ', before, low, " to ", after, high, "."])


def _in_order(findings: list[Finding], x: str) -> list[Finding]:
    if _are_categories(findings, x):
        return findings
    return sorted(findings, key=lambda finding: getattr(finding.setting, x))


def _are_categories(findings: list[Finding], x: str) -> bool:
    return isinstance(_places(findings, x)[0], str)


def _places(findings: list[Finding], x: str) -> list[Any]:
    """Numbers if all values are, and otherwise words."""
    values = [getattr(finding.setting, x) for finding in findings]
    return values if all(type(value) in (int, float) for value in values) else list(map(show, values))


def _draw(figure: Figure, view: View, x: str, panels: Panels) -> None:
    charts = view.charts
    share_y: Any = "all" if view.one_scale else "row" if len(panels) > 1 else "none"
    grid = figure.subplots(*_shape(charts, panels), squeeze=False, sharex=True, sharey=share_y)
    across = characters_across(figure) / grid.shape[1] - 8  # less the y axis's labels
    everything = [finding for findings in panels.values() for finding in findings]
    x_label = capital(parameter_in_words(type(everything[0].setting), x))
    categories = list(dict.fromkeys(_places(everything, x))) if _are_categories(everything, x) else []
    styles: dict[str, dict[str, Any]] = {}
    for chart, row in zip(charts, grid.reshape(len(charts), len(panels)), strict=True):
        for label in chart.lines:
            styles.setdefault(label, LINES[len(styles) % len(LINES)])
        for axes, (title, findings) in zip(row, panels.items(), strict=True):
            if categories:
                by_category = {show(getattr(one.setting, x)): one for one in findings}
                _draw_categories(axes, chart, by_category, categories, styles, across)
            else:
                _draw_chart(axes, chart, x, _in_order(findings, x), styles)
            _draw_flat_lines(axes, chart, findings[0])
            axes.set_title(title.replace(", ", ",\n") if len(title) > 34 else title)
            axes.set_xlabel(textwrap.fill(x_label, int(across)))
            axes.tick_params(labelbottom=True)
        row[0].set_ylabel(textwrap.fill(chart.label, 16 if len(grid) > 1 else 40))
        high = max(axes.dataLim.intervaly.max() for axes in row)
        low = min(axes.dataLim.intervaly.min() for axes in row)
        if chart.log and low > EXACT_ZERO and high > 12 * low:
            log_y(row[0], np.log10(high / low))
    scale_x(grid[0, 0], _places(everything, x), across)
    legend_below(figure, *grid.flat)


def _draw_flat_lines(axes: Axes, chart: Chart, finding: Finding) -> None:
    for label, line in chart.flat.items():
        if found := finding.get(*line):
            axes.axhline(found.value, color=BLUE, label=label, zorder=1)
            axes.axhspan(
                found.value - 2 * found.mcse, found.value + 2 * found.mcse, color=BLUE, alpha=0.22, linewidth=0
            )


def _draw_chart(axes: Axes, chart: Chart, x: str, findings: list[Finding], styles: dict[str, dict[str, Any]]) -> None:
    def points(method: str, measure: str) -> tuple[list[Any], Any]:
        known = [(place, found) for place, one in placed if (found := one.get(method, measure))]
        return [place for place, _ in known], np.array([found for _, found in known]).reshape(-1, 3).T

    places = _places(findings, x)
    placed = list(zip(places, findings, strict=True))
    for label, (method, measure) in chart.lines.items():
        at, (value, mcse, _) = points(method, measure)
        style: dict[str, Any] = styles[label] | ({"marker": ""} if len(at) > MAX_MARKED_POINTS else {})
        draw_band(axes, at, value, mcse, label if at else "", style)
    for method, measure in chart.lines.values():
        at, (value, _, _) = points(method, f"exact_{measure}")
        if len(at) == len(places):
            axes.plot(at, value, color=INK, linewidth=0.6, label="exact", zorder=3)
    if chart.level:
        names, levels = zip(*map(chart.level, findings), strict=True)
        axes.plot(places, levels, label=names[0], zorder=1, **LEVEL)


def _draw_categories(
    axes: Axes,
    chart: Chart,
    findings: dict[str, Finding],
    categories: list[str],
    styles: dict[str, dict[str, Any]],
    characters: float,
) -> None:
    """Dots side by side: a line would suggest values between the categories."""
    places = {categories.index(category): finding for category, finding in findings.items()}
    lines = {label: line for label, line in chart.lines.items() if any(one.get(*line) for one in places.values())}
    for number, (label, (method, measure)) in enumerate(lines.items()):
        offset, style = 0.7 * (number + 0.5) / len(lines) - 0.35, styles[label]
        known = [(place + offset, *found) for place, one in places.items() if (found := one.get(method, measure))]
        at, values, errors, _ = np.array(known).T
        axes.vlines(at, values - 2 * errors, values + 2 * errors, color=style["color"], linewidth=1.2)
        axes.plot(at, values, linestyle="", marker=style["marker"], color=style["color"], label=label)
    if chart.level:
        names, levels = zip(*map(chart.level, places.values()), strict=True)
        starts = np.array(list(places)) - 0.5
        axes.hlines(levels, starts, starts + 1, label=names[0], zorder=1, **LEVEL)
    for place in range(1, len(categories)):
        axes.axvline(place - 0.5, color=PALE, linewidth=0.6, zorder=0)
    crowded = max(map(len, categories)) + 0.5 > characters / len(categories)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(categories)), [textwrap.fill(one, 24, max_lines=2) for one in categories], **slant)
    axes.set_xlim(-0.5, len(categories) - 0.5)
