"""From what a user asks for to checked settings, before any work."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, get_origin

import numpy as np
from pydantic import Field

from foldlab.errors import InputError, refusal, unknown
from foldlab.parameters import Parameters, describe
from foldlab.simulation import Simulation
from foldlab.study import Computation, Study

MAX_SETTINGS = 10_000
MAX_REPLICATES = 50_000_000
MAX_BLOCKS = 1_000_000
RESERVED_NAMES = {
    "study",
    "method",
    "measure",
    "value",
    "mcse",
    "replicates",
    "precision",
    "seed",
    "jobs",
    "cluster",
    "blocks",
    "progress",
}


class Effort(Parameters):
    """How long to simulate each setting."""

    replicates: int | None = Field(default=None, ge=2, le=MAX_REPLICATES, description="replicates for each setting")
    precision: float | None = Field(
        default=None, gt=0, description="run until the headline measures' Monte Carlo errors are at most this"
    )

    def first_round(self) -> int:
        """With a precision, enough that an event which never came up cannot hide a larger error in a share."""
        if self.precision:
            return max(200, math.ceil(min(2 / self.precision, 2 * MAX_REPLICATES)))
        return self.replicates or 0


class Options(Parameters):
    """What all settings of a run share."""

    seed: int = Field(default=0, ge=0, le=2**128, description="seed of every random draw (default 0)")
    jobs: int | None = Field(default=None, ge=1, le=1024, description="local workers (default: all usable cores)")
    cluster: str | None = Field(
        default=None, min_length=1, description="address of a Dask scheduler to use in their place"
    )


@dataclass(frozen=True)
class Request:
    """A grid of one study's settings."""

    study: type[Study]
    grid: dict[str, list[Any]]  # every parameter's values, the user's parameters first and in their order
    settings: list[Study]
    effort: Effort
    left_out: list[str]  # why a default's combination cannot exist, for each that cannot
    given: dict[str, list[Any]]  # the part of the grid that the user chose

    @property
    def swept(self) -> list[str]:
        return [name for name, values in self.grid.items() if len(values) > 1]

    @property
    def fixed(self) -> dict[str, Any]:
        return {name: self.grid[name][0] for name in self.study.model_fields if name not in self.swept}


def plan(study: type[Study], given: Mapping[str, Any], effort: Effort) -> Request:
    """Expand and check a grid, or raise `InputError`."""
    if not isinstance(study, type) or not issubclass(study, Study) or not hasattr(study, "name"):
        raise InputError(f'{study!r} is not a study: that is a subclass of foldlab.Simulation with name = "...".')
    if clash := RESERVED_NAMES.intersection(study.model_fields):
        raise InputError(f"{study.name} cannot have a parameter named {min(clash)!r}; foldlab uses that name.")
    for name in given:
        if name not in study.model_fields:
            raise unknown("parameter", name, [*study.model_fields, *Effort.model_fields, *Options.model_fields])
    chosen = {name: _listed(name, value, study.model_fields[name].annotation) for name, value in given.items()}
    defaults = {name: list(values) for name, values in study.default_sweep.items() if name not in given}
    if (count := math.prod(map(len, (chosen | defaults).values()))) > MAX_SETTINGS:
        names = " × ".join(name for name, values in (chosen | defaults).items() if len(values) > 1)
        raise InputError(f"the grid {names} has {count:,} settings; the limit is {MAX_SETTINGS:,}.")
    settings: list[Study] = []
    left_out: list[str] = []
    for choice in _combinations(chosen):
        possible, impossible = _complete(study, choice, defaults)
        settings += possible
        left_out += impossible
    settings = list(dict.fromkeys(settings))
    names_in_order = dict.fromkeys([*chosen, *study.model_fields])
    grid = {name: list(dict.fromkeys(getattr(setting, name) for setting in settings)) for name in names_in_order}
    return Request(
        study, grid, settings, _checked_effort(study, settings, effort), left_out, {name: grid[name] for name in chosen}
    )


def check_size(work: Iterable[tuple[Computation, int]], parameter: str, value: object) -> None:
    """Refuse settings with these numbers of replicates if they are past the limits."""
    blocks = 0
    for setting, replicates in work:
        if replicates > MAX_REPLICATES:
            raise refusal(parameter, value, f"it takes more than the limit of {MAX_REPLICATES:,} replicates a setting")
        blocks += sum(1 for _ in islice(setting.block_sizes(replicates), MAX_BLOCKS + 1))
        if blocks > MAX_BLOCKS:
            raise refusal(parameter, value, f"it takes more than the limit of {MAX_BLOCKS:,} blocks of about 0.1 s")


def _checked_effort(study: type[Study], settings: list[Study], effort: Effort) -> Effort:
    if effort.replicates and effort.precision:
        raise InputError("replicates and precision both say when to stop; give only one of them.")
    if not issubclass(study, Computation):
        return Effort()
    if effort.precision and not issubclass(study, Simulation):
        raise refusal("precision", effort.precision, f"{study.name} works on fixed data; give replicates instead")
    if effort == Effort():
        effort = Effort(replicates=study.default_replicates or None)
    work = [(setting, effort.first_round()) for setting in settings if isinstance(setting, Computation)]
    check_size(work, *(("precision", effort.precision) if effort.precision else ("replicates", effort.replicates)))
    return effort


def _listed(name: str, value: Any, annotation: Any) -> list[Any]:
    if isinstance(value, tuple) and tuple in (annotation, get_origin(annotation)):
        return [value]
    many = isinstance(value, Iterable) and not isinstance(value, str | Mapping) and getattr(value, "ndim", None) != 0
    values = list(islice(value, MAX_SETTINGS + 1)) if many else [value]
    if not values:
        raise refusal(name, "an empty list", "give at least one value")
    if len(values) > MAX_SETTINGS:
        raise refusal(name, "a list this long", f"the limit is {MAX_SETTINGS:,} settings")
    return [item.item() if isinstance(item, np.generic | np.ndarray) and item.size == 1 else item for item in values]


def _combinations(grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _complete(
    study: type[Study], choice: dict[str, Any], defaults: Mapping[str, list[Any]]
) -> tuple[list[Study], list[str]]:
    """The user's choice with each default that can go with it, and why the others cannot."""
    settings, reasons, errors = [], [], []
    for rest in _combinations(defaults):
        setting = study.parse(choice | rest)
        for name, value in setting:
            if not _is_plain(value):
                raise refusal(name, value, "it must be a number, a word, None or a tuple; give an object a name")
        try:
            setting.check()
        except ValueError as error:
            errors.append(error)
            reasons.append(f"Left out {describe(choice | rest)}. {error}")
        else:
            settings.append(setting)
    if not settings:
        advice = f" No default of {' and '.join(defaults)} fits, so give one." if len(errors) > 1 else ""
        raise InputError(f"{errors[-1]}{advice}")
    return settings, reasons


def _is_plain(value: object) -> bool:
    """Whether a value can stand in a table and identify saved blocks."""
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, int | float | str | None)
