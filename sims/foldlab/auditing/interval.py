"""The audit's interval for the true risk of the refitted model. docs/audit-interval.md has the method and its tests.

Each function gives the lowest and the highest risk, or None if the data show nothing of the error.
"""

from collections.abc import Sequence

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.auditing.scoring import Loop, Scoring
from foldlab.validation.metrics import misclassified, unexplained_share
from foldlab.validation.standard_errors import naive_se, normal_quantile, student_quantile, wilson_interval

LEVEL = 0.95
BOTH_WAYS = np.array([-1, 1])
FEWEST_BLOCKS = 3
MOST_BUNDLES = 1000  # more units than this are left out in random bundles
WEIGHTS_AT_ONCE = 2_000_000


def for_new_rows(
    scoring: Scoring, loops: Sequence[Loop], units: Indices, widening: float, rng: np.random.Generator
) -> Floats | None:
    """From the variance between the independent units, times `widening`. A row that is never scored has unit -1."""
    risk, rows, count = scoring.mean_risks(loops)[0, 0], np.count_nonzero(units >= 0), int(units.max()) + 1
    if scoring.metric.loss is misclassified and count == rows and scoring.sample_weight is None:
        return _around_rate(risk, rows / widening)
    left_out = _jackknife(scoring, loops, units, rng)
    if np.isnan(left_out).any():
        return None
    bundles, varies = left_out.shape[1], _vary(left_out)
    if not scoring.classes:
        if not varies or not left_out.all():
            return None
        variance = widening * (bundles - 1) * np.log(left_out).var(axis=1).mean()
        # Without signal, the error comes from the fitted mean and slopes. No jackknife sees it: it is of order 1/n.
        variance += (1.5 / count) ** 2 + (3 / rows) ** 2
        return np.asarray(risk * np.exp(BOTH_WAYS * _student(bundles) * np.sqrt(variance)))
    if not varies:  # a perfect score, say: only the rows of the rarest class vouch for it
        return _around_rate(risk, min(count, rarest(scoring.y[units >= 0])) / widening)
    # A unit is a larger share of its fold than of all the data, which inflates the jackknife of the folds' AUCs.
    deflation = max(0.75, count / (count + len(scoring.ranked_apart(loops[0]))))
    variance = (bundles - 1) * left_out.var(axis=1).mean() * deflation
    trials = risk * (1 - risk) / variance * (normal_quantile(LEVEL) / _student(bundles)) ** 2
    return _around_rate(risk, min(trials, rows if scoring.metric.loss else np.inf) / widening)


def for_next_block(scoring: Scoring, loop: Loop) -> Floats | None:
    """A prediction interval from the scored blocks of time, on a scale where their scores are about normal."""
    blocks = np.array([scoring.risks([fold])[0, 0] for fold in loop])
    if scoring.metric.pooled is unexplained_share and _level_moves(scoring.y, loop):
        blocks = scoring.fold_risks(loop)
    blocks = blocks[np.isfinite(blocks)]
    if blocks.size < FEWEST_BLOCKS or not (scoring.classes or _vary(blocks)):
        return None
    values = np.arcsin(np.sqrt(blocks.clip(0, 1))) if scoring.classes else np.cbrt(blocks)
    reach = _student(values.size) * values.std(ddof=1)
    if scoring.classes:  # blocks can agree by chance, but not scatter less than their rows make them
        y = np.concatenate([scoring.y[fold.rows] for fold in loop])
        trials = y.size if scoring.metric.loss else scoring.classes * rarest(y)
        reach = max(reach, normal_quantile(LEVEL) / (2 * np.sqrt(trials / len(loop))))
    ends = values.mean() + BOTH_WAYS * reach * np.sqrt(1 + 2 / values.size)
    return np.asarray(np.square(np.sin(ends.clip(0, np.pi / 2))) if scoring.classes else ends.clip(0) ** 3)


def over_folds(risks: Floats, widening: float) -> Floats | None:
    """The corrected t interval, for a scorer."""
    reach = _student(risks.size) * naive_se(risks) * np.sqrt(widening)
    return risks.mean() + BOTH_WAYS * reach if _vary(risks) else None


def in_parts(cases: int, cells_each: int) -> list[Indices]:
    """The cases' numbers, in runs whose weights fit into memory."""
    at_once = max(1, WEIGHTS_AT_ONCE // cells_each)
    return np.split(np.arange(cases), range(at_once, cases, at_once))


def _jackknife(scoring: Scoring, loops: Sequence[Loop], units: Indices, rng: np.random.Generator) -> Floats:
    """By (loop, bundle): the risk without that bundle of units."""
    count = min(int(units.max()) + 1, MOST_BUNDLES)
    bundle_of_row = (rng.permutation(units.max() + 1) % count)[units]
    risks = []
    for bundles in in_parts(count, units.size):
        weights = (bundle_of_row[:, None] != bundles).astype(float)
        risks.append([scoring.risks(loop, weights)[0] for loop in loops])
    return np.hstack(risks)


def _around_rate(rate: float, trials: float) -> Floats:
    centre, reach = wilson_interval(np.clip(rate, 0, 1), trials, LEVEL)
    return np.asarray((centre + BOTH_WAYS * reach).clip(0, 1))


def _level_moves(y: Floats, loop: Loop) -> bool:
    """Whether the target varies mostly between the blocks. A block's own mean is then no baseline for R²."""
    by_block = [y[fold.rows] for fold in loop]
    return bool(np.mean([block.var() for block in by_block]) < np.concatenate(by_block).var() / 4)


def rarest(y: Floats) -> int:
    """The rows of the rarest class."""
    return int(np.unique(y, return_counts=True)[1].min())


def _student(count: int) -> float:
    return student_quantile(LEVEL, count - 1)


def _vary(values: Floats) -> bool:
    """By more than rounding, along the last axis."""
    return bool(np.ptp(values, axis=-1).max() > 1e-12 * np.abs(values).max())
