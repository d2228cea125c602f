"""The kernel studies on one core, per replicate: foldlab's API against batched NumPy."""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import batched_bootstrap
import batched_error_bars
import batched_feature_selection
import batched_grid_refinement
import batched_numpy
import batched_others
import batched_selection_remedies
import batched_validation_curve
import foldlab
import sklearn_loop
from foldlab.studies import STUDIES
from settings import settings_of

CASES = [  # a study, the parameters that its rival is written for, and the rival
    ("risk-estimates", {}, batched_numpy),
    ("risk-estimates", {"resamples": 100}, batched_bootstrap),
    ("nested-cv", {}, batched_numpy),
    ("error-bars", {}, batched_error_bars),
    ("error-bars", {"model": "ols"}, batched_error_bars),
    ("repeated-cv", {}, batched_others),
    ("cv-target", {}, batched_others),
    ("paired-folds", {}, batched_others),
    ("group-splits", {}, batched_others),
    ("validation-curve", {}, batched_validation_curve),
    ("feature-selection", {}, batched_feature_selection),
    ("selection-remedies", {"model": "ridge", "shift": 1}, batched_selection_remedies),
    ("grid-refinement", {"model": "elastic-net"}, batched_grid_refinement),
]
OLS_SIZES = ({"n": 100}, {"n": 30, "d": 3}, {"n": 400})  # least squares needs more rows than the usual sizes have
COLUMNS = ("Default size", "Small", "Large", "Random size 1", "Random size 2")
BATCHES = (1, 4, 16, 64, 256, 1024)  # NumPy gets the best of these
SECONDS = 0.1


def seconds_each(work, count=1):
    """The best of three timings, or of fewer if they take seconds, as NumPy's descent does on wide data."""
    timings = []
    for _ in range(3):
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < SECONDS:
            work()
            calls += 1
        timings.append(elapsed / (calls * count))
        if elapsed > 20 * SECONDS:
            break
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


def check_same_answers(setting, rival, score):
    """A rival counts only if it gives foldlab's values on foldlab's data. It may bring its own layout and tolerance."""
    data = setting.draw(np.random.default_rng(0))
    expected, arrays = setting.score(data), getattr(rival, "as_arrays", as_arrays)(setting, data)
    for name, values in score(setting, **arrays).items():
        np.testing.assert_allclose(values, expected[name], atol=getattr(rival, "TOLERANCE", 1e-9), err_msg=name)


def compare(study, parameters, rival):
    """Seconds a replicate: foldlab's and the rival's."""
    setting, rng = STUDIES[study].parse(parameters), np.random.Generator(np.random.SFC64(0))
    draw, score = (getattr(rival, prefix + study.replace("-", "_")) for prefix in ("draw_", ""))
    check_same_answers(setting, rival, score)
    count = max(1, round(0.5 / setting.seconds_per_replicate() / setting.batch_size())) * setting.batch_size()
    ours = seconds_each(
        partial(foldlab.run, study, replicates=count, jobs=1, progress=False, **setting.shown_parameters()), count
    )
    timings = []
    for size in BATCHES:
        timings.append(seconds_each(lambda size=size: score(setting, **draw(setting, rng, size)), size))
        if size * timings[-1] > SECONDS:  # a call this long has no overhead left to spread
            break
    return ours, min(timings)


def sizes_of(study, fixed):
    if fixed.get("model") == "ols":
        return [fixed | size for size in OLS_SIZES]
    return settings_of(study, **fixed).values()


def print_table(title, rows):
    print(f"{title}\n\n| Study | {' | '.join(COLUMNS)} |\n|---|{'---:|' * len(COLUMNS)}")
    for label, numbers in rows.items():
        cells = [f"{number:,.{1 if number >= 1 else 2}f}" for number in numbers]
        cells += ["not run"] * (len(COLUMNS) - len(cells))
        print(f"| {label} | {' | '.join(cells)} |")
    print()


def chosen_studies():
    known = list(dict.fromkeys(study for study, _, _ in CASES))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="study", help=f"any of {', '.join(known)}; by default all")
    studies = parser.parse_args().studies
    if unknown := [study for study in studies if study not in known]:
        parser.error(f"no batched NumPy version of {', '.join(unknown)}; choose from {', '.join(known)}")
    return studies or known


def main(studies):
    microseconds, ratios = {}, {}
    for study, fixed, rival in CASES:
        if study in studies:
            label = ", ".join([study, *(f"{name}={value}" for name, value in fixed.items())])
            timings = [compare(study, parameters, rival) for parameters in sizes_of(study, fixed)]
            microseconds[label] = [1e6 * ours for ours, _ in timings]
            ratios[label] = [theirs / ours for ours, theirs in timings]
    print_table("Microseconds a replicate, on one core:", microseconds)
    print_table("Times as fast as batched NumPy:", ratios)
    for study in ("risk-estimates", "nested-cv"):
        if study in studies:
            loop = partial(getattr(sklearn_loop, study.replace("-", "_")), STUDIES[study](), np.random.default_rng(0))
            print(f"{study}: {1e6 * seconds_each(loop) / microseconds[study][0]:,.0f} times a scikit-learn loop")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(chosen_studies())
