"""What the reference run and a quick run consist of."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from foldlab.engine.plan import Effort, Request, plan
from foldlab.simulation import Simulation
from foldlab.studies import STUDIES
from foldlab.study import Computation, Study

QUICK_DIVISOR = 20


def reference_requests(effort: Effort, quick: bool = False) -> list[Request]:
    """Every study at its default setting, then its sweeps. A given `effort` replaces the simulations' own."""
    requests = []
    for study in STUDIES.values():
        main = sweep = effort if issubclass(study, Simulation) else Effort()
        if issubclass(study, Simulation) and effort == Effort():
            sweep = Effort(replicates=study.sweep_replicates // (QUICK_DIVISOR if quick else 1))
        requests.append(quick_request(study, {}) if quick else plan(study, {}, main))
        requests += [plan(study, grid, sweep) for grid in study.reference_sweeps]
    return requests


def quick_request(study: type[Study], given: Mapping[str, Any]) -> Request:
    effort = Effort()
    if issubclass(study, Computation):
        effort = Effort(replicates=study.quick_replicates or study.default_replicates // QUICK_DIVISOR)
    request = plan(study, {**study.quick_sweep, **given}, effort)
    shortened = study.quick_sweep.keys() - given.keys()
    return replace(request, left_out=[*request.left_out, study.quick_note]) if shortened else request
