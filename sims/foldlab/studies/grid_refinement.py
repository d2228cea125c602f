"""Zooming a grid in on its winner, round after round."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Values
from foldlab.models.candidates import unchecked
from foldlab.models.populations import TwoGaussians, standard_normals
from foldlab.simulation import Simulation
from foldlab.studies.bases import Shift, check_both_classes_train, check_cells
from foldlab.study import Grid, Summary
from foldlab.validation import splits
from foldlab.validation.selection import first_best

Point = tuple[float, ...]  # hyperparameters, each mapped to [0, 1]
SCHEMES = ("validation", "cv")
SIDE = {"svc": 5, "elastic-net": 3}  # grid points along each hyperparameter
TEST_SIZE, REAL_FEATURES = 1000, 5


class GridRefinement(Simulation):
    name = "grid-refinement"
    question = "How much does zooming a grid in on its winner flatter the score, and does the model get better?"
    headline = ("bias",)
    default_replicates = 100
    default_sweep: ClassVar[Grid] = {"model": ["svc", "elastic-net"]}

    model: Literal["svc", "elastic-net"] = Field("svc", description="learner")
    n: int = Field(60, ge=8, le=5000, description="rows")
    d: int = Field(20, ge=1, le=5000, description="features")
    shift: Shift = 0.5
    folds: int = Field(5, ge=3, le=20, description="folds")
    rounds: int = Field(4, ge=1, le=12, description="grids, the first included")

    def check(self) -> None:
        check_both_classes_train(self.n, self.folds)
        check_cells("d", self.d, self.n + TEST_SIZE, "(n + 1,000) × d")

    def seconds_per_replicate(self) -> float:
        return 0.1

    def draw(self, rng: np.random.Generator) -> Data:
        classes = (np.arange(self.n + TEST_SIZE) % 2).astype(np.int32)
        folds = splits.stratified_folds(classes[: self.n], self.folds)
        if self.model == "svc":
            x = TwoGaussians(self.d, self.shift).draw_given_classes(rng, classes, 1)[..., 0]
            return {
                "x": x[: self.n],
                "y": classes[: self.n],
                "folds": folds,
                "test_x": x[self.n :],
                "test_y": classes[self.n :],
            }
        x = standard_normals(rng, self.n, self.d)
        return {"x": x, "y": x @ self._coefficients() + standard_normals(rng, self.n), "folds": folds}

    def score(self, data: Data) -> dict[str, float]:
        x, y, labels, folds = data["x"], data["y"], data["folds"], range(self.folds)

        @cache  # the schemes, the rounds and the two loops all ask for many of the same fits
        def fold_risks(left_out: frozenset[int], point: Point) -> dict[int, float]:
            scored = np.isin(labels, list(left_out))
            errors = np.square(self._fit(point, x[~scored], y[~scored]).predict(x[scored]) - y[scored])
            return {fold: float(errors[labels[scored] == fold].mean()) for fold in left_out}

        def criterion(scheme: str, aside: tuple[int, ...], point: Point) -> float:
            used = [fold for fold in folds if fold not in aside]
            used = used[:1] if scheme == "validation" else used
            return float(np.mean([fold_risks(frozenset([fold, *aside]), point)[fold] for fold in used]))

        true_risk = cache(lambda point: self._true_risk(self._fit(point, x, y), data))
        values = {}
        with unchecked():
            for scheme in SCHEMES:
                flat, *inner = (self._winners(partial(criterion, scheme, aside)) for aside in [(), *zip(folds)])
                for number, (winner, *choices) in enumerate(zip(flat, *inner, strict=True), start=1):
                    outer = [fold_risks(frozenset([fold]), choices[fold])[fold] for fold in folds]
                    values[f"{scheme}_round{number}"] = criterion(scheme, (), winner)
                    values[f"{scheme}-nested_round{number}"] = float(np.mean(outer))
                    values[f"{scheme}-truth_round{number}"] = true_risk(winner)
        return values

    def summarise(self, values: Values) -> Summary:
        summary: Summary = {}
        step = 1 / self.n if self.model == "svc" else 0
        for scheme, kind in product(SCHEMES, ("", "-nested", "-truth")):
            rounds = [values[f"{scheme}{kind}_round{number + 1}"] for number in range(self.rounds)]
            own = {f"round{number}": measures.mean(one, step) for number, one in enumerate(rounds, start=1)}
            own |= {"mean": measures.mean(rounds[-1], step), "change": measures.mean(rounds[-1] - rounds[0], step)}
            if kind != "-truth":
                own["bias"] = measures.mean(rounds[-1] - values[f"{scheme}-truth_round{self.rounds}"], step)
            summary[scheme + kind] = own
        return summary

    def _winners(self, criterion: Callable[[Point], float]) -> Iterator[Point]:
        """Each round's winner. The next grid is as large, centred on it, and half as far apart; a tie keeps it."""
        side, dimensions = SIDE[self.model], 1 if self.model == "svc" else 2
        winner, spacing = (0.5,) * dimensions, 1 / (side - 1)
        for _ in range(self.rounds):
            offsets = spacing * np.array(list(product(range(-(side // 2), side // 2 + 1), repeat=dimensions)))
            points = [winner, *map(tuple, np.clip(winner + offsets, 0, 1).tolist())]
            winner = points[int(first_best(np.array(list(map(criterion, points)))))]
            spacing /= 2
            yield winner

    def _fit(self, point: Point, x: Any, y: Any) -> Any:
        from sklearn.linear_model import ElasticNet
        from sklearn.svm import SVC

        if self.model == "svc":
            return SVC(C=10 ** (4 * point[0] - 2), gamma=1 / self.d).fit(x, y)
        model = ElasticNet(alpha=10 ** (2 * point[0] - 2), l1_ratio=0.05 + 0.95 * point[1], max_iter=100_000)
        return model.fit(np.asfortranarray(x), y, check_input=False)

    def _true_risk(self, model: Any, data: Data) -> float:
        if self.model == "svc":
            return float((model.predict(data["test_x"]) != data["test_y"]).mean())
        return float(1 + np.square(model.coef_ - self._coefficients()).sum() + model.intercept_**2)

    def _coefficients(self) -> Any:
        return self.shift * (np.arange(self.d) < REAL_FEATURES)
