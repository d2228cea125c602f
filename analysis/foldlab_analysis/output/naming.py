"""The setting that a study is quoted at, and the names that tell its other settings apart."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import chain, count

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
    return tuple(
        re.sub(r"[^\w.+-]+", "-", f"{name}-{show(value)}").rstrip("-")
        for name, value in values.items()
        if name in also or name in study.default_sweep or not (fields[name].is_required() or value == usual[name])
    )


def name_for(result: Result, request: Request, name: str, taken: Container[str]) -> str:
    """That of a request's figure or table. Of single settings, only the quoted one gets it without a suffix."""
    setting = request.settings[0]
    is_plain = bool(request.swept) or setting == featured(result)
    suffix = departures(result.study, request.fixed)
    if not is_plain and not suffix:  # a parameter without a default tells it apart
        suffix = departures(result.study, request.fixed, request.given)
    longer = "_".join([name, *suffix])
    choices = chain([name] * is_plain, [longer], (f"{longer}_{number}" for number in count(2)))
    return next(one for one in choices if one not in taken)
