"""The controls that move through a sweep on the page."""

from typing import NamedTuple

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab.parameters import describe, show
from foldlab_analysis.output.naming import featured
from foldlab_analysis.output.prose import cell
from foldlab_analysis.views.phrases import parameter_in_words
from foldlab_analysis.views.registry import view_of

MOST_STOPS = 500  # a larger grid keeps its table, which loads far sooner


class Control(NamedTuple):
    label: str
    values: list[str]
    start: int
    is_slider: bool  # categories get a menu


class Bar(NamedTuple):
    label: str
    text: str
    left: str  # both in per cent
    width: str


class Stop(NamedTuple):
    """What the controls show at one setting."""

    key: str  # their positions
    simulated: str
    answer: str
    bars: list[Bar]


class Explorer(NamedTuple):
    fixed: str
    quantity: str
    controls: list[Control]
    stops: list[Stop]


def explorer_of(result: Result, request: Request) -> Explorer | None:
    if not request.swept or len(request.settings) > MOST_STOPS:
        return None
    view, findings = view_of(result, request), [result.findings[setting] for setting in request.settings]
    if view.charts:
        quantity, lines = view.charts[0].label, view.charts[0].lines
    else:
        table = view.tables[0]
        quantity, lines = table.measures["mean"], {label: (method, "mean") for method, label in table.methods.items()}
    values = [0, *(found.value for one in findings for line in lines.values() if (found := one.get(*line)))]
    low, span = min(values), max(values) - min(values) or 1  # one scale for the whole sweep
    numeric = {name: all(type(one) in (int, float) for one in request.grid[name]) for name in request.swept}
    ordered = {name: sorted(request.grid[name]) if numeric[name] else request.grid[name] for name in request.swept}

    def stop(finding: Finding) -> Stop:
        bars = []
        for label, line in lines.items():
            if found := finding.get(*line):
                left, width = 100 * (min(0, found.value) - low) / span, 100 * abs(found.value) / span
                bars.append(Bar(label, cell(finding, *line), f"{left:.2f}", f"{width:.2f}"))
        key = " ".join(str(ordered[name].index(getattr(finding.setting, name))) for name in request.swept)
        return Stop(key, view.story.simulated(finding.setting), view.story.answer(finding), bars)

    quoted = dict(featured(result))
    # The controls start at the setting that shares most values with the quoted one.
    start = max(reversed(request.settings), key=lambda one: sum(value == quoted[name] for name, value in one))
    controls = []
    for name in request.swept:
        label = parameter_in_words(result.study, name)
        place = ordered[name].index(getattr(start, name))
        controls.append(Control(label, list(map(show, ordered[name])), place, numeric[name]))
    return Explorer(describe(request.shown()[0]), quantity, controls, list(map(stop, findings)))
