"""Choosing among candidates, and reporting on the choice.

Candidates lie along the first axis, from simple to rich, and replicates along the last. Lower is better.
"""

from collections.abc import Callable

import numpy as np

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.validation.standard_errors import naive_se

TIE = 1e-12  # equal scores summed in another order differ by less; without this, rounding picks the winner


def first_best(risks: Floats) -> Indices:
    """The first candidate that is tied for the lowest risk."""
    return _first_below(risks, risks.min(axis=0))


def chosen(by_candidate: Array, choices: Indices) -> Array:
    """Each replicate's values under its own choice."""
    if by_candidate.ndim == 2:
        return by_candidate[choices, np.arange(choices.size)]
    if (choices == choices.flat[0]).all():
        return np.asarray(by_candidate[choices.flat[0]])
    return np.take_along_axis(by_candidate, np.broadcast_to(choices, (1, *by_candidate.shape[1:])), axis=0)[0]


def bootstrap_counts(rng: np.random.Generator, units: int, resamples: int) -> Ints:
    """How often each unit is drawn, by (resample, unit)."""
    drawn = rng.integers(0, units, (resamples, units)) + units * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.int32)


def out_of_bag_risks(risks_under: Callable[[Floats], Floats], counts: Ints) -> Floats:
    """Tsamardinos et al.'s bootstrap: choose on each resample of the out-of-fold rows, and score on the rest.

    `risks_under` takes weights in the shape of `counts`. A resample that leaves a risk undefined gives NaN.
    """
    in_bag, out_of_bag = risks_under(counts.astype(float)), risks_under((counts == 0).astype(float))
    usable = np.isfinite(in_bag + out_of_bag).all(axis=0)
    return np.where(usable, chosen(out_of_bag, first_best(in_bag)), np.nan)


def bootstrap_corrected(losses: Array, counts: Ints) -> Floats:
    """Its mean, for losses by (candidate, row, replicate) and counts by (replicate, resample, row)."""
    with_ones = np.concatenate([losses, np.ones_like(losses[:1])], dtype=float).T  # the ones sum the weights

    def risks_under(weights: Floats) -> Floats:
        sums = np.ascontiguousarray((weights @ with_ones).T)
        with np.errstate(invalid="ignore"):  # a resample may leave no row out
            return np.asarray(sums[:-1] / sums[-1])

    return np.nanmean(out_of_bag_risks(risks_under, counts), axis=0)


def tibshirani(fold_risks: Floats) -> Floats:
    """Tibshirani and Tibshirani's estimate: flat, plus the winner's mean distance from each fold's own best."""
    flat = fold_risks.mean(axis=1).min(axis=0)
    return np.asarray(flat + (flat - fold_risks.min(axis=0).mean(axis=0)))


def one_standard_error(fold_risks: Floats) -> Indices:
    """The simplest candidate within one naive standard error of the best."""
    means = fold_risks.mean(axis=1)
    winners_risks = chosen(fold_risks, first_best(means))
    return _first_below(means, winners_risks.mean(axis=0) + naive_se(winners_risks))


def stop_early(risks: Floats, patience: int) -> tuple[Indices, Indices]:
    """The best candidate so far once `patience` in a row have not beaten it, and how many were tried."""
    best, tried = np.zeros((2, risks.shape[1]), np.intp)
    for count in range(1, len(risks) + 1):
        searching = tried - 1 - best < patience
        best[searching], tried[searching] = first_best(risks[:count, searching]), count
    return best, tried


def best_few(risks: Floats, count: int) -> list[Indices]:
    """So many candidates for each replicate, the best first."""
    remaining, found = risks.copy(), []
    for _ in range(count):
        found.append(first_best(remaining))
        np.put_along_axis(remaining, found[-1][None], np.inf, axis=0)
    return found


def _first_below(risks: Floats, bound: Floats) -> Indices:
    margin = np.minimum(TIE, 1e-9 * np.abs(bound))  # or a target in tiny units would tie all candidates
    return np.asarray(np.argmax(risks <= bound + margin, axis=0))
