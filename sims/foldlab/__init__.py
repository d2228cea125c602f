"""A Monte Carlo laboratory for hold-out, cross-validation and nested cross-validation."""

from foldlab import intervals
from foldlab.api import run
from foldlab.result import Result
from foldlab.study import Simulation, Study

__version__ = "0.1.0"
__all__ = ["Result", "Simulation", "Study", "intervals", "run"]
