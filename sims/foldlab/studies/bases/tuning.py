"""The base of the studies that choose among candidates."""

from collections.abc import Mapping, Sequence
from typing import Any

from foldlab.errors import refusal
from foldlab.models.choice import Grid, ModelChoice, grid_of, grid_text, labelled_grid
from foldlab.models.learners.base import Candidate
from foldlab.models.registry import MODELS
from foldlab.models.rules import Task
from foldlab.studies.bases.fields import GridText
from foldlab.studies.bases.model_study import ModelStudy


class TuningStudy(ModelStudy):
    grid: GridText = None

    @classmethod
    def read_objects(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        given = super().read_objects(given)
        return given if given.get("grid") is None else {**given, "grid": labelled_grid(given["grid"])}

    def default_grid(self) -> Grid:
        return ModelChoice.of(self.model).entry.grid

    def candidates(self, task: Task) -> Sequence[Candidate]:
        choice, grid = ModelChoice.of(self.model), self.default_grid() if self.grid is None else grid_of(self.grid)
        if not grid:
            tunable = ", ".join(name for name, entry in MODELS.items() if entry.grid)
            raise refusal("model", self.model, f"it has no default grid to tune; give --grid, or one of {tunable}")
        candidates = choice.candidates(grid)
        usable = [candidate for candidate in candidates if not choice.too_rich(candidate, task)]
        if len(usable) < len(candidates):
            reason = next(filter(None, (choice.too_rich(candidate, task) for candidate in candidates)))
            rest = {name: list(dict.fromkeys(candidate[name] for candidate in usable)) for name in grid}
            raise refusal("grid", grid_text(grid), reason, nearest=grid_text(rest) if usable else None)
        return candidates

    def suits_least_squares(self, rows: int, spare: int, features: int | None = None) -> bool:
        """A search steers clear of the candidates whose errors explode."""
        return True

    def shown_parameters(self) -> dict[str, Any]:
        return super().shown_parameters() | {"grid": self.grid or grid_text(self.default_grid())}
