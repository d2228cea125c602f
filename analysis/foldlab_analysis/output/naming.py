"""The setting that a study is quoted at, and the names that tell its other settings apart."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import count

from foldlab import Result, Study
from foldlab.engine.plan import Request, grid_of
from foldlab.parameters import show
from foldlab_analysis.views.registry import view_of


def featured(result: Result) -> Study:
    """The quoted setting: the view's choice if that was run, or else the first request's last."""
    wanted = result.study.usual_values({}) | {**view_of(result).featured}
    return next((one for one in result.findings if dict(one) == wanted), result.requests[0].settings[-1])


def quoted_request(result: Result) -> Request:
    """The request for the quoted setting alone. If only a sweep has that setting, it is cut out of the sweep."""
    setting = featured(result)
    source = min((one for one in result.requests if setting in one.settings), key=lambda one: len(one.swept))
    if not source.swept:
        return source
    given = {name: [getattr(setting, name)] for name in (*source.given, *source.swept)}
    return replace(source, grid=grid_of([setting], given), settings=[setting], notes=[], given=given)


def all_requests(result: Result) -> list[Request]:
    """Those that were run, and that of the quoted setting."""
    quoted = quoted_request(result)
    return [*result.requests, *([] if quoted in result.requests else [quoted])]


def departures(study: type[Study], values: Mapping[str, object], also: Container[str] = ()) -> tuple[str, ...]:
    """For names: the values that are not the study's one default, and those of `also`."""
    fields, usual = study.model_fields, study.usual_values(values)
    parts = []
    for name, value in values.items():
        departs = not fields[name].is_required() and value != usual[name]
        if departs or name in also or name in study.default_sweep:
            parts.append(re.sub(r"[^\w.+-]+", "-", f"{name}-{show(value)}").rstrip("-"))
    return tuple(parts)


def name_for(result: Result, request: Request, name: str, taken: Container[str]) -> str:
    """That of a request's figure or table. Of single settings, only the quoted one gets it without a suffix."""
    is_plain = bool(request.swept) or request.settings[0] == featured(result)
    if is_plain and name not in taken:
        return name
    suffix = departures(result.study, request.fixed)
    if not is_plain and not suffix:  # a parameter without a default tells it apart
        suffix = departures(result.study, request.fixed, request.given)
    return _unused("_".join([name, *suffix]), taken)


def _unused(name: str, taken: Container[str]) -> str:
    """The name, numbered from 2 if it is taken."""
    if name not in taken:
        return name
    return next(f"{name}_{number}" for number in count(2) if f"{name}_{number}" not in taken)
