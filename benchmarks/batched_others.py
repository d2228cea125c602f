"""The other studies that run on kernels, in NumPy alone."""

import numpy as np

from batched_error_bars import centroid_losses, ols_losses, shuffled
from batched_numpy import centroid_risk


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
    return _draw_partitions(setting, rng, count, 2)


def paired_folds(setting, x, y, orders):
    fewer = x[..., : setting.d - setting.dropped]
    same, different = (_scores(setting, x, y, orders[:, :1]) - _scores(setting, fewer, y, orders)).T
    return {
        "same-folds": same,
        "different-folds": different,
        "truth": _truth(setting, x, y) - _truth(setting, fewer, y),
    }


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
