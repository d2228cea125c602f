"""Parameters and checks that several studies share."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from foldlab.errors import refusal
from foldlab.models.populations.tables import BUNDLED
from foldlab.models.registry import MODELS
from foldlab.validation import splits
from foldlab.validation.metrics import METRICS

MAX_CELLS = 5_000_000  # for each array that one replicate needs
SIMULATED = {"gaussians": True, "rings": True, "linear": False, "sine": False}  # whether each has classes
POPULATIONS = SIMULATED | {name: table.classifies for name, table in BUNDLED.items()}


def _word(value: Any) -> Any:
    """pydantic's own check would strip a label of its object."""
    if not isinstance(value, str | None):
        raise ValueError("not a word")
    return value


def _choice(description: str, allowed: str, names: Iterable[str] = ()) -> Any:
    """`names` are those that a menu can offer."""
    return Field(description=description, examples=list(names), json_schema_extra={"allowed": allowed})


Rows = Annotated[int, Field(ge=4, le=100_000, description="rows")]
Features = Annotated[int, Field(ge=1, le=100_000, description="features")]
Shift = Annotated[float, Field(ge=0, le=100, description="strength of the signal")]
Repeats = Annotated[int, Field(ge=1, le=10_000, description="random partitions")]
Level = Annotated[float, Field(ge=0.01, le=0.999999, description="confidence level")]
Folds = Annotated[
    Annotated[int, Field(ge=2, le=100_000)] | Literal["loo"],
    _choice("folds", "a whole number, at least 2 and at most 100,000, or loo for leave-one-out"),
]
ModelName = Annotated[
    str,
    PlainValidator(_word),
    _choice("model", f"one of {', '.join(MODELS)}; NAME:PARAMETER=VALUE fixes a parameter", MODELS),
]
RivalName = Annotated[
    str | None, PlainValidator(_word), _choice("second model, on all features", "as for the model", MODELS)
]
PopulationName = Annotated[str | None, _choice("population", f"one of {', '.join(POPULATIONS)}", POPULATIONS)]
MetricName = Annotated[str, _choice("metric", f"one of {', '.join(METRICS)}", METRICS)]
DataName = Annotated[
    str | None, PlainValidator(_word), _choice("your table as the population", "one CSV or Excel file")
]
GridText = Annotated[
    str | None,
    PlainValidator(_word),
    _choice("candidates", "one grid, such as C=1,10; repeat the flag for more parameters"),
]


def check_cells(parameter: str, value: int, each: int, product: str, limit: int = MAX_CELLS) -> None:
    """Refuse a value that, times `each`, is past the limit."""
    if value * each > limit:
        reason = f"{product} has a limit of {limit:,}, so here it must be at most {limit // each:,}"
        raise refusal(parameter, value, reason)


def check_both_classes_train(n: int, folds: int, loops: int = 1) -> None:
    """For two equal classes and nested folds: each fold of each loop needs a row of each class."""
    rows = n // 2
    for _ in range(loops):
        if rows < folds:
            raise refusal("folds", folds, f"every fold needs both classes, and n = {n} is too few for that many")
        rows = splits.smallest_training_set(rows, folds)


def shares_between(lowest: float, too_high: float) -> str:
    """A range whose printed ends both work."""
    scale = 10 ** (2 - math.floor(math.log10(min(lowest, 1 - too_high))))
    return f"from {math.ceil(lowest * scale - 1e-9) / scale} to {math.ceil(too_high * scale - 1 - 1e-6) / scale}"
