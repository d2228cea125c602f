"""The kernel studies on one core, per replicate: foldlab's API against batched NumPy and against its own draws."""

import time
import warnings
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import batched_error_bars
import batched_numpy
import batched_others
import foldlab
import sklearn_loop
from foldlab.studies import STUDIES
from settings import settings_of

RIVALS = {
    **dict.fromkeys(["risk-estimates", "nested-cv"], batched_numpy),
    "error-bars": batched_error_bars,
    **dict.fromkeys(["repeated-cv", "cv-target", "paired-folds", "group-splits"], batched_others),
}
BATCHES = (1, 4, 16, 64, 256, 1024)  # NumPy gets the best of these
SECONDS = 0.1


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


def as_arrays(setting, data):
    """foldlab's batch and fits in the form that the NumPy versions draw them, with the replicate first."""
    batch, count = data["batch"], data["batch"].replicates
    arrays = {"x": np.moveaxis(batch.x, 2, 0), "y": batch.y.T if batch.classes is None else batch.classes}
    if setting.name == "risk-estimates":
        return arrays | setting.labels()
    if plan := data["nesting"].plan if "nesting" in data else data.get("plan"):
        return arrays | {"labels": np.array([[fits.fold_labels(batch.n, r) for fits in plan] for r in range(count)])}
    if setting.name != "cv-target":  # foldlab leaves the first partition unshuffled
        arrays["orders"] = np.stack([np.tile(np.arange(batch.n), (count, 1)), *data.get("orders", ())], axis=1)
    if "halvings" in data:
        return arrays | {
            "tests": data["tests"].order.reshape(count, 15, -1),
            "halvings": data["halvings"].order.reshape(count, 5, -1),
        }
    if "tests" in data:
        halves = np.stack([fits.pool for fits in data["half_tests"]], axis=1)
        tested = np.stack([fits.order for fits in data["half_tests"]], axis=1)
        arrays["tests"], arrays["halves"] = data["tests"].order.reshape(count, 15, -1), halves.reshape(count, 10, 2, -1)
        arrays["half_tests"] = (tested[..., None] == halves[:, :, None]).argmax(axis=3).reshape(count, 10, 2, 15, -1)
    return arrays


def check_same_answers(setting, score):
    """A rival counts only if it gives foldlab's values on foldlab's data."""
    data = setting.draw(np.random.default_rng(0))
    expected = setting.score(data)
    for name, values in score(setting, **as_arrays(setting, data)).items():
        np.testing.assert_allclose(values, expected[name], atol=1e-9, err_msg=name)


def compare(study, parameters):
    """Microseconds a replicate, and its ratios to NumPy's time and to the draws'."""
    setting, rng = STUDIES[study].parse(parameters), np.random.Generator(np.random.SFC64(0))
    draw, score = (getattr(RIVALS[study], prefix + study.replace("-", "_")) for prefix in ("draw_", ""))
    check_same_answers(setting, score)
    count = max(1, round(0.5 / setting.seconds_per_replicate() / setting.batch_size())) * setting.batch_size()
    ours = seconds_each(
        partial(foldlab.run, study, replicates=count, jobs=1, progress=False, **setting.shown_parameters()), count
    )
    batches = [batch for batch in BATCHES if batch * ours < SECONDS / 10] or [1]
    numpy = min(seconds_each(lambda size=size: score(setting, **draw(setting, rng, size)), size) for size in batches)
    return ours, numpy / ours, ours / seconds_each(partial(setting.draw, rng), setting.batch_size())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Study | Default | Small | Large | Random | Random |\n" + "|---" * 6 + "|")
    with threadpool_limits(1):
        defaults = {}
        for study, model in [*((name, {}) for name in RIVALS), ("error-bars", {"model": "ols", "n": 100})]:
            sizes = [{}, {"n": 30, "d": 3}, {"n": 400}] if model else settings_of(study).values()
            found = [compare(study, model | one) for one in sizes]
            defaults.setdefault(study, found[0][0])
            cells = [f"{ours * 1e6:,.1f} / {numpy:.1f} / {draws:.1f}" for ours, numpy, draws in found]
            print(f"| {study}{', ols' * bool(model)} | {' | '.join([*cells, '', ''][:5])} |", flush=True)
        for study in ("risk-estimates", "nested-cv"):
            loop = partial(getattr(sklearn_loop, study.replace("-", "_")), STUDIES[study](), np.random.default_rng(0))
            print(f"\n{study}: {seconds_each(loop) / defaults[study]:,.0f} times a scikit-learn loop")
