"""Choosing among candidates, and reporting on the choice. Candidates lie along the last axis, and lower is better."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats, Ints
from foldlab.validation.standard_errors import naive_se

TIE = 1e-12  # equal scores summed in another order differ by less; without this, rounding picks the winner

Choices = NDArray[np.intp]


class Selection(NamedTuple):
    flat: Floats
    nested: Floats
    winner: Choices  # flat's
    choices: Choices  # each outer fold's


def first_best(risks: Floats) -> Choices:
    """The first candidate that is tied for the lowest risk."""
    return np.asarray(np.argmax(risks <= risks.min(axis=-1, keepdims=True) + TIE, axis=-1))


def chosen(by_candidate: NDArray[Any], choices: Choices) -> Floats:
    return np.take_along_axis(by_candidate, choices[..., None], axis=-1)[..., 0].astype(float)


def flat_and_nested(outer: Floats, inner: Floats) -> Selection:
    """From each outer fold's risks and its inner loop's, both by (..., outer fold, candidate)."""
    means = outer.mean(axis=-2)
    winner, choices = first_best(means), first_best(inner)
    return Selection(chosen(means, winner), chosen(outer, choices).mean(axis=-1), winner, choices)


def bootstrap_counts(rng: np.random.Generator, units: int, resamples: int) -> Ints:
    """How often each unit is drawn, by (resample, unit)."""
    drawn = rng.integers(0, units, (resamples, units)) + units * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.int32)


def out_of_bag_risks(risks_under: Callable[[Floats], Floats], counts: Ints) -> Floats:
    """Tsamardinos et al.'s bootstrap: choose on each resample of the out-of-fold rows, and score on the rest.

    `risks_under` takes weights by (resample, row). A resample that leaves a risk undefined is dropped.
    """
    in_bag, out_of_bag = risks_under(counts.astype(float)), risks_under((counts == 0).astype(float))
    usable = np.isfinite(in_bag + out_of_bag).all(axis=1)
    return chosen(out_of_bag[usable], first_best(in_bag[usable]))


def tibshirani(fold_risks: Floats) -> float:
    """Tibshirani and Tibshirani's estimate: flat, plus the winner's mean distance from each fold's own best."""
    winner = fold_risks[:, first_best(fold_risks.mean(axis=0))]
    return float(winner.mean() + (winner - fold_risks.min(axis=1)).mean())


def one_standard_error(fold_risks: Floats) -> int:
    """The first candidate, which is the simplest, within one naive standard error of the best."""
    means = fold_risks.mean(axis=0)
    best = first_best(means)
    return int(np.argmax(means <= means[best] + naive_se(fold_risks)[best] + TIE))


def stop_early(risks: Floats, patience: int) -> tuple[int, int]:
    """The best candidate so far once `patience` in a row have not beaten it, and how many were tried."""
    for tried in range(1, risks.size + 1):
        best = int(first_best(risks[:tried]))
        if tried - 1 - best >= patience:
            break
    return best, tried


def best_few(risks: Floats, count: int) -> list[int]:
    remaining, found = risks.copy(), []
    for _ in range(count):
        found.append(int(first_best(remaining)))
        remaining[found[-1]] = np.inf
    return found
