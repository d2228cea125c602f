"""An audit as the command line asks for it: a file, column names, a model's name and a grid in text."""

from collections.abc import Mapping
from typing import Any

from foldlab.auditing.choices import Choices
from foldlab.auditing.reading.columns import read_rows
from foldlab.auditing.setup import audit_request
from foldlab.auditing.target import holds_classes, scores_classes
from foldlab.engine.plan import Request
from foldlab.models.choice import ModelChoice, parse_grid

AS_TYPED = ("folds", "inner_folds", "repeats", "gap", "metric", "positive")


def request_from_file(given: Mapping[str, Any], seed: int) -> Request:
    model = ModelChoice.of(given["model"])
    grid = model.with_fixed(parse_grid(given["grid"]) if "grid" in given else {})
    rows, drop, keep = read_rows(given)
    classifies = scores_classes(given["metric"]) if "metric" in given else holds_classes(rows.y)
    typed = {name: given[name] for name in AS_TYPED if name in given}
    choices = Choices(drop=drop, keep=keep, scale="no_scale" not in given, seed=seed, **typed)
    return audit_request(model.estimator(classifies), grid, rows, choices)
