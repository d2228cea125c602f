"""selection-remedies in NumPy alone, for ridge. One eigendecomposition of a fit serves all its penalties."""

from itertools import combinations_with_replacement

import numpy as np
from scipy.special import ndtr

from batched_bootstrap import times_drawn
from foldlab.studies.selection_remedies import ENSEMBLE, PATIENCE, RESAMPLES, TEST_SIZE
from foldlab.validation import selection


def as_arrays(setting, data):
    batch, fresh = data["batch"], data["fresh"]
    return {
        "x": np.moveaxis(batch.x, 2, 0),
        "y": batch.classes,
        "fresh_x": np.moveaxis(fresh.x, 2, 0),
        "fresh_y": fresh.classes,
        "counts": data["resamples"],
    }


def draw_selection_remedies(setting, rng, count):
    def features(classes):
        x = rng.standard_normal((count, classes.size, setting.d))
        x += setting.shift / np.sqrt(setting.d) * (2 * classes[:, None] - 1)
        return x

    population, y = setting.source(), setting.strata()
    fresh_y = population.strata(population.fresh_size(setting.n, TEST_SIZE))
    counts = times_drawn(rng.integers(setting.n, size=(count, RESAMPLES, setting.n), dtype=np.int32))
    return {"x": features(y), "y": y, "fresh_x": features(fresh_y), "fresh_y": fresh_y, "counts": counts}


def fold_pairs(folds):
    """Which folds each fit trains on, and the number of the fit that lacks two given folds. The last lacks none."""
    trains, fit_without = [], np.empty((folds, folds), int)
    for first, second in combinations_with_replacement(range(folds), 2):
        fit_without[first, second] = fit_without[second, first] = len(trains)
        trains.append([fold not in (first, second) for fold in range(folds)])
    return np.array([*trains, [True] * folds], float), fit_without


def fold_grams(x, y, labels):
    """By (replicate, fold, column, column), for the columns 1, x and y."""
    table = np.ones((*x.shape[:2], x.shape[2] + 2))
    table[..., 1:-1], table[..., -1] = x, y
    parts = [table[:, labels == fold] for fold in range(labels.max() + 1)]
    return np.stack([part.mT @ part for part in parts], axis=1)


def moments(grams, trains):
    """By (replicate, fit): the means of x and y and their covariances."""
    sums = (trains @ grams.reshape(*grams.shape[:2], -1)).reshape(len(grams), len(trains), *grams.shape[2:])
    sums /= sums[..., :1, :1].copy()
    means = sums[..., 0, 1:]
    return means, sums[..., 1:, 1:] - means[..., None] * means[..., None, :]


def _ridge(x, y, labels, trains, alphas):
    """Weights by (replicate, fit, feature, candidate), and intercepts."""
    means, covariances = moments(fold_grams(x, 2 * y - 1, labels), trains)
    eigenvalues, axes = np.linalg.eigh(covariances[..., :-1, :-1])
    penalties = alphas / (trains @ np.bincount(labels))[:, None, None]
    weights = axes @ (axes.mT @ covariances[..., :-1, -1:] / (eigenvalues[..., None] + penalties))
    return weights, means[..., None, -1:] - means[..., None, :-1] @ weights


def _majority(votes):
    return 2 * votes.sum(axis=1, dtype=np.int8) > ENSEMBLE


def selection_remedies(setting, x, y, fresh_x, fresh_y, counts):
    labels, folds = setting.fold_labels(), setting.folds
    alphas = np.array([candidate["alpha"] for candidate in setting.experiment().learner.candidates])
    trains, fit_without = fold_pairs(folds)
    weights, intercepts = _ridge(x, y, labels, trains, alphas)

    risks = np.empty((alphas.size, folds, folds, len(x)))  # by (candidate, other fold left out, scored fold, replicate)
    wrong = np.empty((alphas.size, setting.n, len(x)), bool)
    for fold, fits in enumerate(fit_without):
        rows = labels == fold
        errors = (x[:, None, rows] @ weights[:, fits] + intercepts[:, fits] > 0) != y[rows, None]
        risks[:, :, fold], wrong[:, rows] = errors.mean(axis=2).T, errors[:, fold].T
    outer = risks[:, np.arange(folds), np.arange(folds)]
    means, inner = outer.mean(axis=1), (risks.sum(axis=2) - outer) / (folds - 1)
    stopped_at, tried = selection.stop_early(means, PATIENCE)
    values = {
        "flat": means.min(axis=0),
        "nested": np.take_along_axis(outer, selection.first_best(inner)[None], axis=0).mean(axis=(0, 1)),
        "tibshirani": selection.tibshirani(outer),
        "bootstrap": selection.bootstrap_corrected(wrong, counts),
        "tried": tried,
    }

    final, offsets = weights[:, -1].mT, intercepts[:, -1, 0]
    lengths, reaches = np.linalg.norm(final, axis=2), setting.shift / np.sqrt(setting.d) * final.sum(axis=2)
    truths = (1 - y.mean()) * ndtr((offsets - reaches) / lengths) + y.mean() * ndtr(-(offsets + reaches) / lengths)
    picks = {
        "best": selection.first_best(means),
        "one-se": selection.one_standard_error(outer),
        "early-stop": stopped_at,
        "averaged": (selection.first_best(outer).mean(axis=0) + 0.5).astype(int),
    }
    for method, pick in picks.items():
        values[f"{method}_reported"] = selection.chosen(means, pick)
        values[f"{method}_truth"] = selection.chosen(truths.T, pick)

    replicates, members = np.arange(len(x))[:, None], np.stack(selection.best_few(means, ENSEMBLE), axis=1)
    votes = final[replicates, members] @ fresh_x.mT > -offsets[replicates, members, None]
    values["ensemble_truth"] = (_majority(votes) != fresh_y).mean(axis=1)
    values["ensemble_reported"] = _majority(wrong[members, :, replicates]) @ (1 / (folds * np.bincount(labels)[labels]))
    return values
