"""How often a fold has no example of a rare class."""

import numpy as np
from pydantic import Field

from foldlab.arrays import Values
from foldlab.closed_forms.counting import chance_any_empty, chance_fold_empty
from foldlab.errors import refusal
from foldlab.measures import exact
from foldlab.study import Study, Summary
from foldlab.validation import splits


class EmptyFold(Study):
    name = "empty-fold"
    question = "How often does a fold hold no example of a rare class?"
    headline = ("p_fold_empty", "p_any_empty")
    reference_sweeps = ({"positives": [2, 3, 4, 5, 7, 10, 15, 20, 30]},)

    n: int = Field(100, ge=2, le=1_000_000, description="rows")
    positives: int = Field(5, ge=0, le=1_000_000, description="positive rows")
    folds: int = Field(5, ge=2, le=1000, description="folds")

    def check(self) -> None:
        if self.positives > self.n:
            raise refusal("positives", self.positives, f"with n = {self.n} it must be from 0 to {self.n}")
        splits.check_folds(self.folds, self.n)

    def summarise(self, values: Values) -> Summary:
        y = (np.arange(self.n) < self.positives).astype(np.int32)
        labels = splits.stratified_folds(y, self.folds)
        sizes = splits.fold_sizes(labels, self.folds)
        empty = splits.fold_sizes(labels[y == 1], self.folds) == 0
        return {
            "random": {
                "p_fold_empty": exact(chance_fold_empty(sizes, self.positives)),
                "p_any_empty": exact(chance_any_empty(sizes, self.positives)),
            },
            "stratified": {"p_fold_empty": exact(empty.mean()), "p_any_empty": exact(float(empty.any()))},
        }
