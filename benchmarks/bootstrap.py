""".632+ on one core, per dataset, against mlxtend's `bootstrap_point632_score` with as many resamples.

A cell gives how many times as fast foldlab's four bootstrap estimates are, with their draws.
It needs mlxtend, which foldlab itself does not. Give sizes as N,D; by default 40,20 and three random ones.
"""

import random
import sys
import warnings

import numpy as np
from mlxtend.evaluate import bootstrap_point632_score
from sklearn.base import is_classifier
from sklearn.neighbors import NearestCentroid
from threadpoolctl import threadpool_limits

from foldlab.studies import STUDIES
from foldlab.validation.bootstrap import resampled_rows
from models import KERNELS
from per_replicate import seconds_each

RESAMPLES = 200
MODELS = {"centroid": NearestCentroid(), **{name: model for name, model in KERNELS.items() if is_classifier(model)}}


def speed_up(model, size):
    options = {"model": model, "resamples": RESAMPLES, **size}
    setting = STUDIES["risk-estimates"].parse(options)
    data = setting.pick(setting.draw(np.random.default_rng(0)), 0)

    def peer():
        bootstrap_point632_score(MODELS[model], data["x"], data["y"], RESAMPLES, method=".632+", random_seed=0)

    def bootstrap_alone():
        rng, batch = np.random.default_rng(0), setting.batch_size()
        datasets = setting.experiment().draw(rng, batch)
        setting.bootstrap_scores(datasets, resampled_rows(rng, setting.strata(), RESAMPLES, batch))

    theirs = seconds_each(peer)
    return theirs / seconds_each(bootstrap_alone, setting.batch_size())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sizes = [dict(zip("nd", map(int, size.split(",")), strict=True)) for size in sys.argv[1:]]
    drawn = [
        {name: round(usual * 3 ** random.uniform(-1, 1)) for name, usual in (("n", 40), ("d", 20))} for _ in range(3)
    ]
    print(f"| n, d | {' | '.join(MODELS)} |\n" + "|---" * (len(MODELS) + 1) + "|")
    with threadpool_limits(1):
        for size in sizes or [{"n": 40, "d": 20}, *drawn]:
            cells = [f"{speed_up(model, size):,.0f}" for model in MODELS]
            print(f"| {size['n']}, {size['d']} | {' | '.join(cells)} |", flush=True)
