"""Names for the array types that recur."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Indices = NDArray[np.intp]
Array = NDArray[Any]  # targets and predictions, which are classes or numbers
Data = Mapping[str, Any]  # what a study draws: datasets and splits
Values = Mapping[str, Floats]  # what it keeps: named columns, with one number a replicate
