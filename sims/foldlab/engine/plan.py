"""From what a user asks for to checked settings, before any work."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product
from typing import Any, get_origin

import numpy as np
from pydantic import Field

from foldlab.errors import InputError, Refusal, refusal, unknown
from foldlab.parameters import Parameters, describe, show
from foldlab.simulation import Simulation
from foldlab.studies import STUDIES
from foldlab.study import Computation, Study

MAX_SETTINGS = 10_000
MAX_REPLICATES = 50_000_000
MAX_BLOCKS = 1_000_000
WHAT_IF_SECONDS = 0.8  # of one core, for a changed setting if no effort is asked for
FEWEST_REPLICATES = 200  # that such a setting gets without a kernel, however long they take
KERNEL_SECONDS, FEWEST_ON_A_KERNEL = 1.6, 20  # with one, what those may take, and what it gets if they take longer
MOST_CONCESSIONS = 8  # of defaults that give way, in one setting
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
    effort: Effort  # if it is empty, each setting gets its `usual_replicates`
    notes: list[str]  # for the user: what was left out, what gave way, and what has no effect
    given: dict[str, list[Any]]  # the part of the grid that the user chose
    counts: Mapping[Study, int] | None = None  # each setting's own replicates, in place of the effort's

    @property
    def swept(self) -> list[str]:
        """The lists that form the grid. A default that only follows them is not one."""
        listed = {*self.given, *self.study.default_sweep}
        return [name for name, values in self.grid.items() if len(values) > 1 and name in listed]

    @property
    def fixed(self) -> dict[str, Any]:
        return {name: self.grid[name][0] for name in self.study.model_fields if len(self.grid[name]) == 1}

    def shown(self) -> tuple[dict[str, Any], list[str]]:
        """For a reader: the values that all settings share, and the parameters that change along with the lists."""
        described = [setting.shown_parameters() for setting in self.settings]
        shared, following = {}, []
        for name in self.study.model_fields:
            if name in self.swept:
                continue
            values = {parameters[name] for parameters in described if name in parameters}
            if len(values) > 1:
                following.append(name)
            elif values:
                shared[name] = values.pop()
        return shared, following

    @property
    def is_shortened(self) -> bool:
        """Whether some setting gets fewer replicates than its study's own count, without having been asked to."""
        return self.effort == Effort() and issubclass(self.study, Simulation)

    def first_round(self, setting: Study) -> int:
        return self.counts[setting] if self.counts else self.effort.first_round() or usual_replicates(setting)


def plan(study: type[Study], given: Mapping[str, Any], effort: Effort) -> Request:
    """Expand and check a grid, or raise `InputError`."""
    if not isinstance(study, type) or not issubclass(study, Study) or not hasattr(study, "name"):
        raise InputError(f'{study!r} is not a study: that is a subclass of foldlab.Simulation with name = "...".')
    if clash := RESERVED_NAMES.intersection(study.model_fields):
        raise InputError(f"{study.name} cannot have a parameter named {min(clash)!r}; foldlab uses that name.")
    for name in given:
        if name not in study.model_fields:
            raise unknown("parameter", name, [*study.model_fields, *Effort.model_fields, *Options.model_fields])
    given = study.read_objects(given)
    chosen = {name: _listed(name, value, study.model_fields[name].annotation) for name, value in given.items()}
    defaults = {name: list(values) for name, values in study.default_sweep.items() if name not in given}
    if (count := math.prod(map(len, (chosen | defaults).values()))) > MAX_SETTINGS:
        names = " × ".join(name for name, values in (chosen | defaults).items() if len(values) > 1)
        raise InputError(f"the grid {names} has {count:,} settings; the limit is {MAX_SETTINGS:,}.")
    settings: list[Study] = []
    notes: list[str] = []
    for choice in _combinations(chosen):
        settings += _complete(study, choice, defaults, notes)
    settings = list(dict.fromkeys(settings))
    grid = grid_of(settings, chosen)
    effort = _checked_effort(study, settings, effort)
    return Request(study, grid, settings, effort, list(dict.fromkeys(notes)), {name: grid[name] for name in chosen})


