"""A result's tables and figures."""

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


def view_of(result: Result) -> View:
    return VIEWS.get(result.study) or View.plain(result)


def tables_of(result: Result, request: Request) -> list[Table]:
    view = view_of(result)
    layouts = view.tables[:1] if request.swept else view.tables
    tables = [_table(result, request, columns) for columns in layouts]
    own = () if request.swept else view.setting_tables(result.findings[request.settings[0]])
    return [*(table for table in tables if table.rows), *own]


def featured(result: Result) -> Study:
    """The setting that stands for a study: its view's choice if that was run, or else the first request's last."""
    wanted = {name: field.default for name, field in result.study.model_fields.items()} | {**view_of(result).featured}
    return next((one for one in result.findings if dict(one) == wanted), result.requests[0].settings[-1])


def departures(study: type[Study], values: Mapping[str, object], also: Container[str] = ()) -> tuple[str, ...]:
    """For names: the values that are not the study's one default, and those of `also`."""
    fields = study.model_fields
    return tuple(
        f"{name}-{show(value)}"
        for name, value in values.items()
        if name in also
        or name in study.default_sweep
        or not (fields[name].is_required() or value == fields[name].default)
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
    view = view_of(result)
    for request in result.requests:
        changes = departures(result.study, request.fixed)
        if view.charts and any(_needs_sweep(request, view, name) for name in request.swept):
            yield from ((plot, changes) for plot in sweep_plots(result, request, view))
        elif not request.swept:
            for plot in view.setting_plots(result.findings[request.settings[0]]):
                yield replace(plot, caption=f"{plot.caption} Setting: {describe(request.fixed)}."), changes
    yield from ((plot, ()) for plot in view.result_plots(result))


def _needs_sweep(request: Request, view: View, name: str) -> bool:
    return name not in view.no_sweep_over or request.grid[name] != list(request.study.default_sweep[name])


def _table(result: Result, request: Request, columns: Columns) -> Table:
    findings = [result.findings[setting] for setting in request.settings]
    measures = [
        measure
        for measure in columns.measures
        if any(finding.get(method, measure) for finding in findings for method in columns.methods)
    ]
    named = len(columns.methods) > 1
    rows = [
        [
            *(show(getattr(finding.setting, name)) for name in request.swept),
            *([label] if named else []),
            *(rounded(found) if (found := finding.get(method, measure)) else "" for measure in measures),
        ]
        for finding in findings
        for method, label in columns.methods.items()
        if method in finding.summary
    ]
    header = [*request.swept, *(["Method"] if named else []), *(columns.measures[measure] for measure in measures)]
    counts = sorted({finding.most_replicates() for finding in findings} - {0}) or [0]
    extent = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    basis = f"{extent} replicates, seed {result.seed}; ± is one Monte Carlo standard error." if counts[0] else "Exact."
    if request.swept and len(counts) > 1 and request.effort.replicates and issubclass(result.study, Simulation):
        basis += " A setting that another table has too keeps that table's replicates, if they are more."
    setting = f"Setting: {describe(request.fixed)}." if request.fixed else ""
    title = columns.title + (f", by {' and '.join(request.swept)}" if request.swept else "")
    return Table(title, header, rows, " ".join(filter(None, [setting, basis, columns.note, *request.left_out])))
