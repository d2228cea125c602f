"""The other studies that run on kernels, in NumPy alone."""

import numpy as np
from scipy.special import stdtrit

from batched_error_bars import centroid_losses, ols_losses, shuffled
from batched_numpy import centroid_risk
from foldlab.validation.splits import stratified_folds


def _draw_partitions(setting, rng, count, partitions):
    strata = setting.strata()
    x = rng.standard_normal((count, setting.n, setting.d))
    if setting.model == "ols":
        return {"x": x, "y": setting.shift * x[:, :, 0] + rng.standard_normal((count, setting.n))}
    x[:, :, 0] += setting.shift * (2 * strata - 1)
    return {"x": x, "y": strata} | ({"orders": shuffled(rng, strata, count, partitions)} if partitions else {})


def _scores(setting, x, y, orders=None):
    """The mean of the fold scores, by (replicate, partition)."""
    labels = setting.fold_labels()
    by_row = np.broadcast_to(labels, (len(x), 1, labels.size)) if orders is None else labels[orders.argsort(axis=-1)]
    trains = (by_row[:, :, None] != np.arange(setting.folds)[:, None]).astype(float)
    losses_of = ols_losses if y.ndim == 2 else centroid_losses
    losses = losses_of(x, y, trains.reshape(len(x), -1, labels.size)).reshape(trains.shape)
    return (np.einsum("rpfi,rpfi->rpf", losses, 1 - trains) / np.bincount(labels)).mean(axis=2)


def _truth(setting, x, y):
    if y.ndim == 2:
        design, noise = np.concatenate([np.ones_like(y)[..., None], x], axis=2), y - setting.shift * x[:, :, 0]
        return 1 + np.square(np.linalg.solve(design.mT @ design, design.mT @ noise[..., None])).sum(axis=(1, 2))
    centroids = (np.eye(2)[y] / np.bincount(y)).T @ x
    return centroid_risk(centroids, setting.shift, y.mean())


def draw_repeated_cv(setting, rng, count):
    return _draw_partitions(setting, rng, count, setting.repeats)


def repeated_cv(setting, x, y, orders):
    return {"kfold": _scores(setting, x, y, orders).mean(axis=1), "truth": _truth(setting, x, y)}


def draw_cv_target(setting, rng, count):
    return _draw_partitions(setting, rng, count, 0)


def cv_target(setting, x, y):
    return {"kfold": _scores(setting, x, y)[:, 0], "truth": _truth(setting, x, y)}


def draw_paired_folds(setting, rng, count):
    strata, sizes = setting.strata(), setting.random_splits().test_sizes
    places = np.concatenate([np.flatnonzero(strata == label)[:size] for label, size in enumerate(sizes)])
    by_half = stratified_folds(strata, 2).argsort(kind="stable")
    tests = {
        "tests": shuffled(rng, strata, count, 15)[..., places],
        "halvings": shuffled(rng, strata, count, 5)[..., by_half],
    }
    return _draw_partitions(setting, rng, count, 2) | tests


def paired_folds(setting, x, y, orders, tests, halvings):
    """One matrix holds the training rows of all fits: both partitions, the random splits and the halves."""
    n, folds, last = setting.n, setting.folds, setting.d - setting.dropped
    partitions = setting.fold_labels()[orders.argsort(axis=-1)][:, :, None] == np.arange(folds)[:, None]
    halves = np.sort(stratified_folds(y, 2))[halvings.argsort(axis=-1)][:, :, None] == np.arange(2)[:, None]
    splits = (tests[..., None] == np.arange(n)).any(axis=2)
    scored = np.concatenate([partitions.reshape(len(x), -1, n), splits, halves.reshape(len(x), -1, n)], axis=1)

    def scores(features):
        return np.einsum("rfi,rfi->rf", centroid_losses(features, y, 1.0 - scored), scored * 1.0) / scored.sum(axis=2)

    def rejections(measure, differences):
        by_fold, by_split, by_half = differences[:, :folds], differences[:, 2 * folds : -10], differences[:, -10:]
        widening = 1 / 15 + tests.shape[2] / (n - tests.shape[2])
        statistics = {
            "paired-t": (by_fold.mean(axis=1), by_fold.var(axis=1, ddof=1) / folds, folds - 1),
            "corrected-t": (by_split.mean(axis=1), by_split.var(axis=1, ddof=1) * widening, 14),
            "5x2": (by_half[:, 0], by_half.reshape(-1, 5, 2).var(axis=2, ddof=1).mean(axis=1), 5),
        }
        return {
            f"{test}_{measure}": np.abs(centre) > stdtrit(degrees, 0.975) * np.sqrt(variance)
            for test, (centre, variance, degrees) in statistics.items()
        }

    first, second = scores(x), scores(x[..., :last])
    values = {
        "same-folds": (first - second)[:, :folds].mean(axis=1),
        "different-folds": first[:, :folds].mean(axis=1) - second[:, folds : 2 * folds].mean(axis=1),
        "truth": _truth(setting, x, y) - _truth(setting, x[..., :last], y),
        **rejections("power", first - second),
    }
    if 2 * setting.dropped < setting.d:
        values |= rejections("false_alarm", second - scores(x[..., np.r_[: last - setting.dropped, last : setting.d]]))
    return values


def draw_group_splits(setting, rng, count):
    groups, each, effect = setting.groups, setting.rows_per_group, setting.group_effect
    values = rng.standard_normal((count, groups, each, setting.d + 1)) * (1 - effect) ** 0.5
    values += rng.standard_normal((count, groups, 1, setting.d + 1)) * effect**0.5
    values, rows = values.reshape(count, groups * each, -1), np.tile(np.arange(groups * each), (count, 1))
    labels = np.stack([rng.permuted(rows, axis=1), rows // each], axis=1) % setting.folds
    return {"x": values[..., 1:], "y": values[..., 0] > 0, "labels": labels.astype(np.int16)}


def group_splits(setting, x, y, labels):
    distances, values = np.einsum("rij,rij->ri", x, x)[:, None] - 2 * x @ x.mT, {}
    for method, own in zip(("random", "group"), labels.swapaxes(0, 1), strict=True):
        nearest = np.where(own[:, None] == own[..., None], np.inf, distances).argmin(axis=2)
        weights = 1 / (np.bincount(own[0])[own] * setting.folds)
        values[method] = ((np.take_along_axis(y, nearest, axis=1) != y) * weights).sum(axis=1)
    return values
