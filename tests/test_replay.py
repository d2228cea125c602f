import csv
from pathlib import Path

import numpy as np
import pytest

import plain
from foldlab.replay import replay

PRINTED = {
    **{"train_bias": -0.101, "train_spread": 0.048, "holdout_bias": 0.011, "holdout_spread": 0.147},
    **{"kfold_bias": 0.010, "kfold_spread": 0.073, "loo_bias": 0.004, "loo_spread": 0.069},
    **{"risk": 0.210, "naive_se": 0.059, "flat": 0.567, "nested": 0.504},
}


def plain_replay(seed):
    rng, y = np.random.default_rng(seed), np.arange(40) // 20
    rows = []
    for _ in range(2000):
        x = rng.normal(size=(40, 20))
        x[:, 0] += 2 * y - 1
        folds = np.concatenate([np.argsort(rng.permutation(20)) % 5 for _ in range(2)])
        rows.append(plain.risk_estimates(x, y, folds, folds, shift=1))
    column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    expected = {"risk": column["truth"].mean(), "naive_se": column["naive_se"].mean(), "flat": 0, "nested": 0}
    for method in ("train", "holdout", "kfold", "loo"):
        errors = column[method] - column["truth"]
        expected |= {f"{method}_bias": errors.mean(), f"{method}_spread": errors.std(ddof=1)}
    for _ in range(200):
        x, y = rng.normal(size=(100, 10)), rng.integers(2, size=100)
        flat_folds, outer, inner = rng.permutation(100) % 5, rng.permutation(100) % 5, np.full((5, 100), -2)
        for fold in range(5):
            inner[fold, outer != fold] = rng.permutation(80) % 5
        expected["flat"] += plain.nested_cv(x, y, flat_folds, [flat_folds] * 5, 39)["flat"] / 200
        expected["nested"] += plain.nested_cv(x, y, outer, inner, 39)["nested"] / 200
    return expected


def test_the_command_gives_every_printed_digit(cli):
    printed = cli("replay")
    folder = Path(printed.splitlines()[-1])
    rows = csv.DictReader((folder / "replay.csv").read_text().splitlines())
    assert {row["name"]: round(float(row["value"]), 3) for row in rows} == PRINTED
    assert all(f" {digits} " in printed for digits in ("0.016", "0.031", "0.319", "0.053", "0.208", "0.567", "0.504"))


def test_another_seed_equals_the_plain_version():
    assert {name: estimate.value for name, estimate in replay(7).items()} == pytest.approx(plain_replay(7), abs=1e-12)
