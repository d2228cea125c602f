"""validation-curve in NumPy alone, for polynomials on the sine.

All replicates have the same points, so every fit is a fixed linear map of the targets, which is worked out once.
"""

from functools import cache

import numpy as np
from numpy.polynomial import legendre

from foldlab.models.populations.numbers import NODES, SINE_NOISE_VARIANCE
from foldlab.validation import selection

TERMS = 10  # the default grid has the degrees 0 to 9


def as_arrays(setting, data):
    """The targets in the order of their points."""
    batch = data["batch"]
    return {"y": np.take_along_axis(batch.y, batch.x[:, 0].argsort(axis=0), axis=0)}


def draw_validation_curve(setting, rng, count):
    sine = np.sin(2 * np.pi * np.linspace(0, 1, setting.n))
    return {"y": sine[:, None] + SINE_NOISE_VARIANCE**0.5 * rng.standard_normal((setting.n, count))}


def _orthonormal(training_points, new_points):
    """Polynomials of rising degree that are orthonormal on the training points: their values there and elsewhere."""
    on_training, triangle = np.linalg.qr(legendre.legvander(training_points, TERMS - 1))
    return on_training, legendre.legvander(new_points, TERMS - 1) @ np.linalg.inv(triangle)


def _up_to_each_degree(values):
    """The map from coefficients to predictions, by (degree, point, term): a lower degree drops the last terms."""
    return values * np.tri(TERMS)[:, None]


@cache
def _fold_maps(n, folds):
    """For each fold, the map from all targets to the coefficients, and from those to the fold's predictions."""
    points, maps = np.linspace(-1, 1, n), []
    for fold in range(folds):
        trains = np.arange(n) % folds != fold
        to_coefficients = np.zeros((TERMS, n))
        on_training, on_fold = _orthonormal(points[trains], points[~trains])
        to_coefficients[:, trains] = on_training.T
        maps.append((to_coefficients, _up_to_each_degree(on_fold)))
    return maps


@cache
def _whole_maps(n):
    """The same for the fit on all rows. Its truth needs only the integrals of the polynomials and the sine."""
    nodes, weights = legendre.leggauss(NODES)
    on_training, on_nodes = _orthonormal(np.linspace(-1, 1, n), nodes)
    weighted = on_nodes.T * weights / 2
    products = weighted @ on_nodes
    with_earlier_terms = np.tril(products) + np.tril(products, -1)
    return on_training.T, with_earlier_terms, weighted @ np.sin(np.pi * (nodes[:, None] + 1))


def validation_curve(setting, y):
    n, folds = setting.n, setting.folds
    by_fold = np.empty((TERMS, folds, y.shape[1]))
    for fold, (to_coefficients, to_predictions) in enumerate(_fold_maps(n, folds)):
        residuals = to_predictions @ (to_coefficients @ y)
        residuals -= y[fold::folds]
        by_fold[:, fold] = np.einsum("kir,kir->kr", residuals, residuals) / residuals.shape[1]

    to_coefficients, with_earlier_terms, with_sine = _whole_maps(n)
    coefficients = to_coefficients @ y
    risk_changes = coefficients * (with_earlier_terms @ coefficients - 2 * with_sine)
    curves = {
        "train": (np.einsum("ir,ir->r", y, y) - np.square(coefficients).cumsum(axis=0)) / n,
        "kfold": by_fold.mean(axis=1),
        "naive_se": by_fold.std(axis=1, ddof=1) / np.sqrt(folds),
        "truth": 0.5 + SINE_NOISE_VARIANCE + risk_changes.cumsum(axis=0),
    }
    values = {f"{name} {degree}": curve[degree] for name, curve in curves.items() for degree in range(TERMS)}
    picks = {"best": selection.first_best(curves["kfold"]), "one-se": selection.one_standard_error(by_fold)}
    for method, pick in picks.items():
        values[method], values[f"{method}_truth"] = pick, selection.chosen(curves["truth"], pick)
    return values
