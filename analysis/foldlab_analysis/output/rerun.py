"""The command that gives a table's digits."""

import shlex
from collections.abc import Mapping
from typing import Any

from foldlab import Result, Simulation
from foldlab.engine.plan import Request
from foldlab.errors import flag
from foldlab.parameters import Labelled, show
from foldlab.studies import STUDIES


def command_of(result: Result, request: Request, origin: Mapping[str, Any]) -> str:
    """Empty where only Python can make the result."""
    has_estimator = any(
        isinstance(value, Labelled) for name in ("model", "rival") for value in request.grid.get(name, ())
    )
    has_arrays = not origin["command"] and any(request.grid.get("data", ()))
    if has_estimator or has_arrays:
        return ""
    if STUDIES.get(result.study.name) is not result.study:
        return str(origin["command"])
    return typed_command(request, origin["seed"], _effort(result, request))


def typed_command(request: Request, seed: int, effort: Mapping[str, str] = frozendict()) -> str:
    """For a built-in study."""
    options = {name: ",".join(map(show, values)) for name, values in request.given.items() if values != [None]}
    if "data" in options:  # its label adds a digest to the file's name
        options["data"] = options["data"].rpartition(" (")[0]
    options |= {**effort, **({"seed": str(seed)} if seed else {})}
    words = ["foldlab", request.study.name]
    for name, value in options.items():
        words += [flag(name)] if request.given.get(name, [None])[0] is True else [flag(name), value]
    return shlex.join(words)


def _effort(result: Result, request: Request) -> dict[str, str]:
    """The counts that were run. A setting that two requests share got the larger of their counts."""
    counts = [result.findings[setting].most_replicates() for setting in request.settings]
    asked = {name: show(value) for name, value in request.effort.model_dump(exclude_none=True).items()}
    if not issubclass(result.study, Simulation) or not all(counts):
        return asked
    return {"replicates": ",".join(map(str, counts if len(set(counts)) > 1 else counts[:1]))}
