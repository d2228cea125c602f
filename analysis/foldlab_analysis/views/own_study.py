"""How a user's own study is told and shown."""

from collections.abc import Iterator
from typing import Any

from foldlab import Result
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.prose import joined, prose_of, quoted
from foldlab_analysis.output.stand_in import description_of
from foldlab_analysis.views.layout import Chart, Columns, Story, Topic, View, lines_of

MOST_QUOTED = 6  # methods


def view(result: Result) -> View:
    summary = next(iter(result.findings.values())).summary
    methods = {method: method for method in summary}
    measures = {measure: measure for method in summary for measure in summary[method]}
    charts = [
        Chart(measure, lines_of({name: name for name in methods if measure in summary[name]}, measure))
        for measure in result.study.headline
    ]
    title = result.study.model_config.get("title") or result.study.name
    story = Story(title, Topic.OWN, _simulated, _answer)
    return View(story, [Columns(title, methods, measures)], charts, setting_plots=_plots)


def _simulated(setting: Any) -> str:
    return joined(description_of(type(setting)), f"Setting: {describe(dict(setting))}." if dict(setting) else "")


def _answer(finding: Finding) -> str:
    sentences = []
    for method, measures in list(finding.summary.items())[:MOST_QUOTED]:
        shown = [measure for measure in finding.setting.headline if measure in measures] or list(measures)[:1]
        numbers = [part for measure in shown for part in (", ", f"{measure} ", quoted(finding, method, measure))]
        sentences.append(prose_of([f"{method}: ", *numbers[1:], "."]))
    return joined(*sentences)


def _plots(finding: Finding) -> Iterator[Plot]:
    if scores := finding.figure_data.get("scores"):
        caption = "Each value's distribution over the replicates."
        yield scores_plot("values", "The values", caption, finding, {name: name for name in scores}, "value")
