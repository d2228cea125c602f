"""A user's table, read as the audit reads it, for a study to draw its samples from."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldlab.auditing import features
from foldlab.auditing.from_file import holds_classes, read_columns
from foldlab.auditing.setup import MAX_CLASSES, labelled_rows
from foldlab.errors import InputError, refusal
from foldlab.models.populations.tables import UserTable, standardised
from foldlab.parameters import Labelled

FEWEST_OF_A_CLASS = 4


def labelled_table(data: Any, reading: Mapping[str, Any]) -> Labelled:
    """From a file with the flags that say how to read it, or from a pair (X, y)."""
    if isinstance(data, str | os.PathLike):
        if "target" not in reading:
            raise InputError("data needs --target: the name of the column to predict.")
        name, (x, y, _, _) = Path(data).name, read_columns({"file": data, **reading})
    elif isinstance(data, tuple | list) and len(data) == 2 and not isinstance(data[0], str):
        if reading:
            raise refusal(*next(iter(reading.items())), "it belongs to a file, and data is a pair (X, y)")
        name, (x, y) = "data", data
    else:
        raise refusal("data", type(data).__name__, "it must be one file's path, or a pair (X, y)")
    x, y, _, _, notes = labelled_rows(x, y, None, None)
    y = y.astype(object).infer_objects()
    if y.nunique() < 2:
        raise InputError(
            f"target: it has {y.nunique()} distinct values in {len(y)} rows, so there is nothing to predict."
        )
    is_number = pd.api.types.is_numeric_dtype(y)
    target = y.to_numpy(float) if is_number else np.array(list(map(str, y)))
    if is_number and not np.isfinite(target).all():
        raise InputError("target: it holds an infinite value.")
    can_classify = y.nunique() <= MAX_CLASSES and not (is_number and (target % 1).any())
    can_classify &= holds_classes(y) or y.value_counts().min() >= FEWEST_OF_A_CLASS  # whole prices are no classes
    kinds = [kind for kind, possible in ((True, can_classify), (False, is_number)) if possible]
    if not kinds:
        raise InputError(f"target: its {y.nunique():,} values are neither classes nor numbers.")
    notes += [*features.likely_leaks(x, grouped=False, can_group=False), *features.how_read(x)]
    x, preprocessing = features.prepare(x, scale=False)
    x = standardised(np.asarray(preprocessing.fit_transform(x) if preprocessing else x, float))
    digest = hashlib.sha256(x.tobytes() + target.tobytes()).hexdigest()
    table = UserTable(name, x, target, kinds if holds_classes(y) else kinds[::-1], notes)
    return Labelled(f"{name} ({digest[:8]})", table, digest)
