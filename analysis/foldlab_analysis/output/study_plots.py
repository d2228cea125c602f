"""A result's figures."""

from collections.abc import Iterator
from dataclasses import replace

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.parameters import describe
from foldlab_analysis.drawing.dots import charts_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.drawing.sweeps import sweep_plots
from foldlab_analysis.output.naming import featured, name_for, quoted_request
from foldlab_analysis.output.prose import joined
from foldlab_analysis.views.layout import View
from foldlab_analysis.views.registry import view_of
from foldlab_analysis.views.words import credits


def plots_of(result: Result) -> list[Plot]:
    """Every figure, each under a name of its own. The first is the main one."""
    view, quoted = view_of(result), quoted_request(result)
    plots: dict[str, Plot] = {}
    for request in result.requests:
        for plot in _sweep_plots(result, request) if request.swept else _setting_plots(result, request):
            name = name_for(result, request, plot.name, plots)
            plots[name] = replace(plot, name=name)
    for plot in (*_setting_plots(result, quoted), *view.result_plots(result, result.findings[featured(result)])):
        plots.setdefault(plot.name, plot)
    if not plots and view.charts:
        plot = charts_plot("at-a-glance", view.tables[0].title, view, result.findings[featured(result)])
        plots[plot.name] = _with_setting(plot, quoted)
    return [plot for name, plot in plots.items() if name not in view.undrawn]


def _sweep_plots(result: Result, request: Request) -> Iterator[Plot]:
    view = view_of(result, request)
    if view.charts and any(_needs_sweep(request, view, name) for name in request.swept):
        for plot in view.sweep_plots(result, request) if view.sweep_plots else sweep_plots(result, request, view):
            yield replace(plot, caption=joined(plot.caption, *credits(request.settings)))


def _setting_plots(result: Result, request: Request) -> list[Plot]:
    plots = view_of(result, request).setting_plots(result.findings[request.settings[0]])
    return [_with_setting(plot, request) for plot in plots]


def _with_setting(plot: Plot, request: Request) -> Plot:
    setting = f"Setting: {describe(shared)}." if (shared := request.shown()[0]) else ""
    return replace(plot, caption=joined(plot.caption, setting, *credits(request.settings)))


def _needs_sweep(request: Request, view: View, name: str) -> bool:
    return name not in view.no_sweep_over or request.grid[name] != list(request.study.default_sweep[name])
