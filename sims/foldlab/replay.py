"""The random stream of the script in "Validation and overfitting", through the studies' own scoring.

Only the order of the draws is the script's.
"""

import numpy as np

from foldlab import measures
from foldlab.arrays import Floats, Ints
from foldlab.measures import Estimate
from foldlab.models.batch import Batch
from foldlab.studies.nested_cv import NestedCV
from foldlab.studies.risk_estimates import METHODS, RiskEstimates
from foldlab.validation.fits import each_fold
from foldlab.validation.nesting import Nesting

SCRIPT_SEED = 0
CENTROID_DATASETS = 2000
NEIGHBOUR_DATASETS = 200


def replay(seed: int = SCRIPT_SEED) -> dict[str, Estimate]:
    """The script's simulated numbers, unrounded, each with the Monte Carlo error of so short a run."""
    rng = np.random.default_rng(seed)
    return _replay_centroid(rng) | _replay_neighbours(rng)


def _replay_centroid(rng: np.random.Generator) -> dict[str, Estimate]:
    setting = RiskEstimates.parse({})
    y = setting.strata()
    x = np.empty((setting.n, setting.d, CENTROID_DATASETS))
    for dataset in range(CENTROID_DATASETS):
        noise = rng.standard_normal((setting.n, setting.d))
        for label in (0, 1):
            rows = rng.permutation(np.flatnonzero(y == label))
            # Sorting by fold changes no score, and lines the rows up with the labels that a batch shares.
            x[y == label, :, dataset] = noise[rows[np.argsort(np.arange(rows.size) % setting.fold_count())]]
    x[:, 0] += setting.shift * (2.0 * y[:, None] - 1)
    summary = setting.summarise(setting.score({"batch": Batch.with_classes(x, y), "fresh": None}))
    errors = {f"{method}_{measure}": summary[method][measure] for method in METHODS for measure in ("bias", "spread")}
    return errors | {"risk": summary["truth"]["mean"], "naive_se": summary["kfold"]["naive_se"]}


def _replay_neighbours(rng: np.random.Generator) -> dict[str, Estimate]:
    setting = NestedCV.parse({})
    flat: list[Floats] = []
    nested: list[Floats] = []
    for _ in range(NEIGHBOUR_DATASETS):
        x = rng.standard_normal((setting.n, setting.d))
        y = rng.integers(0, 2, setting.n).astype(np.int32)
        flat_folds, outer = (_deal(rng, setting.n, setting.fold_count()) for _ in range(2))
        nested_loops, flat_loop = Nesting(setting.n), Nesting(setting.n)
        nested_loops.add(each_fold(outer), lambda training: [each_fold(_deal(rng, training.size, setting.inner_folds))])
        flat_loop.add_by_pairs(flat_folds)
        # The script gives flat its own folds, so each dataset is scored twice.
        data = {"batch": Batch(x[..., None], y[:, None]), "fresh": None}
        flat.append(setting.score(data | {"nesting": flat_loop})["flat"])
        nested.append(setting.score(data | {"nesting": nested_loops})["nested"])
    return {"flat": measures.mean(np.concatenate(flat)), "nested": measures.mean(np.concatenate(nested))}


def _deal(rng: np.random.Generator, rows: int, folds: int) -> Ints:
    return (rng.permutation(rows) % folds).astype(np.int32)
