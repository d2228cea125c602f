"""Zooming a grid in on its winner, round after round."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.engine.batches import SHORT_LOOP_CELLS
from foldlab.models.choice import ModelChoice
from foldlab.models.experiment import Experiment
from foldlab.models.learners.base import Candidate, Work
from foldlab.models.learners.kernel import Kernel
from foldlab.models.populations.classes import TwoGaussians
from foldlab.models.populations.numbers import Line
from foldlab.models.rules import Linear, Task
from foldlab.parameters import per_setting
from foldlab.simulation import Simulation
from foldlab.studies.bases.fields import Shift, check_both_classes_train, check_cells
from foldlab.study import Grid, Summary
from foldlab.validation import splits
from foldlab.validation.metrics import METRICS
from foldlab.validation.nesting import Nesting, nested_cross_validation
from foldlab.validation.selection import chosen, first_best

Points = Floats  # by (point, hyperparameter, replicate), each mapped to [0, 1]
SCHEMES = ("validation", "cv")
SIDE = {"svc": 5, "elastic-net": 3}  # grid points along each hyperparameter
DIMENSIONS = {"svc": 1, "elastic-net": 2}
TEST_SIZE, REAL_FEATURES = 1000, 5
TO_CONVERGENCE = {"max_iter": 1_000_000, "tol": 1e-10}  # for the few fits that scikit-learn takes over


class Search(NamedTuple):
    """Each round's winner, and the risk that it won with."""

    winners: Points
    risks: Floats


