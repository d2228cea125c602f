"""What a run's folder says of where it came from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import foldlab
from foldlab.provenance import NUMERIC_LIBRARIES, PACKAGE, library_versions, source_digest


def provenance(command: str, seed: int, results: Iterable[foldlab.Result], replay_seed: int | None) -> dict[str, Any]:
    """The run as a whole, and each part of it, since a folder can hold parts of several runs."""
    origin = {
        "command": command,
        "seed": seed,
        "version": foldlab.__version__,
        "source_digest": source_digest(PACKAGE, Path(__file__).parent),
        "libraries": library_versions(*NUMERIC_LIBRARIES, "matplotlib"),
    }
    parameters = {
        result.study.name: [request.grid | request.effort.model_dump(exclude_none=True) for request in result.requests]
        for result in results
    }
    parts = dict.fromkeys(parameters, origin)
    if replay_seed is not None:
        parts["replay"] = origin | {"seed": replay_seed}
    return origin | {"parameters": parameters, "parts": parts}
