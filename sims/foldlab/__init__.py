"""A Monte Carlo laboratory for hold-out, cross-validation and nested cross-validation."""

from foldlab import intervals, measures
from foldlab.api import audit, run
from foldlab.auditing.result import AuditResult
from foldlab.errors import InputError, RunError
from foldlab.result import Result
from foldlab.simulation import Simulation
from foldlab.study import Study

__version__ = "0.2.0"
__all__ = [
    "AuditResult",
    "InputError",
    "Result",
    "RunError",
    "Simulation",
    "Study",
    "audit",
    "intervals",
    "measures",
    "run",
]
