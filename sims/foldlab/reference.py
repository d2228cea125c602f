"""What the reference run consists of."""

from foldlab.plan import Effort, Request, plan
from foldlab.studies import STUDIES
from foldlab.study import Simulation, Study

QUICK_DIVISOR = 20


def reference_requests(effort: Effort, quick: bool = False) -> list[Request]:
    """Every study at its default setting, then its sweeps. A given `effort` replaces the studies' own."""
    requests = []
    for study in STUDIES.values():
        main = sweep = effort
        if issubclass(study, Simulation) and effort == Effort():
            main = quick_effort(study) if quick else effort
            sweep = Effort(replicates=study.sweep_replicates // (QUICK_DIVISOR if quick else 1))
        requests += [plan(study, {}, main), *(plan(study, grid, sweep) for grid in study.reference_sweeps)]
    return requests


def quick_effort(study: type[Study]) -> Effort:
    return Effort(replicates=study.default_replicates // QUICK_DIVISOR) if issubclass(study, Simulation) else Effort()
