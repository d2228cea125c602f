"""grid-refinement in NumPy alone, for the elastic net. All fits of a round descend together, from warm starts."""

from itertools import product

import numpy as np

from batched_selection_remedies import fold_grams, fold_pairs, moments
from foldlab.kernels.elastic_net import SETTLED
from foldlab.studies.grid_refinement import REAL_FEATURES, SCHEMES
from foldlab.validation.selection import first_best
from foldlab.validation.splits import plain_folds

TOLERANCE = 1e-5  # both descents stop by one rule, but from other starts and so at slightly other weights
STEPS = np.array([(0, 0), *(step for step in product((-1, 0, 1), repeat=2) if any(step))])


def as_arrays(setting, data):
    return {"x": np.moveaxis(data["batch"].x, 2, 0), "y": data["batch"].y.T}


def draw_grid_refinement(setting, rng, count):
    x = rng.standard_normal((count, setting.n, setting.d))
    return {"x": x, "y": setting.shift * x[..., :REAL_FEATURES].sum(axis=2) + rng.standard_normal((count, setting.n))}


def _descend(covariances, points, start):
    """Weights by (feature, point, problem), for covariances by (column, column, problem). The target comes last."""
    features = np.arange(len(covariances) - 1)
    alpha, l1_ratio = 10 ** (2 * points[..., 0] - 2), 0.05 + 0.95 * points[..., 1]
    variances, bounds = covariances[features, features, None], SETTLED * covariances[-1, -1]
    lasso, scales = alpha * l1_ratio, 1 / (variances + alpha * (1 - l1_ratio))
    # With a last weight of -1 and no diagonal, one product gives a feature's covariance with what the others leave.
    pulls = np.negative(covariances[:-1], order="C")
    pulls[features, features] = 0
    weights = np.full((len(covariances), *alpha.shape), -1.0)
    weights[:-1] = start
    found, places = np.empty(scales.shape), np.arange(bounds.size)
    while places.size:
        before, floor = weights[:-1].copy(), -lasso
        for feature in features:
            pull = np.einsum("kb,kpb->pb", pulls[feature], weights)
            pull -= np.minimum(np.maximum(pull, floor), lasso)
            np.multiply(pull, scales[feature], out=weights[feature])
        moving = (np.square(weights[:-1] - before) * variances).max(axis=(0, 1)) > bounds
        if moving.mean() < 0.7:  # dropping the settled problems costs a copy, so it waits until there are many
            found[..., places] = weights[:-1]
            state = places, weights, pulls, variances, bounds, lasso, scales
            places, weights, pulls, variances, bounds, lasso, scales = (one.compress(moving, -1) for one in state)
    return found


def _searches(folds, fit_without):
    """Every search's fits and the folds that they score: for each scheme the flat search, then the nested ones."""
    flat = [(fit_without[fold, fold], fold) for fold in range(folds)]
    nested = [[(fit_without[outer, fold], fold) for fold in range(folds) if fold != outer] for outer in range(folds)]
    searches = [pairs[:1] for pairs in (flat, *nested)] + [flat, *nested]
    search, fit, fold = np.array([(number, *pair) for number, pairs in enumerate(searches) for pair in pairs]).T
    belongs = search == np.arange(len(searches))[:, None]
    return search, fit, fold, belongs / belongs.sum(axis=1, keepdims=True)


def grid_refinement(setting, x, y):
    (count, n, d), folds = x.shape, setting.folds
    trains, fit_without = fold_pairs(folds)
    grams = fold_grams(x, y, plain_folds(n, folds))
    means, covariances = moments(grams, trains)
    grams /= grams[..., :1, :1].copy()

    def fitted(fits, points, start):
        """Weights by (point, fit, replicate, feature), for points by (point, fit, replicate, hyperparameter)."""
        problems = covariances[:, fits].T.reshape(d + 1, d + 1, -1)
        weights = _descend(problems, points.reshape(len(points), -1, 2), start.reshape(-1, d).T[:, None])
        return np.moveaxis(weights, 0, -1).reshape(*points.shape[:-1], d)

    def intercepts(fits, weights):
        return means[:, fits, -1].T - np.einsum("pfrj,rfj->pfr", weights, means[:, fits, :-1])

    def risks(fits, scored, weights):
        """A quadratic form in the fold's Gram matrix, so that the cost does not grow with the rows."""
        residual = np.full((*weights.shape[:-1], d + 2), -1.0)
        residual[..., 0], residual[..., 1:-1] = intercepts(fits, weights), weights
        residual = residual.swapaxes(0, 2)
        return np.einsum("rfpj,rfpj->pfr", residual @ grams[:, scored], residual)

    def best_of(candidates, choices):
        return candidates[choices, np.arange(len(choices))[:, None], np.arange(count)]

    # Every search begins with the same grid, so each fit tries it once.
    search, fits, scored, averaging = _searches(folds, fit_without)
    points = np.broadcast_to(0.5 + 0.5 * STEPS[:, None, None], (len(STEPS), len(averaging), count, 2))
    first_grid = np.broadcast_to(points[:, :1], (len(STEPS), len(trains), count, 2))
    first_weights = fitted(np.arange(len(trains)), first_grid, np.zeros((len(trains), count, d)))
    weights = first_weights[:, fits]

    # A flat winner is refitted on all rows, and a nested one on its outer training set.
    refits = np.tile([-1, *fit_without.diagonal()], len(SCHEMES))
    outer_folds = np.tile([0, *range(folds)], len(SCHEMES))
    real, values = setting.shift * (np.arange(d) < REAL_FEATURES), {}
    for number in range(1, setting.rounds + 1):
        criterion = averaging @ risks(fits, scored, weights)
        choices = first_best(criterion)
        winners, kept = best_of(points, choices), best_of(weights, choices[search])[None]
        if number == 1:
            final = best_of(first_weights[:, refits], choices)[None]
        else:
            final = fitted(refits, winners[None], final)
        truths = 1 + np.square(final - real).sum(axis=3) + np.square(intercepts(refits, final))
        reported, outer = best_of(criterion, choices), risks(refits, outer_folds, final)[0]
        for scheme, flat in zip(SCHEMES, (0, folds + 1), strict=True):
            values[f"{scheme}_round{number}"] = reported[flat]
            values[f"{scheme}-nested_round{number}"] = outer[flat + 1 : flat + 1 + folds].mean(axis=0)
            values[f"{scheme}-truth_round{number}"] = truths[0, flat]
        if number < setting.rounds:
            points = np.clip(winners + 0.5 ** (number + 1) * STEPS[:, None, None], 0, 1)
            weights = np.concatenate([kept, fitted(fits, points[1:, search], kept)])
    return values
