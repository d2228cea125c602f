"""What a run's folder says of where it came from."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import foldlab
from foldlab.auditing.study import Audit
from foldlab.engine.plan import Request
from foldlab.engine.provenance import NUMERIC_LIBRARIES, PACKAGE, library_versions, source_digest
from foldlab.parameters import Labelled
from foldlab.studies import STUDIES
from foldlab_analysis.output.stand_in import described


@cache
def code_identity() -> dict[str, Any]:
    return {
        "version": foldlab.__version__,
        "source_digest": source_digest(PACKAGE, Path(__file__).parents[1]),
        "libraries": library_versions(*NUMERIC_LIBRARIES, "matplotlib"),
    }


def provenance(command: str, seed: int, results: Iterable[foldlab.Result], replay_seed: int | None) -> dict[str, Any]:
    """The run as a whole, and each part of it, since a folder can hold parts of several runs."""
    origin = {"command": command, "seed": seed, **code_identity()}
    parameters, parts = {}, {}
    for result in results:
        name, requests = result.study.name, result.requests
        parameters[name] = [one.grid | one.effort.model_dump(exclude_none=True) for one in requests]
        numbers = {setting: number for number, setting in enumerate(result.findings)}
        parts[name] = origin | {"requests": [_details(request, numbers) for request in requests]}
        if result.study not in (Audit, STUDIES.get(name)):
            parts[name]["study"] = described(result.study)
        if labels := _labels(result):
            parts[name]["labels"] = labels
    if replay_seed is not None:
        parts["replay"] = origin | {"seed": replay_seed}
    return origin | {"parameters": parameters, "parts": parts}


def _labels(result: foldlab.Result) -> list[str]:
    """The parameters whose values are the labels of a user's estimators."""
    names = (name for setting in result.findings for name, value in setting if isinstance(value, Labelled))
    return sorted(set(names) - {"data"})


def _details(request: Request, numbers: Mapping[foldlab.Study, int]) -> dict[str, Any]:
    """Settings are numbered as they come in the study's files."""
    return {"given": request.given, "notes": request.notes, "settings": [numbers[one] for one in request.settings]}
