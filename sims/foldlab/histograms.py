"""Counts that stand in for the raw replicates in figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldlab.arrays import Floats


def histogram(values: Floats, width: float) -> dict[str, Any]:
    """Counts in bins that are centred on multiples of `width`, from `first` times the width upwards."""
    bins = np.rint(values / width).astype(np.int64)
    first = int(bins.min())
    bins -= first
    return {"width": width, "first": first, "counts": np.bincount(bins).tolist()}


def lattice_width(rows: int) -> float:
    """A bin width for rates on so many rows: an odd number of their steps, so that none lies on an edge."""
    return (2 * int(rows**0.5 / 40) + 1) / rows


def edges(counted: Mapping[str, Any]) -> Floats:
    return np.asarray((counted["first"] - 0.5 + np.arange(len(counted["counts"]) + 1)) * counted["width"])
