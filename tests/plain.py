"""Slow versions that refit every model from its rows. They share no code with foldlab."""

from fractions import Fraction
from statistics import NormalDist, fmean, stdev

import mpmath
import numpy as np


def centroids(x, y):
    return np.stack([x[y == own].mean(axis=0) for own in (0, 1)])


def centroid_error(x, y, training, scored):
    centres = centroids(x[training], y[training])
    return fmean(np.linalg.norm(centres - x[row], axis=1).argmin() != y[row] for row in np.flatnonzero(scored))


def true_risk(x, y, shift):
    low, high = centroids(x, y)
    score = [NormalDist(sign * shift * (high - low)[0], np.linalg.norm(high - low)) for sign in (-1, 1)]
    threshold = (high @ high - low @ low) / 2
    return (1 - y.mean()) * (1 - score[0].cdf(threshold)) + y.mean() * score[1].cdf(threshold)


def risk_estimates(x, y, kfold, holdout, shift, error=centroid_error):
    def by_fold(labels):
        return [error(x, y, labels != fold, labels == fold) for fold in range(labels.max() + 1)]

    everything, scores = np.ones(y.size, bool), by_fold(kfold)
    return {
        "train": error(x, y, everything, everything),
        "holdout": error(x, y, holdout != 0, holdout == 0),
        "kfold": fmean(scores),
        "loo": fmean(by_fold(np.arange(y.size))),
        "naive_se": stdev(scores) / len(scores) ** 0.5,
        "truth": true_risk(x, y, shift),
    }


def knn_misses(x, y, new_x, new_y, ks):
    ranked = y[np.argsort(np.linalg.norm(new_x[:, None] - x, axis=2), axis=1)]
    return [int(((2 * ranked[:, :k].sum(axis=1) > k) != new_y).sum()) for k in ks]


def nested_cv(x, y, outer, inner, max_k, test_x=None, test_y=None, misses=knn_misses):
    """In exact fractions, so that ties are true ties. A label of -2 leaves a row out."""
    ks = range(1, max_k + 1, 2)

    def accuracies(labels):
        table = []
        for fold in range(labels.max() + 1):
            training, scored = (labels != fold) & (labels != -2), labels == fold
            counts = misses(x[training], y[training], x[scored], y[scored], ks)
            table.append([1 - Fraction(count, int(scored.sum())) for count in counts])
        return table

    def best(table):
        means = [sum(column) / len(table) for column in zip(*table, strict=True)]
        return means.index(max(means)), max(means)

    table = accuracies(outer)
    choice, flat = best(table)
    choices = [best(accuracies(labels))[0] for labels in inner]
    return {
        "flat": float(flat),
        "nested": fmean(row[own] for row, own in zip(table, choices, strict=True)),
        "k": ks[choice],
        "disagree": float(len(set(choices)) > 1),
        "truth": 0.5 if test_x is None else 1 - misses(x, y, test_x, test_y, [ks[choice]])[0] / test_y.size,
    }


def learning_curve(n, degree, noise_var, frequency):
    """The normal equations in the power basis, with enough digits to outlast their conditioning."""
    with mpmath.workdps(60 + 4 * degree):
        omega, size = 2 * mpmath.pi * frequency, degree + 1
        points = [mpmath.mpf(i) / (n - 1) for i in range(n)]
        target = [mpmath.sin(omega * point) for point in points]
        moments = [mpmath.fsum(point**k for point in points) for k in range(2 * size)]
        inverse = mpmath.matrix([moments[k : k + size] for k in range(size)]) ** -1
        right = mpmath.matrix([mpmath.fdot((point**k for point in points), target) for k in range(size)])
        fit, hilbert = inverse * right, mpmath.hilbert(size)
        waves = [mpmath.im(mpmath.hyp1f1(k + 1, k + 2, 1j * omega)) / (k + 1) for k in range(size)]
        bias2 = (fit.T * hilbert * fit)[0] - 2 * mpmath.fdot(fit, waves) + (1 - mpmath.sinc(2 * omega)) / 2
        variance = noise_var * mpmath.fdot(inverse, hilbert)
        train = (mpmath.fdot(target, target) - mpmath.fdot(fit, right) + mpmath.mpf(noise_var) * (n - size)) / n
        exact = {"train": train, "new": noise_var + bias2 + variance, "bias2": bias2, "variance": variance}
        return {name: float(value) for name, value in exact.items()}
