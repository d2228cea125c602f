"""How an audit is to be made, checked and seeded."""

from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field
lazy from sklearn.base import clone
lazy from sklearn.model_selection import check_cv

from foldlab.auditing.rows import MAX_ROWS, Rows
from foldlab.errors import InputError, refusal
from foldlab.models.candidates import Candidates, unset_seeds
from foldlab.parameters import Parameters


class Counts(Parameters):
    folds: int = Field(default=5, ge=2, le=MAX_ROWS)
    inner_folds: int = Field(default=2, ge=2, le=MAX_ROWS)
    repeats: int = Field(default=1, ge=1, le=1000)
    gap: int = Field(default=0, ge=0, le=MAX_ROWS)


@dataclass(frozen=True)
class Choices:
    """How to audit. `foldlab.audit` describes each."""

    folds: Any = 5
    inner_folds: Any = None
    repeats: Any = 1
    gap: Any = 0
    metric: Any = None
    positive: Any = None
    drop: Sequence[Hashable] = ()
    keep: Sequence[Hashable] = ()
    scale: bool = True
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)


def checked_choices(choices: Choices, rows: Rows) -> Choices:
    """With whole numbers for the counts, and a seeded copy of any splitter."""
    folds = 5 if choices.folds is None else choices.folds
    if hasattr(folds, "__iter__") and not isinstance(folds, str):
        if not rows.kept.all():
            raise InputError("folds lists rows by number, but some rows have no target; leave those out first.")
        folds = check_cv(folds)
    typed, special = {"repeats": choices.repeats, "gap": choices.gap}, dict[str, Any]()
    for name, value in {"folds": folds, "inner_folds": choices.inner_folds}.items():
        if is_splitter(value):
            special[name] = _seeded_splitter(value, choices.seed)
        elif name == "folds" and str(value).lower() == "loo":
            special[name] = "loo"
        elif value is not None:
            typed[name] = value
    counts, in_time = Counts.parse(typed), rows.times is not None
    if rows.groups is not None and in_time:
        raise InputError("group and time ask for different kinds of split; give only one of them.")
    if counts.gap and not in_time:
        raise refusal("gap", counts.gap, "it needs a time column (--time)")
    if special and in_time:
        raise refusal(*special.popitem(), "with a time column it must be a whole number")
    if counts.repeats > 1 and (in_time or "folds" in special):
        raise refusal("repeats", counts.repeats, "these folds are not shuffled, so it must be 1")
    return replace(choices, **counts.model_dump(include=set(typed)), **special)


def is_listed(folds: Any) -> bool:
    """Whether checked folds were given as a list of splits."""
    return isinstance(getattr(folds, "cv", None), list)


def is_splitter(value: Any) -> bool:
    return hasattr(value, "split") and not isinstance(value, str | bytes | type)


def _seeded_splitter(splitter: Any, seed: int) -> Any:
    copy = deepcopy(splitter)
    if getattr(copy, "random_state", 0) is None and getattr(copy, "shuffle", True):
        copy.random_state = seed % 2**32
    return copy


def seeded_candidates(estimator: Any, grid: Any, seed: int) -> Candidates:
    """Their random choices follow the seed, unless they were fixed already."""

    def seeded(model: Any) -> Any:
        parameters = model.get_params()
        splitters = {name: _seeded_splitter(value, seed) for name, value in parameters.items() if is_splitter(value)}
        return clone(model).set_params(**dict.fromkeys(unset_seeds(model), seed % 2**32), **splitters)

    if not hasattr(estimator, "get_params") or not hasattr(estimator, "fit") or isinstance(estimator, type):
        raise InputError(f"{estimator!r} is not a scikit-learn estimator, such as SVC().")
    candidates = Candidates(seeded(estimator), grid)
    for parameters in candidates.parameters:
        for name, value in parameters.items():
            if hasattr(value, "get_params") and not isinstance(value, type):
                parameters[name] = seeded(value)
    candidates.check()
    return candidates