def with_counts(request: Request, counts: Sequence[object]) -> Request:
    """The request with a number of replicates for each of its settings, in their order."""
    typed = ",".join(map(str, counts))
    settings = [setting for setting in request.settings if isinstance(setting, Computation)]
    if len(counts) != len(settings):
        reason = f"give one count without commas, or one for each of the {len(settings)} simulated settings"
        raise refusal("replicates", typed, reason)
    if any(re.match(r"0\d", str(count)) for count in counts):
        raise refusal("replicates", typed, "a comma starts the next setting's count, so write 20000 for 20,000")
    numbers = [Effort.parse({"replicates": count}).first_round() for count in counts]
    check_size(zip(settings, numbers, strict=True), "replicates", typed)
    return replace(request, counts=dict(zip(settings, numbers, strict=True)))


def grid_of(settings: Sequence[Study], first: Iterable[str]) -> dict[str, list[Any]]:
    """The values that each parameter takes, with these parameters first."""
    names = dict.fromkeys([*first, *type(settings[0]).model_fields])
    return {name: list(dict.fromkeys(getattr(setting, name) for setting in settings)) for name in names}


def usual_replicates(setting: Study) -> int:
    """The study's own count; or for a built-in study's changed setting, as many as take up to a second."""
    if not isinstance(setting, Computation):
        return 0
    study, most = type(setting), setting.default_replicates
    if not isinstance(setting, Simulation) or STUDIES.get(study.name) is not study or setting in _unchanged(study):
        return most
    each = setting.seconds_per_replicate() * len(_unchanged(study))  # a default list multiplies the settings
    fewest: float = FEWEST_REPLICATES
    if setting.suits_threads():
        fewest = max(FEWEST_ON_A_KERNEL, min(FEWEST_REPLICATES, KERNEL_SECONDS / each))
    count = max(fewest, WHAT_IF_SECONDS / each)
    return min(most, int(float(f"{count:.2g}")))  # two digits make a round number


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
    if effort == Effort() and all(usual_replicates(setting) == study.default_replicates for setting in settings):
        effort = Effort(replicates=study.default_replicates or None)
    work = [
        (setting, effort.first_round() or usual_replicates(setting))
        for setting in settings
        if isinstance(setting, Computation)
    ]
    if effort.precision:
        check_size(work, "precision", effort.precision)
    else:
        check_size(work, "replicates", max(replicates for _, replicates in work))
    return effort


@cache
def _unchanged(study: type[Study]) -> set[Study]:
    return {study.parse(values) for values in _combinations(study.default_sweep)}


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


def _combinations(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _complete(
    study: type[Study], choice: dict[str, Any], defaults: Mapping[str, list[Any]], notes: list[str]
) -> list[Study]:
    """The user's choice with each default that can go with it. Why the others cannot is added to `notes`."""
    settings, errors = [], []
    for rest in _combinations(defaults):
        setting = study.parse(choice | rest)
        for name, value in setting:
            if not _is_plain(value):
                raise refusal(name, value, "it must be a number, a word, None or a tuple; give an object a name")
        try:
            setting, concessions = _made_to_fit(setting, choice | rest)
        except ValueError as error:
            errors.append(error)
            notes.append(f"Left out {describe(choice | rest)}. {error}")
        else:
            settings.append(setting)
            notes += [*concessions, *setting.remarks_on([*choice, *rest])]
    # A default list for a parameter that has no effect here would only repeat one setting.
    settings = list({tuple(setting.shown_parameters().items()): setting for setting in settings}.values())
    if not settings:
        differ = len(set(map(str, errors))) > 1
        advice = f" No default of {' and '.join(defaults)} fits, so give one." if differ else ""
        if isinstance(errors[-1], InputError) and not differ:
            raise errors[-1]
        raise InputError(f"{errors[-1]}{advice}")
    return settings


def _made_to_fit(setting: Study, typed: dict[str, Any]) -> tuple[Study, list[str]]:
    """The checked setting, in which defaults have given way to what was typed, and a message for each that did."""
    replaced: dict[str, Any] = {}
    messages: dict[str, str] = {}
    for _ in range(MOST_CONCESSIONS):
        try:
            setting.check()
        except Refusal as error:
            if error.nearest is None or error.parameter in typed:
                raise
            replaced[error.parameter] = error.nearest
            messages[error.parameter] = f"Using {error.parameter} = {show(error.nearest)}: {error.reason}."
            setting = setting.parse(typed | replaced)
        else:
            return setting, list(messages.values())
    setting.check()
    return setting, list(messages.values())


def _is_plain(value: object) -> bool:
    """Whether a value can stand in a table and identify saved blocks."""
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, int | float | str | None)
