"""risk-estimates with resamples in NumPy alone. A resample is a weight on each row, so all fits are one product."""

import numpy as np

import batched_numpy
from batched_error_bars import shuffled
from foldlab.validation.bootstrap import point_632, point_632_plus


def as_arrays(setting, data):
    drawn = {name: data[name].swapaxes(0, 1) for name in ("holdouts", "resamples")}
    return {"x": np.moveaxis(data["batch"].x, 2, 0), "y": data["batch"].classes, **drawn, **setting.labels()}


def draw_risk_estimates(setting, rng, count):
    arrays, shape = batched_numpy.draw_risk_estimates(setting, rng, count), (count, setting.resamples)
    resamples, first = [], 0
    for size in np.bincount(arrays["y"]):  # the rows come class by class
        resamples.append(rng.integers(first, first + size, (*shape, size), np.int32))
        first += size
    holdouts = shuffled(rng, arrays["y"], *shape)[..., arrays["holdout"] == 0]
    return arrays | {"holdouts": holdouts, "resamples": np.concatenate(resamples, axis=2)}


def times_drawn(rows):
    """How often each row is in each resample. Each resample gets its own bins, so that one call counts them all."""
    firsts = np.arange(0, rows.size, rows.shape[-1]).reshape(*rows.shape[:-1], 1)
    return np.bincount((rows + firsts).ravel(), minlength=rows.size).reshape(rows.shape)


def _predictions(x, y, counts):
    """By (replicate, fit, row). The splits are stratified, so all fits have the class sizes of the first."""
    shares = 1 / np.bincount(y, counts[0, 0])[y, None]
    directions, middles = counts @ (x * ((2 * y[:, None] - 1) * shares)), counts @ (x * (shares / 2))
    return directions @ x.mT > np.einsum("rfj,rfj->rf", directions, middles)[..., None]


def risk_estimates(setting, x, y, holdouts, resamples, **labels):
    values, positive = batched_numpy.risk_estimates(setting, x, y, **labels), y == 1
    trains = np.ones(resamples.shape)
    np.put_along_axis(trains, holdouts, 0, axis=2)
    held_out = np.take_along_axis(_predictions(x, y, trains) != positive, holdouts, axis=2)

    counts = times_drawn(resamples)
    wrong, is_out = _predictions(x, y, counts.astype(float)) != positive, counts == 0
    times_out = is_out.sum(axis=1, dtype=np.int16)
    by_row = (wrong & is_out).sum(axis=1, dtype=np.int16) / np.maximum(times_out, 1)
    out_of_bag = by_row.sum(axis=1) / np.count_nonzero(times_out, axis=1)
    called_positive = _predictions(x, y, np.ones((len(x), 1, y.size))).mean(axis=(1, 2))
    no_information = y.mean() * (1 - called_positive) + (1 - y.mean()) * called_positive
    return values | {
        "repeated-holdout": held_out.mean(axis=(1, 2)),
        "bootstrap": wrong.mean(axis=(1, 2)),
        "oob": out_of_bag,
        "632": point_632(values["train"], out_of_bag),
        "632-plus": point_632_plus(values["train"], out_of_bag, no_information),
    }
