"""Errors that the user can mend, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and what would work.

    Examples
    --------
    >>> import foldlab
    >>> try:
    ...     foldlab.run("risk-estimates", n=10, folds=20)
    ... except foldlab.InputError as error:
    ...     print(error)
    folds = 20 is not allowed: every fold needs a row, so with n = 10 it must be from 2 to 10.
    """


class Refusal(InputError):
    """One parameter's value cannot work. If it is only a default, it gives way to `nearest`."""

    parameter: str
    reason: str
    nearest: object = None


class RunError(RuntimeError):
    """A run that began and could not finish."""


def flag(parameter: str) -> str:
    """The command line's name for a parameter."""
    return "--" + parameter.replace("_", "-")


def refusal(parameter: str, value: object, reason: str, nearest: object = None) -> Refusal:
    name = f"{parameter} ({flag(parameter)})" if "_" in parameter else parameter
    error = Refusal(f"{name} = {value if value != '' else repr(value)} is not allowed: {reason}.")
    error.parameter, error.reason, error.nearest = parameter, reason, nearest
    return error


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    names, meant = list(known), name.lower().replace("learner", "model")  # the two mean the same
    nearest = get_close_matches(meant, names, n=1, cutoff=0.6)
    advice = f" Did you mean {nearest[0]}?" if nearest else ""
    return InputError(f"unknown {kind} {name!r}.{advice} The choices are: {', '.join(names)}.")
