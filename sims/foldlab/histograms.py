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


def edges(counted: Mapping[str, Any]) -> Floats:
    return np.asarray((counted["first"] - 0.5 + np.arange(len(counted["counts"]) + 1)) * counted["width"])
