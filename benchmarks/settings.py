"""The settings that the benchmarks use: the default, a small one, one ten times as large, and random ones."""

import random

from foldlab.studies import STUDIES

SMALL_AND_LARGE = {
    "test-error-bar": ({"m": 50}, {"m": 5000}),
    "empty-fold": ({"n": 20}, {"n": 1000, "positives": 50}),
    "learning-curves": ({"n": 6}, {"n": 1920, "degree": 9}),
    "validation-curve": ({"n": 14}, {"n": 240}),
    "risk-estimates": ({"n": 14, "d": 3}, {"n": 400}),
    "nested-cv": ({"n": 30, "d": 3, "max_k": 9}, {"n": 1000}),
    "error-bars": ({"n": 16, "d": 3}, {"n": 400}),
    "repeated-cv": ({"n": 14, "d": 3}, {"n": 400, "repeats": 5}),
    "cv-target": ({"n": 25, "d": 3}, {"n": 1000}),
    "paired-comparison": ({"m": 50}, {"m": 5000}),
    "paired-folds": ({"n": 14, "d": 6}, {"n": 400}),
    "test-reuse": ({"m": 100, "models": 10}, {"m": 100_000, "models": 10_000}),
    "adaptive-reuse": ({"n": 500, "d": 500}, {"n": 100_000, "d": 100_000}),
    "group-splits": ({"groups": 6, "d": 3}, {"groups": 200}),
    "time-splits": ({"n": 20, "gap": 1}, {"n": 1200}),
    "grid-refinement": ({"n": 20, "d": 5}, {"n": 600}),
    "selection-remedies": ({"n": 20, "d": 3}, {"n": 600}),
    "feature-selection": ({"n": 20, "d": 500}, {"n": 500}),
}
SIZES = ("n", "d", "m", "groups", "folds", "repeats", "max_k")


def settings_of(study, randoms=2, **fixed):
    """New random ones on every run, so that nothing can be tuned to them. All have the `fixed` parameters."""
    small, large = SMALL_AND_LARGE[study]
    return {"default": fixed, "small": fixed | small, "large": fixed | large} | {
        f"random {k}": _random(STUDIES[study], fixed) for k in range(1, randoms + 1)
    }


def _random(study, fixed):
    while True:
        fields = study.model_fields
        drawn = {name: round(fields[name].default * 3 ** random.uniform(-1, 1)) for name in SIZES if name in fields}
        try:
            study.parse(drawn | fixed).check()
        except ValueError:
            continue
        return drawn | fixed
