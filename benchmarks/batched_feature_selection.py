"""feature-selection in NumPy alone, for 1-NN without real features. Each screen adds up its folds' sums."""

from functools import cache
from itertools import combinations

import numpy as np

from foldlab.validation.splits import stratified_folds


def as_arrays(setting, data):
    by_row = data["tiles"].swapaxes(1, 2)
    return {"x": by_row.reshape(len(by_row), setting.n, -1)[..., : setting.d]}


def draw_feature_selection(setting, rng, count):
    return {"x": rng.standard_normal((count, setting.n, setting.d))}


@cache
def _layout(n, folds):
    """The classes and the outer folds; the inner folds of all rows and of each training set; each screen's folds."""
    y = np.arange(n) % 2
    labels, splits = stratified_folds(y, folds), []
    for left_out in (-1, *range(folds)):
        rows = np.flatnonzero(labels != left_out)
        in_fold = np.zeros((folds, n))
        in_fold[stratified_folds(y[rows], folds), rows] = 1
        splits.append(in_fold)
    dropped = [gone for size in range(3) for gone in combinations(range(folds), size)]
    screens = np.array([[fold not in gone for fold in range(folds)] for gone in dropped], float)
    return y, labels, splits, screens


def _screen(x, squares, y, in_fold, screens, keep):
    """The screen's features; the consensus's candidates; and which of those every training set keeps."""
    rows, positives = (screens @ in_fold.sum(axis=1))[:, None], (screens @ in_fold @ y)[:, None]
    sums = np.vstack([in_fold, in_fold * y]) @ x
    strengths = np.hstack([-positives / rows * screens, screens]) @ sums
    scaled_totals = screens / np.sqrt(rows) @ sums[:, : len(in_fold)]
    spreads = screens @ (in_fold @ squares)
    spreads -= np.square(scaled_totals, out=scaled_totals)
    np.square(strengths, out=strengths)
    strengths /= spreads

    # The first training set names the candidates, so the others need only their thresholds.
    screen, candidates = strengths[:, :2].argpartition(-keep, axis=2)[..., -keep:].swapaxes(0, 1)
    others = strengths[:, 2:]
    of_candidates = np.take_along_axis(others, candidates[:, None], axis=2)
    others.partition(-keep, axis=2)
    return screen, candidates, (of_candidates >= others[..., -keep, None]).all(axis=1)


def _columns(x, features):
    return np.take_along_axis(x, features[:, None], axis=2)


def _neighbour_errors(x, y, scored):
    training = x[:, ~scored]
    distances = np.einsum("rij,rij->ri", training, training)[:, None] - 2 * x[:, scored] @ training.mT
    return (y[~scored][distances.argmin(axis=2)] != y[scored]).mean(axis=1)


def feature_selection(setting, x):
    y, labels, (of_all_rows, *of_training_sets), screens = _layout(setting.n, setting.folds)
    squares = np.square(x)
    screen, _, agreed = _screen(x, squares, y, of_all_rows, screens, setting.keep)
    screened_outside = _columns(x, screen)
    values = {"consensus_false_features": agreed.sum(axis=1)}
    errors = {"outside": [], "inside": [], "consensus": []}
    for fold, in_fold in enumerate(of_training_sets):
        screen, candidates, agreed = _screen(x, squares, y, in_fold, screens, setting.keep)
        scored = labels == fold
        errors["outside"].append(_neighbour_errors(screened_outside, y, scored))
        errors["inside"].append(_neighbour_errors(_columns(x, screen), y, scored))
        # Zeroing a feature takes it out of the distances, so all replicates keep one shape.
        by_consensus = _neighbour_errors(_columns(x, candidates) * agreed[:, None], y, scored)
        errors["consensus"].append(np.where(agreed.any(axis=1), by_consensus, 0.5))
    return values | {method: np.mean(by_fold, axis=0) for method, by_fold in errors.items()}
