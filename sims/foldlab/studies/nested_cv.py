"""Tuning a model: the best cross-validated score against nested cross-validation."""

from typing import Any

import numpy as np

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.measures import exact
from foldlab.studies.bases.model_study import exact_rows
from foldlab.studies.bases.two_loops import TwoLoops
from foldlab.study import Summary
from foldlab.validation.nesting import flat_and_nested

# The setting of risk-estimates, which is that of the note's closing table, with a model that can be tuned
AS_IN_THE_NOTE = {"model": "ridge", "metric": "error", "n": 40, "d": 20, "shift": 1, "sampling": "stratified"}


class NestedCV(TwoLoops):
    name = "nested-cv"
    question = "How much does the best cross-validated score flatter a model, and does nesting cure it?"
    default_replicates = 200_000
    sweep_replicates = 4_000
    reference_sweeps = (
        {"max_k": [1, 3, 5, 9, 19, 39, 63]},
        {"n": [64, 100, 160, 250, 400]},
        {"shift": [0, 0.25, 0.5, 0.75, 1]},
        {"model": ["knn", "tree", "logistic", "ridge", "lda"]},
        {**{name: [value] for name, value in AS_IN_THE_NOTE.items()}, "replicates": [40_000]},
    )

    def score(self, data: Data) -> dict[str, Floats]:
        experiment, batch, nesting = self.experiment(), data["batch"], data["nesting"]
        risks = np.concatenate(list(experiment.risks(batch, nesting.plan)), axis=1)
        found = flat_and_nested(nesting, risks)
        return {
            "flat": experiment.metric.score(found.flat),
            "nested": experiment.metric.score(found.nested),
            **({"k": 2.0 * found.winner + 1} if self.tries_odd_k() else {"candidate": found.winner + 1.0}),
            "disagree": (found.choices != found.choices[0]).any(axis=0).astype(float),
            **experiment.true_scores(batch, data["fresh"], found.winner),
        }

    def summarise(self, values: Values) -> Summary:
        experiment, folds, step = self.experiment(), self.fold_count(), self.step()
        candidates = len(experiment.learner.candidates)
        summary = {}
        for method, fits, refits in (("flat", folds, 0), ("nested", folds * self.inner_folds, folds)):
            summary[method] = self.against_truth(values[method], values)
            summary[method] |= {"fits_per_candidate": exact(fits), "fits": exact(fits * candidates + refits)}
        summary["flat"]["candidates"] = exact(candidates)
        summary["nested"]["disagreement"] = measures.share(values["disagree"])
        summary |= self.truth_rows(values["truth"])
        if (chance := experiment.population.common_risk(experiment.metric)) is not None:
            summary["truth"]["mean"] = exact(chance)  # one half, as a risk and as a score
            if not self.is_stratified():  # a fold's classes are then independent of the training set's
                summary["nested"] |= exact_rows(chance, chance)
        gap = values["flat"] - values["nested"]
        return summary | {"flat-nested": {"mean": measures.mean(gap, step), "sd": measures.sd(gap, step)}}

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        first = self.pick(self.draw(rng), 0)
        return {
            "scores": self.histograms({method: values[method] for method in ("flat", "nested")}),
            "folds": {"outer": first["outer"].tolist(), "inner": first["inner"][0].tolist()},
        }

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        outer, *inner = (fits.fold_labels(self.n, index) for fits in data["nesting"].plan)
        return self.pick_datasets(data, index, outer=outer, inner=np.array(inner))
