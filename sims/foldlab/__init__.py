"""A Monte Carlo laboratory for hold-out, cross-validation and nested cross-validation."""

from foldlab import intervals
from foldlab.api import audit, run
from foldlab.result import Result
from foldlab.simulation import Simulation
from foldlab.study import Study

__version__ = "0.2.0"
__all__ = ["Result", "Simulation", "Study", "audit", "intervals", "run"]
