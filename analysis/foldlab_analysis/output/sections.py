"""A result's tables and figures."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count

from foldlab import Result, Simulation, Study
from foldlab.engine.plan import Request
from foldlab.parameters import describe, show
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.drawing.sweeps import sweep_plots
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import Columns, View
from foldlab_analysis.views.registry import VIEWS
from foldlab_analysis.views.words import about_the_truth, credits, words_for


def view_of(result: Result, request: Request | None = None) -> View:
    """In words that are true of one request's settings, or by default of all."""
    view = VIEWS.get(result.study) or View.plain(result)
    return view if isinstance(view, View) else view(words_for(request.settings if request else list(result.findings)))


def tables_of(result: Result, request: Request) -> list[Table]:
    view = view_of(result, request)
    # Between models, or beside a baseline, the sizes in a later table matter as much as the first one's errors.
    has_baseline = any("baseline" in result.findings[setting].summary for setting in request.settings)
    whole = not request.swept or has_baseline or {"model", "population", "metric"} & {*request.swept}
    layouts = view.tables if whole else view.sweep_tables
    tables = [_table(result, request, columns) for columns in layouts]
    own = () if request.swept else view.setting_tables(result.findings[request.settings[0]])
    return [*(table for table in tables if table.rows), *own]


def featured(result: Result) -> Study:
    """The setting that stands for a study: its view's choice if that was run, or else the first request's last."""
    wanted = result.study.usual_values({}) | {**view_of(result).featured}
    return next((one for one in result.findings if dict(one) == wanted), result.requests[0].settings[-1])


def departures(study: type[Study], values: Mapping[str, object], also: Container[str] = ()) -> tuple[str, ...]:
    """For names: the values that are not the study's one default, and those of `also`."""
    fields, usual = study.model_fields, study.usual_values(values)
    return tuple(
        re.sub(r"[^\w.+-]+", "-", f"{name}-{show(value)}").rstrip("-")
        for name, value in values.items()
        if name in also or name in study.default_sweep or not (fields[name].is_required() or value == usual[name])
    )


def free_name(name: str, changes: tuple[str, ...], taken: Container[str]) -> str:
    """The name; if that is taken, with its setting's departures; and at last with a number."""
    longer = "_".join([name, *changes])
    return next(one for one in chain([name, longer], (f"{longer}_{number}" for number in count(2))) if one not in taken)


def plots_of(result: Result) -> list[Plot]:
    """Every figure, each under a name of its own."""
    plots: dict[str, Plot] = {}
    for plot, changes in _plots(result):
        name = free_name(plot.name, changes, plots)
        plots[name] = replace(plot, name=name)
    return list(plots.values())


def _plots(result: Result) -> Iterator[tuple[Plot, tuple[str, ...]]]:
    for request in result.requests:
        view, changes = view_of(result, request), departures(result.study, request.fixed)
        if view.charts and any(_needs_sweep(request, view, name) for name in request.swept):
            own = view.sweep_plots
            for plot in own(result, request) if own else sweep_plots(result, request, view):
                yield replace(plot, caption=" ".join([plot.caption, *credits(request.settings)])), changes
        elif not request.swept:
            for plot in view.setting_plots(result.findings[request.settings[0]]):
                caption = [plot.caption, f"Setting: {describe(request.shown()[0])}.", *credits(request.settings)]
                yield replace(plot, caption=" ".join(caption)), changes
    yield from ((plot, ()) for plot in view_of(result).result_plots(result))


def _needs_sweep(request: Request, view: View, name: str) -> bool:
    return name not in view.no_sweep_over or request.grid[name] != list(request.study.default_sweep[name])


def _table(result: Result, request: Request, columns: Columns) -> Table:
    findings = [result.findings[setting] for setting in request.settings]
    measures = [
        measure
        for measure in columns.measures
        if any(finding.get(method, measure) for finding in findings for method in columns.methods)
    ]
    named, (shared, following) = len(columns.methods) > 1, request.shown()
    rows = [
        [
            *(show(getattr(finding.setting, name)) for name in request.swept),
            *(show(finding.setting.shown_parameters().get(name, "")) for name in following),
            *([label] if named else []),
            *(rounded(found) if (found := finding.get(method, measure)) else "" for measure in measures),
        ]
        for finding in findings
        for method, label in columns.methods.items()
        if method in finding.summary
    ]
    header = [
        *request.swept,
        *following,
        *(["Method"] if named else []),
        *(columns.measures[measure] for measure in measures),
    ]
    counts = sorted({finding.most_replicates() for finding in findings} - {0}) or [0]
    extent = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    basis = f"{extent} replicates, seed {result.seed}; ± is one Monte Carlo standard error." if counts[0] else "Exact."
    if request.swept and len(counts) > 1 and request.effort.replicates and issubclass(result.study, Simulation):
        basis += " A setting that another table has too keeps that table's replicates, if they are more."
    if request.is_shortened:
        basis += " For more digits, add --replicates or --precision."
    setting = f"Setting: {describe(shared)}." if shared else ""
    title = columns.title + (f", by {' and '.join(request.swept)}" if request.swept else "")
    notes = [setting, basis, columns.note, *about_the_truth(findings), *credits(request.settings), *request.notes]
    return Table(title, header, rows, " ".join(filter(None, notes)))