class GridRefinement(Simulation):
    name = "grid-refinement"
    question = "How much does zooming a grid in on its winner flatter the score, and does the model get better?"
    headline = ("bias",)
    default_replicates = 1600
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

    def batch_size(self) -> int:
        """Without a kernel, all replicates of a batch would have to try the same values."""
        if not self.suits_threads():
            return 1
        experiment = self._experiment()
        cells = experiment.learner.cells(Work(1, self.n)) + (self.n + experiment.fresh_size) * self.d
        return 8 * max(1, min(8, SHORT_LOOP_CELLS // (8 * cells), int(0.1 / (8 * self.seconds_per_replicate()))))

    def seconds_per_replicate(self) -> float:
        experiment, folds = self._experiment(), self.folds
        first_round = SIDE[self.model] ** DIMENSIONS[self.model] * folds * (folds + 1) // 2
        later_rounds = (self.rounds - 1) * (3 ** DIMENSIONS[self.model] - 1) * (folds**2 + folds + 1)
        fits = first_round + later_rounds + 2 * self.rounds * (folds + 1)
        # With more features than rows, a weak lasso converges slowly.
        slowness = 4 if self.model == "elastic-net" and self.d > experiment.learner.task.fewest_rows else 1
        return (
            1e-9 * slowness * experiment.learner.nanoseconds(Work(fits, fits * self.n // folds, experiment.fresh_size))
        )

    def suits_threads(self) -> bool:
        return isinstance(self._experiment().learner, Kernel)

    def draw(self, rng: np.random.Generator) -> Data:
        batch = self._experiment().draw(rng, self.batch_size())
        folds = splits.stratified_folds(self._experiment().strata, self.folds)
        return {"batch": batch, "fresh": self._experiment().draw_fresh(rng, batch), "folds": folds}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        fresh = data["fresh"].pick(index, "test_") if data["fresh"] else {}
        return data["batch"].pick(index) | {"folds": data["folds"]} | fresh

    def score(self, data: Data) -> dict[str, Floats]:
        batch, nesting = data["batch"], Nesting(self.n)
        nesting.add_by_pairs(data["folds"])
        (pairs,) = nesting.plan
        residuals: dict[tuple[int, bytes], Floats] = {}  # every search asks for the same first grid

        def fold_risks(fold: int, points: Points) -> Floats:
            fit, part = nesting.locate(fold)
            if (key := (fit, points.tobytes())) not in residuals:
                fits = pairs.only(fit)
                (predictions,) = self._trying(points).learner.predict(batch, [fits])
                residuals[key] = predictions - 1.0 * batch.targets(fits)
            of_fold = residuals[key][:, part]
            return np.asarray(np.einsum("cir,cir->cr", of_fold, of_fold) / of_fold.shape[1])  # on 0 and 1, the error

        def search(scheme: str, folds: list[int]) -> Search:
            scored = folds[:1] if scheme == "validation" else folds
            return self._refine(lambda points: np.mean([fold_risks(fold, points) for fold in scored], axis=0))

        def risks_by_round(fold: int, found: Search) -> Floats:
            return fold_risks(fold, found.winners)

        flat = [search(scheme, nesting.outer) for scheme in SCHEMES]
        final = self._trying(np.concatenate([found.winners for found in flat]))
        values = {}
        for place, scheme in enumerate(SCHEMES):
            _, outer_risks = nested_cross_validation(nesting, partial(search, scheme), risks_by_round)
            for number, nested in enumerate(np.mean(outer_risks, axis=0)):
                truth = final.truth(batch, data["fresh"], np.full(batch.replicates, place * self.rounds + number))
                values[f"{scheme}_round{number + 1}"] = flat[place].risks[number]
                values[f"{scheme}-nested_round{number + 1}"] = nested
                values[f"{scheme}-truth_round{number + 1}"] = truth.risk
        return values

    def summarise(self, values: Values) -> Summary:
        summary: Summary = {}
        step = 1 / self.n if self.model == "svc" else 0
        for scheme, kind in product(SCHEMES, ("", "-nested", "-truth")):
            rounds = [values[f"{scheme}{kind}_round{number + 1}"] for number in range(self.rounds)]
            last = rounds[-1]
            rows = {f"round{number}": measures.mean(risks, step) for number, risks in enumerate(rounds, start=1)}
            rows |= {"mean": measures.mean(last, step), "change": measures.mean(last - rounds[0], step)}
            if kind != "-truth":
                rows["bias"] = measures.mean(last - values[f"{scheme}-truth_round{self.rounds}"], step)
            summary[scheme + kind] = rows
        return summary

    def _refine(self, criterion: Callable[[Points], Floats]) -> Search:
        """Each grid is as large as the last, centred on its winner, and half as far apart. A tie keeps the winner."""
        side, dimensions = SIDE[self.model], DIMENSIONS[self.model]
        winner, spacing = np.full((1, dimensions, self.batch_size()), 0.5), 1 / (side - 1)
        best, winners, risks = criterion(winner), [], []
        for number in range(self.rounds):
            reach = 1 if number else side // 2  # two steps away lie points that have lost already
            steps = np.array([step for step in product(range(-reach, reach + 1), repeat=dimensions) if any(step)])
            others = np.clip(winner + spacing * steps[:, :, None], 0, 1)
            found = np.concatenate([best, criterion(others)])
            choices = first_best(found)
            winner, best = chosen(np.concatenate([winner, others]), choices)[None], chosen(found, choices)[None]
            winners.append(winner)
            risks.append(best)
            spacing /= 2
        return Search(np.concatenate(winners), np.concatenate(risks))

    def _candidate(self, point: Any) -> Candidate:
        if self.model == "svc":
            return {"C": 10 ** (4 * point[0] - 2), "gamma": 1 / self.d}
        return {"alpha": 10 ** (2 * point[0] - 2), "l1_ratio": 0.05 + 0.95 * point[1], **TO_CONVERGENCE}

    def _trying(self, points: Points) -> Experiment:
        """The experiment with these candidates, whose values may differ between the replicates."""
        experiment = self._experiment()
        candidates = list(map(self._candidate, points if self.suits_threads() else points[..., 0].tolist()))
        return replace(experiment, learner=experiment.learner.with_candidates(candidates))

    @per_setting
    def _experiment(self) -> Experiment:
        """At the centre of the first grid."""
        classifies = self.model == "svc"
        largest_fold = math.ceil(self.n / self.folds)
        task = Task(2 if classifies else 0, False, self.d, self.n, self.n - 2 * largest_fold)
        learner = ModelChoice.of(self.model).learner([self._candidate((0.5, 0.5))], task)
        if classifies:
            return Experiment(TwoGaussians(self.d, self.shift), learner, METRICS["error"], self.n, TEST_SIZE)
        learner.rule = Linear
        line = Line(self.d, self.shift, signal_features=min(self.d, REAL_FEATURES))
        return Experiment(line, learner, METRICS["mse"], self.n, TEST_SIZE)
