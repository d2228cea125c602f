"""The studies in NumPy alone, with the kernels' shortcuts and no loop over replicates."""

import numpy as np
from scipy.special import ndtr


def draw_risk_estimates(setting, rng, count):
    layout = {"y": setting.strata(), **setting.labels()}
    x = rng.standard_normal((count, setting.n, setting.d))
    x[:, :, 0] += setting.shift * (2 * layout["y"] - 1)
    return {"x": x, **layout}


def risk_estimates(setting, x, y, kfold, holdout, loo):
    member = np.stack([y == 0, y == 1]).astype(float)
    counts = member.sum(axis=1)
    sums = member @ x

    # A row's squared distance from each centroid, without and with its own part in that centroid.
    centres = sums / counts[:, None]
    squares = np.einsum("rij,rij->ri", x, x)[:, None] - 2 * centres @ x.mT + (centres**2).sum(axis=2)[..., None]
    inflated = squares * np.where(member, (counts / (counts - 1))[:, None] ** 2, 1)

    def fold_rates(labels):
        scored = labels == np.arange(labels.max() + 1)[:, None]
        weights = member[:, None] * ~scored
        weights /= weights.sum(axis=2, keepdims=True)
        direction, middle = (weights[1] - weights[0]) @ x, (weights[1] + weights[0]) / 2 @ x
        margins = direction @ x.mT - np.einsum("rfj,rfj->rf", direction, middle)[..., None]
        rows = np.flatnonzero(labels >= 0)
        return ((margins[:, labels[rows], rows] > 0) != y[rows]) @ (scored[:, rows].T / scored.sum(axis=1))

    folds = fold_rates(kfold)
    return {
        "train": ((squares[:, 1] < squares[:, 0]) != y).mean(axis=1),
        "holdout": fold_rates(holdout)[:, 0],
        "kfold": folds.mean(axis=1),
        "loo": ((inflated[:, 1] < inflated[:, 0]) != y).mean(axis=1),
        "naive_se": folds.std(axis=1, ddof=1) / np.sqrt(setting.folds),
        "truth": centroid_risk(centres, setting.shift, y.mean()),
    }


def centroid_risk(centres, shift, positive_share):
    direction = centres[:, 1] - centres[:, 0]
    length = np.linalg.norm(direction, axis=1)
    boundary = np.einsum("rj,rj->r", direction, centres.mean(axis=1)) / length
    reach = shift * direction[:, 0] / length
    return (1 - positive_share) * ndtr(-reach - boundary) + positive_share * ndtr(boundary - reach)


def draw_nested_cv(setting, rng, count):
    outer = np.sort(np.arange(setting.n) % setting.folds)
    labels = np.full((count, 1 + setting.folds, setting.n), -2, np.int8)
    labels[:, 0] = outer
    for fold in range(setting.folds):
        dealt = np.arange((outer != fold).sum(), dtype=np.int8) % setting.inner_folds
        labels[:, 1 + fold, outer != fold] = rng.permuted(np.tile(dealt, (count, 1)), axis=1)
    y = rng.integers(0, 2, (count, setting.n), np.int8)
    return {"x": rng.standard_normal((count, setting.n, setting.d)), "y": y, "labels": labels}


def nested_cv(setting, x, y, labels):
    count, n, _ = x.shape
    ks = np.arange(1, setting.max_k + 1, 2)
    reach = min(n, ks[-1] + max(2 * n // min(setting.folds, setting.inner_folds), 2) + 2)
    order = np.argsort(np.einsum("rij,rij->ri", x, x)[:, None] - 2 * x @ x.mT, axis=2)[:, :, :reach]
    order += n * np.arange(count)[:, None, None]
    classes = y.ravel()[order]

    def fold_rates(own, folds):
        theirs = own.ravel()[order]
        votes = (theirs != own[..., None]) & (theirs != -2)
        votes &= votes.cumsum(axis=2, dtype=np.int16) <= ks[-1]
        positives = classes[votes].reshape(count, n, -1).cumsum(axis=2, dtype=np.int16)[:, :, ::2]
        scored = own[:, None] == np.arange(folds)[:, None]
        return scored / scored.sum(axis=2, keepdims=True) @ ((2 * positives > ks) != y[..., None])

    outer = fold_rates(labels[:, 0], setting.folds)
    inner = [fold_rates(labels[:, 1 + fold], setting.inner_folds).mean(axis=1) for fold in range(setting.folds)]
    choices = np.stack(inner, axis=1).round(12).argmin(axis=2)
    nested = np.take_along_axis(outer, choices[..., None], axis=2).mean(axis=(1, 2))
    return {"flat": 1 - outer.mean(axis=1).min(axis=1), "nested": 1 - nested}
