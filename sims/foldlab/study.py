"""What a study must provide. Its class declares the parameters; an instance is one setting."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from foldlab import measures
from foldlab.arrays import Data, Values
from foldlab.histograms import histogram
from foldlab.measures import Estimate
from foldlab.parameters import Parameters

Summary = dict[str, dict[str, Estimate]]  # by method, then by measure
Grid = Mapping[str, Sequence[Any]]  # values by parameter


class Study(Parameters):
    """A question with parameters. Subclass this where the answer is exact, and `Simulation` otherwise."""

    name: ClassVar[str]
    question: ClassVar[str] = ""
    headline: ClassVar[tuple[str, ...]] = ("mean",)  # the measures that sweeps draw and `precision` bounds
    default_sweep: ClassVar[Grid] = {}  # parameters whose default is a list
    reference_sweeps: ClassVar[Sequence[Grid]] = ()  # what the reference run adds to the default setting

    def check(self) -> None:
        """Raise `ValueError` if values that are each in range cannot go together."""

    @abstractmethod
    def summarise(self, values: Values) -> Summary:
        """This setting's numbers, from its replicates' values."""

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        """Small lists and numbers for figures. `rng` would draw the first batch again."""
        return {}


class Simulation(Study):
    """A study that draws replicates and scores them."""

    default_replicates: ClassVar[int] = 200
    sweep_replicates: ClassVar[int] = 200  # for each setting of `reference_sweeps`
    releases_gil: ClassVar[bool] = False  # if so, the workers are threads and not processes

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Data:
        """The datasets and splits of one batch of replicates. All randomness comes from `rng`, here."""

    @abstractmethod
    def score(self, data: Data) -> Mapping[str, ArrayLike]:
        """Named values with one number for each replicate of the batch."""

    def batch_size(self) -> int:
        """How many replicates one `draw` makes."""
        return 1

    def seconds_per_replicate(self) -> float:
        """A guess from the parameters alone. It sizes the blocks, so changing it changes the digits."""
        return 0.01

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        """One replicate's data out of its batch."""
        return dict(data)

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        """With the default summary, whose values are methods on one scale, their histograms."""
        if type(self).summarise is not Simulation.summarise:
            return {}
        width = float(np.ptp([(column.min(), column.max()) for column in values.values()])) / 40 or 1.0
        return {"scores": {name: histogram(column, width) for name, column in values.items()}}

    def summarise(self, values: Values) -> Summary:
        """Each value's mean and standard deviation; if one is named `truth`, also the others' errors against it."""
        return {
            method: measures.against_truth(column, values["truth"])
            if "truth" in values and method != "truth"
            else {"mean": measures.mean(column), "sd": measures.sd(column)}
            for method, column in values.items()
        }
