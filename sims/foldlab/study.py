"""What a study must provide. Its class declares the parameters; an instance is one setting."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from foldlab.arrays import Values
from foldlab.measures import Estimate
from foldlab.parameters import Parameters, defaults_of

Summary = dict[str, dict[str, Estimate]]  # by method, then by measure
Grid = Mapping[str, Sequence[Any]]  # values by parameter


class OfCandidate(str):
    """A method's name in a summary, for one candidate of a grid. Tables give the candidate a column of its own."""

    method: str
    candidate: Any

    def __new__(cls, method: str, candidate: Any) -> Self:
        name = super().__new__(cls, f"{method} {candidate}")
        name.method, name.candidate = method, candidate
        return name

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.method, self.candidate


class Study(Parameters):
    """A question with parameters. Subclass this where the answer is exact, and `Simulation` otherwise."""

    name: ClassVar[str]
    question: ClassVar[str] = ""
    headline: ClassVar[tuple[str, ...]] = ("mean",)  # the measures that sweeps draw and `precision` bounds
    has_candidates: ClassVar[bool] = False  # whether some of its methods are an `OfCandidate`
    default_sweep: ClassVar[Grid] = {}  # parameters whose default is a list
    quick_sweep: ClassVar[Grid] = {}  # what a quick run puts in their place
    quick_note: ClassVar[str] = ""  # and what it says of that
    reference_sweeps: ClassVar[Sequence[Grid]] = ()  # what the reference run adds; each may name its replicates

    @classmethod
    def read_objects(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Turn the files and objects among what a user gave into values that can stand in a table."""
        return given

    @classmethod
    def usual_values(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Each parameter's default, beside these values."""
        return defaults_of(cls)

    def shown_parameters(self) -> dict[str, Any]:
        """Those that describe this setting to a reader."""
        return dict(self)

    def ignored(self) -> dict[str, str]:
        """The parameters that have no effect here, each with the reason."""
        return {}

    def remarks_on(self, typed: Collection[str]) -> list[str]:
        """What to tell a user who gave these parameters."""
        return []

    def check(self) -> None:
        """Raise `ValueError` if values that are each in range cannot go together."""

    @abstractmethod
    def summarise(self, values: Values) -> Summary:
        """This setting's numbers, from its replicates' values."""

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        """Small lists and numbers for figures. `rng` would draw the first batch again."""
        return {}

    def key(self) -> str:
        """What identifies this setting, and so its saved blocks."""
        return self.model_dump_json()


class Computation(Study):
    """A study whose work comes in blocks, which run in parallel and are saved."""

    default_replicates: ClassVar[int] = 0  # 0 leaves it to each setting
    quick_replicates: ClassVar[int] = 0  # 0 takes a share of the default
    releases_gil: ClassVar[bool] = False  # if so, the workers are threads and not processes

    def suits_threads(self) -> bool:
        return self.releases_gil

    def expected_seconds(self) -> float | None:
        """For one row of its values on one core, if it can guess."""
        return None

    @abstractmethod
    def block_sizes(self, replicates: int) -> Iterable[int]:
        """The rows of values that each block gives."""

    @abstractmethod
    def compute(self, seed: int, number: int, size: int) -> Values:
        """One block's values. They depend on nothing but the setting and these arguments."""
