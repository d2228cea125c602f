"""What a visitor may set. The controls and their limits both come from the parameter classes."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from foldlab import Study
from foldlab.errors import refusal, unknown
from foldlab.models.registry import MODELS
from foldlab.parameters import Parameters, show
from foldlab_analysis.views.registry import usual_view

SIZE_FACTOR, OTHER_FACTOR = 10, 3  # how far a slider reaches past the reference run's largest value
ROUND = (10, 12, 14, 16, 18, 20, 24, 30, 36, 40, 50, 60, 70, 80, 90)  # a slider's stops within each decade
MOST_SEED = 999_999_999
# The only estimator parameters that a browser can name
FIXED_MODELS = [
    f"{name}:{parameter}={value}"
    for name, model in MODELS.items()
    for parameter, values in model.grid.items()
    for value in values
    if value is not None
]


class Control(NamedTuple):
    """A menu if it has choices. Otherwise a box, with a slider if it has stops."""

    name: str
    label: str
    default: str
    choices: list[str]
    stops: list[str]
    most: int | None  # this page's limit of size


@cache
def controls_of(study: type[Study]) -> dict[str, Control]:
    """Menus first. A parameter that is neither a number nor one of a list, such as a file, gets none."""
    controls = [_control(study, name) for name in study.model_fields]
    menus_first = sorted(filter(None, controls), key=lambda control: not control.choices)
    return {control.name: control for control in (*menus_first, Control("seed", "seed", "0", [], [], MOST_SEED))}


def starting_values(study: type[Study]) -> dict[str, Any]:
    """One value for each parameter whose default is a list: the one that the study's story quotes."""
    featured = usual_view(study).featured
    return {name: featured.get(name, study.model_fields[name].default) for name in study.default_sweep}


def check_typed(study: type[Study], typed: Mapping[str, str]) -> None:
    """Refuse all that the controls do not offer. The study's own checks come later."""
    controls = controls_of(study)
    for name, text in typed.items():
        if name not in controls:
            raise unknown("parameter", name, controls)
        control = controls[name]
        if control.choices and text not in control.choices:
            raise refusal(name, text, "this page takes only the choices of its menu")
        if control.most is not None and _size(text) > control.most:
            raise refusal(name, text, f"this page takes at most {control.most:,}, and the command line more")


def _size(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return 0  # a word, which the study takes or refuses


def _control(study: type[Study], name: str) -> Control | None:
    field, schema = study.model_fields[name], _schemas(study)[name]
    default = starting_values(study).get(name, field.default)
    label, text = field.description or name, "" if default is None else show(default)
    words = schema.get("enum") or schema.get("examples") or []
    if words:
        takes_fixed = set(words) == set(MODELS) and "grid" not in study.model_fields
        return Control(name, label, text, [*words, *FIXED_MODELS] if takes_fixed else words, [], None)
    number, *others = schema.get("anyOf", [schema])
    largest = max(_used_values(study, name), default=0)
    if number.get("type") == "integer":
        most = int(min(number["maximum"], SIZE_FACTOR * max(largest, 1)))
        stops = sorted({*_sizes(int(number["minimum"]), most), default})
        return Control(name, label, text, [], [*map(show, stops), *(one["const"] for one in others)], most)
    if number.get("type") == "number":
        return Control(name, label, text, [], list(map(show, sorted({*_steps(number, largest), default}))), None)
    return None


@cache
def _schemas(parameters: type[Parameters]) -> dict[str, dict[str, Any]]:
    return dict(parameters.model_json_schema()["properties"])


def _used_values(study: type[Study], name: str) -> list[float]:
    used = [value for sweep in (study.default_sweep, *study.reference_sweeps) for value in sweep.get(name, ())]
    return [value for value in (study.model_fields[name].default, *used) if isinstance(value, int | float)]


def _sizes(least: int, most: int) -> list[int]:
    """Every small number, and round ones from there on."""
    larger = (stop * 10**power for power in range(len(str(most))) for stop in ROUND)
    return [size for size in (*range(10), *larger, least, most) if least <= size <= most]


def _steps(number: Mapping[str, float], largest: float) -> list[float]:
    """Hundredths for a share, and otherwise some tens of round steps."""
    bound = number.get("maximum", number.get("exclusiveMaximum", math.inf))
    top = 1 if bound <= 1 else min(bound, OTHER_FACTOR * largest)
    decimals = -math.floor(math.log10(top / 20))
    steps = (step / 10**decimals for step in range(round(top * 10**decimals) + 1))
    return [
        step
        for step in steps
        if number.get("minimum", 0) <= step <= bound
        and step not in map(number.get, ("exclusiveMinimum", "exclusiveMaximum"))
    ]
