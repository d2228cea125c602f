"""Time a replicate on one core: foldlab's Python API against batched NumPy and a scikit-learn loop."""

import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import batched_error_bars
import batched_numpy
import foldlab
import sklearn_loop
from foldlab.studies import STUDIES

SETTINGS = {
    "risk-estimates": [{}, {"n": 14, "d": 3}, {"n": 300, "d": 70, "folds": 10}],
    "nested-cv": [{}, {"n": 30, "d": 3, "max_k": 9}, {"n": 600, "d": 80}],
    "error-bars": [{}, {"n": 16, "d": 3}, {"n": 150, "d": 40}, {"model": "ols", "n": 100}, {"model": "ols", "d": 4}],
}
BATCHES = (1, 4, 16, 64, 256, 1024)  # NumPy gets the best of these
SECONDS = 0.3


def seconds_each(work, count=1):
    """The best of three timings."""
    timings = []
    for _ in range(3):
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < SECONDS:
            work()
            calls += 1
        timings.append(elapsed / (calls * count))
    return min(timings)


def check_same_answers(setting, score):
    """A rival counts only if it gives foldlab's values on foldlab's data."""
    data = dict(setting.draw(np.random.default_rng(0)))
    expected = setting.score(data)
    if setting.name == "risk-estimates":
        data["x"] = np.moveaxis(data["x"], 2, 0)
    elif setting.name == "error-bars":
        data = batched_error_bars.from_foldlab(setting, data)
    for name, values in score(setting, **data).items():
        np.testing.assert_allclose(values, expected[name], atol=1e-9, err_msg=name)


def compare(study, parameters):
    setting, rng = STUDIES[study].parse(parameters), np.random.Generator(np.random.SFC64(0))
    name = study.replace("-", "_")
    rival = batched_error_bars if study == "error-bars" else batched_numpy
    draw, score = getattr(rival, f"draw_{name}"), getattr(rival, name)
    check_same_answers(setting, score)
    count = int(1 / setting.seconds_per_replicate())
    ours = seconds_each(partial(foldlab.run, study, replicates=count, jobs=1, progress=False, **parameters), count)
    batches = [batch for batch in BATCHES if batch * ours < SECONDS / 10] or [1]
    numpy = min(
        seconds_each(lambda batch=batch: score(setting, **draw(setting, rng, batch)), batch) for batch in batches
    )
    loop = getattr(sklearn_loop, name, None)
    against_loop = f"{seconds_each(partial(loop, setting, rng)) / ours:,.0f}" if loop else ""
    label = ", ".join(f"{key} {value}" for key, value in parameters.items()) or "default"
    print(f"| {study} | {label} | {ours * 1e6:,.1f} | {numpy / ours:.1f} | {against_loop} |", flush=True)


if __name__ == "__main__":
    print("| Study | Setting | µs a replicate | Times batched NumPy | Times a scikit-learn loop |\n" + "|---" * 5 + "|")
    with threadpool_limits(1):
        for study, settings in SETTINGS.items():
            for parameters in settings:
                compare(study, parameters)
