"""The usual kind of study: independent replicates, drawn and scored in batches."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from foldlab import measures
from foldlab.arrays import Data, Values
from foldlab.engine.batches import keep_freed_memory
from foldlab.engine.blocks import generator
from foldlab.errors import RunError
from foldlab.histograms import histogram
from foldlab.parameters import describe
from foldlab.study import Computation, Summary

BLOCK_SECONDS = 0.1


class Simulation(Computation):
    """A study that draws replicates and scores them.

    A subclass has a `name`, a `draw` and a `score`, and its pydantic fields are its parameters. `foldlab.run` does
    the rest. Each value of `score` gets a `mean` and an `sd`. If one is named `truth`, the others also get `bias`,
    `spread` and `rmse` against it. Define `summarise` for other measures. docs/own-study.md gives the rules.

    Attributes
    ----------
    name : str
        The study's name. With the seed, it decides the random stream.
    headline : tuple of str, default ("mean",)
        The measures that sweeps draw and `precision` bounds.
    default_replicates : int, default 200
        Used without `replicates` or `precision`.
    releases_gil : bool, default False
        Whether the workers can be threads in place of processes.

    Examples
    --------
    The mean of n standard normal numbers misses 0 with a spread of 1 / √n.

    >>> import foldlab
    >>> class SampleMean(foldlab.Simulation):
    ...     name = "sample-mean"
    ...     n: int = 10
    ...
    ...     def draw(self, rng):
    ...         return {"x": rng.normal(size=self.n)}
    ...
    ...     def score(self, data):
    ...         return {"estimate": data["x"].mean(), "truth": 0}
    >>> result = foldlab.run(SampleMean, n=[4, 25], replicates=1000, jobs=1, progress=False)
    >>> result.to_frame().query("measure == 'spread'")["value"].round(1).tolist()
    [0.5, 0.2]
    """

    default_replicates: ClassVar[int] = 200
    sweep_replicates: ClassVar[int] = 200  # for each setting of `reference_sweeps`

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

    def expected_seconds(self) -> float | None:
        has_a_guess = type(self).seconds_per_replicate is not Simulation.seconds_per_replicate
        return self.seconds_per_replicate() if has_a_guess else None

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
        summary = {}
        for method, column in values.items():
            if "truth" in values and method != "truth":
                summary[method] = measures.against_truth(column, values["truth"])
            else:
                summary[method] = {"mean": measures.mean(column), "sd": measures.sd(column)}
        return summary

    def block_size(self) -> int:
        return whole_batches(self.batch_size(), self.seconds_per_replicate())

    def block_sizes(self, replicates: int) -> Iterator[int]:
        size = self.block_size()
        return (min(size, replicates - start) for start in range(0, replicates, size))

    def compute(self, seed: int, number: int, size: int) -> Values:
        """Score whole batches and cut off the excess, so that a replicate never depends on the total."""
        keep_freed_memory()
        batch = self.batch_size()
        batches = -(-size // batch)
        # `map` lets go of one batch's data before it draws the next.
        scores = list(map(self.score, islice(self._batches(seed, number), batches)))
        values, where = {}, f"{self.name} ({describe(dict(self))})"
        for name in scores[0]:
            column = np.concatenate([np.ravel(score[name]) for score in scores], dtype=float)
            if column.size != batches * batch:
                raise RunError(f"{where} must give one number a replicate for {name!r}.")
            values[name] = column[:size]
            if (broken := np.flatnonzero(~np.isfinite(values[name]))).size:
                replicate = number * self.block_size() + broken[0]
                raise RunError(f"{where} gave {column[broken[0]]} for {name!r} in replicate {replicate}.")
        return values

    def redraw(self, seed: int, number: int, place: int) -> tuple[dict[str, Any], dict[str, float]]:
        """The data and the values of one replicate of a block."""
        batch, index = divmod(place, self.batch_size())
        data = next(islice(self._batches(seed, number), batch, None))
        picked = self.pick(data, index)
        return picked, {name: float(np.ravel(values)[index]) for name, values in self.score(data).items()}

    def _batches(self, seed: int, number: int) -> Iterator[Data]:
        rng = generator(self.name, seed, number)
        while True:
            yield self.draw(rng)


def whole_batches(batch: int, seconds_each: float) -> int:
    """The replicates of one block."""
    return batch * max(1, round(BLOCK_SECONDS / (batch * seconds_each)))
