"""Counts that stand in for the raw replicates in figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldlab.arrays import Floats

FAR = 4  # interquartile ranges beyond the quartiles


def histogram(values: Floats, width: float) -> dict[str, Any]:
    """Counts in bins that are centred on multiples of `width`, from `first` times the width upwards."""
    bins = np.rint(values / width).astype(np.int64)
    first = int(bins.min())
    bins -= first
    return {"width": width, "first": first, "counts": np.bincount(bins).tolist()}


def bulk_histograms(columns: Mapping[str, Floats]) -> dict[str, dict[str, Any]]:
    """Histograms with one bin width, for values whose tails may be long. Far ones count only in `total`."""
    quartiles = np.array([np.quantile(values, [0.25, 0.75]) for values in columns.values()])
    middle_range = float(np.ptp(quartiles, axis=1).max()) or float(np.abs(quartiles).max()) or 1.0
    width = max(middle_range / 12, float(np.ptp(quartiles)) / 200)
    low, high = quartiles.min() - FAR * middle_range, quartiles.max() + FAR * middle_range
    return {
        name: histogram(values[(low <= values) & (values <= high)], width) | {"total": values.size}
        for name, values in columns.items()
    }


def lattice_width(rows: int) -> float:
    """A bin width for rates on so many rows: an odd number of their steps, so that none lies on an edge."""
    return (2 * int(rows**0.5 / 40) + 1) / rows


def edges(counted: Mapping[str, Any]) -> Floats:
    return np.asarray((counted["first"] - 0.5 + np.arange(len(counted["counts"]) + 1)) * counted["width"])
