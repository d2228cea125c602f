"""error-bars in NumPy alone. All fits of a kind are one matrix product, and one call of the solver."""

from itertools import combinations_with_replacement

import numpy as np

from foldlab import intervals


def shuffled(rng, strata, *shape):
    """Row numbers in random order within each class."""
    return np.argsort(rng.random((*shape, strata.size), np.float32) + strata.astype(np.float32), axis=-1)


def draw_error_bars(setting, rng, count):
    strata = setting.strata()
    x = rng.standard_normal((count, setting.n, setting.d))
    if setting.model == "centroid":
        x[:, :, 0] += setting.shift * (2 * strata - 1)
    classes = [np.flatnonzero(strata == own) for own in np.unique(strata)]
    places = np.hstack([own[: own.size // 2 * 2].reshape(2, -1) for own in classes])
    sizes = [int(own.size / 10 + 0.5) for own in classes]

    def tests(within, *shape):
        first = np.concatenate([np.flatnonzero(within == own)[:size] for own, size in enumerate(sizes)])
        return shuffled(rng, within, *shape)[..., first]

    return {
        "x": x,
        "y": strata if setting.model == "centroid" else rng.standard_normal((count, setting.n)),
        "orders": shuffled(rng, strata, count, setting.repeats),
        "tests": tests(strata, count, 15),
        "halves": shuffled(rng, strata, count, 10)[..., places],
        "half_tests": tests(strata[places[0]], count, 10, 2, 15),
    }


def centroid_losses(x, y, trains):
    """Every row's loss under every fit; `trains` is by (replicate, fit, row)."""
    signs = 2.0 * y - 1
    counts = trains @ np.eye(2)[y]
    weights = trains / counts[..., y]
    projections = (weights * signs) @ (x @ x.mT)
    return (projections > np.einsum("rfi,rfi->rf", projections, weights)[..., None] / 2) != y


def ols_losses(x, y, trains):
    table = np.concatenate([np.ones_like(y)[..., None], x, y[..., None]], axis=2)
    size = table.shape[2]
    outer = (table[..., :-1, None] * table[..., None, :]).reshape(*y.shape, -1)
    grams = (trains @ outer).reshape(*trains.shape[:2], size - 1, size)
    fits = np.linalg.solve(grams[..., :-1], grams[..., -1:])[..., 0]
    return np.square(fits @ table[..., :-1].mT - y[:, None])


def error_bars(setting, x, y, orders, tests, halves, half_tests):
    losses_of = centroid_losses if setting.model == "centroid" else ols_losses
    (count, n, _), labels, folds = x.shape, setting.fold_labels(), setting.folds

    def losses(trains):
        return losses_of(x, y, trains.reshape(count, -1, n)).reshape(trains.shape)

    def test_losses(trains, tested):
        np.put_along_axis(trains, tested, 0.0, axis=-1)
        return np.moveaxis(np.take_along_axis(losses(trains), tested, axis=-1), 0, -1)

    pairs = np.array(list(combinations_with_replacement(range(folds), 2)))
    pair_of = np.empty((folds, folds), int)
    pair_of[*pairs.T] = pair_of[*pairs.T[::-1]] = np.arange(len(pairs))
    trained_folds = (pairs[..., None] != np.arange(folds)).all(axis=1).astype(float)
    by_pair = losses(np.ascontiguousarray(trained_folds.T[labels[orders.argsort(axis=-1)]].swapaxes(2, 3)))
    cells = pair_of[:, labels] * n + orders[:, :, None]
    nested = np.take_along_axis(
        by_pair.reshape(count, setting.repeats, -1), cells.reshape(count, setting.repeats, -1), 2
    )
    nested = np.moveaxis(nested.reshape(cells.shape), 0, -1).astype(float, order="C")
    whole = test_losses(np.ones((*tests.shape[:-1], n)), tests)
    in_half = np.zeros((*half_tests.shape[:-1], n))
    np.put_along_axis(in_half, halves[..., None, :], 1.0, axis=-1)
    parts = test_losses(in_half, np.take_along_axis(halves[..., None, :], half_tests, axis=-1))
    points = nested[0, labels, np.arange(n)]
    scores = np.stack([points[labels == fold].mean(axis=0) for fold in range(folds)])
    found = {
        "naive-z": intervals.naive_z(scores),
        "naive-t": intervals.naive_t(scores),
        "per-point": intervals.per_point(points),
        "corrected-t": intervals.corrected_t(whole, n - whole.shape[1]),
        "conservative-z": intervals.conservative_z(whole, parts),
        "bates": intervals.bates(nested, labels),
    }
    return {f"{method}_low": one.low for method, one in found.items()}
