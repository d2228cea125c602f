"""What the reference run and a quick run consist of."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from foldlab.engine.plan import Effort, Request, plan, usual_replicates
from foldlab.simulation import Simulation
from foldlab.studies import STUDIES
from foldlab.study import Computation, Study

QUICK_DIVISOR = 20


def reference_requests(effort: Effort, quick: bool = False) -> list[Request]:
    """Every study at its default setting, then its sweeps. A given `effort` replaces the simulations' own."""
    requests = []
    for study in STUDIES.values():
        simulates = issubclass(study, Simulation)
        requests.append(quick_request(study, {}) if quick else plan(study, {}, effort if simulates else Effort()))
        for sweep in study.reference_sweeps:
            grid, its_effort = dict(sweep), effort if simulates else Effort()
            if issubclass(study, Simulation):
                (replicates,) = grid.pop("replicates", [study.sweep_replicates])
                if effort == Effort():
                    its_effort = Effort(replicates=replicates // (QUICK_DIVISOR if quick else 1))
            requests.append(plan(study, grid, its_effort))
    return requests


def quick_request(study: type[Study], given: Mapping[str, Any]) -> Request:
    """A share of the study's own replicates, and never more than a setting would get anyway."""
    request = plan(study, {**study.quick_sweep, **given}, Effort())
    if issubclass(study, Computation):
        replicates = study.quick_replicates or study.default_replicates // QUICK_DIVISOR
        replicates = min([replicates, *filter(None, map(usual_replicates, request.settings))])
        request = replace(request, effort=Effort(replicates=replicates))
    shortened = study.quick_sweep.keys() - given.keys()
    return replace(request, notes=[*request.notes, study.quick_note]) if shortened else request
