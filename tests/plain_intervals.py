"""The six intervals written from their formulas, refitting every model. They share no code with foldlab."""

from math import sqrt
from statistics import fmean, stdev, variance

import numpy as np
from scipy import stats

import plain


def centroid_losses(x, y, training, scored):
    centres = plain.centroids(x[training], y[training])
    return (np.linalg.norm(x[scored, None] - centres, axis=2).argmin(axis=1) != y[scored]).astype(float).tolist()


def coefficients(x, y):
    return np.linalg.lstsq(np.c_[np.ones(len(x)), x], y)[0]


def ols_losses(x, y, training, scored):
    fit = coefficients(x[training], y[training])
    return ((y[scored] - fit[0] - x[scored] @ fit[1:]) ** 2).tolist()


def true_risk(setting, x, y):
    if setting.model == "centroid":
        return plain.true_risk(x, y, setting.shift)
    return 1 + (coefficients(x, y - setting.shift * x[:, 0]) ** 2).sum()


def fold_losses(losses, x, y, labels):
    return [losses(x, y, labels != fold, labels == fold) for fold in range(labels.max() + 1)]


def bates(losses, x, y, partitions):
    count, gaps, inner, outer = partitions.max() + 1, [], [], []
    for labels in partitions:
        for fold, own in enumerate(fold_losses(losses, x, y, labels)):
            others = set(range(count)) - {fold}
            within = [one for k in others for one in losses(x, y, (labels != fold) & (labels != k), labels == k)]
            gaps.append((fmean(within) - fmean(own)) ** 2 - variance(own) / len(own))
            inner += within
            outer += own
    least = stdev(inner) / sqrt(y.size)
    se = min(max(sqrt(max(0, fmean(gaps)) * (count - 1) / count), least), least * sqrt(count))
    return fmean(inner) - (1 + (count - 2) / count) * (fmean(inner) - fmean(outer)), se


def six_intervals(losses, level, x, y, folds, splits, half_splits=None):
    def scores(labelled):
        return [fmean(losses(x, y, labels == -1, labels == 0)) for labels in labelled]

    by_fold = fold_losses(losses, x, y, folds[0])
    means, points, tests = list(map(fmean, by_fold)), np.concatenate(by_fold).tolist(), scores(splits)
    z, ratio = stats.norm.ppf((1 + level) / 2), (splits[0] == 0).sum() / (splits[0] == -1).sum()
    parts = {
        "naive-z": (fmean(means), stdev(means) / sqrt(len(means)), z),
        "naive-t": (fmean(means), stdev(means) / sqrt(len(means)), stats.t.ppf((1 + level) / 2, len(means) - 1)),
        "per-point": (fmean(points), stdev(points) / sqrt(y.size), z),
        "corrected-t": (fmean(tests), stdev(tests) * sqrt(1 / 15 + ratio), stats.t.ppf((1 + level) / 2, 14)),
        "bates": (*bates(losses, x, y, folds), z),
    }
    if half_splits is not None:
        squares = [(fmean(scores(first)) - fmean(scores(second))) ** 2 for first, second in half_splits]
        parts["conservative-z"] = (fmean(tests), sqrt(sum(squares) / 20), z)
    return {name: (centre - quantile * se, centre + quantile * se) for name, (centre, se, quantile) in parts.items()}
