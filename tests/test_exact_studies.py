from fractions import Fraction
from itertools import product
from math import comb, prod

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from scipy import stats

import plain
from foldlab.closed_forms.polynomials import expected_errors
from foldlab.errors import InputError
from helpers import run, summary


def values(study, method, **setting):
    return {measure: estimate.value for measure, estimate in summary(study, **setting)[method].items()}


def assert_curve_equals_mpmath(**setting):
    found = values("learning-curves", "exact", **setting)
    assert found == pytest.approx(plain.learning_curve(**setting), rel=1e-6, abs=1e-12)


@given(n=st.integers(2, 60), degree=st.integers(0, 20), noise_var=st.floats(0, 4), frequency=st.floats(0, 30))
def test_learning_curves_equal_mpmath(**setting):
    try:
        assert_curve_equals_mpmath(**setting)
    except InputError:
        reject()


@pytest.mark.parametrize(("n", "frequency"), [(45, 1), (60, 0.25), (60, 9), (40, 39), (50, 1000)])
def test_the_highest_degree_allowed_is_still_right(n, frequency):
    highest = expected_errors(n, n - 1, 0.09, frequency).new.size - 1
    assert highest >= 20
    assert_curve_equals_mpmath(n=n, degree=highest, noise_var=0.09, frequency=frequency)


def test_hard_learning_curves():
    assert values("learning-curves", "exact", n=30, degree=25)["new"] == pytest.approx(13357.557, abs=5e-4)
    fast = values("learning-curves", "exact", n=192, degree=9, frequency=64)
    assert (fast["train"], fast["new"]) == pytest.approx((0.582350, 0.593571), abs=5e-7)
    with pytest.raises(InputError, match="ill-conditioned"):
        run("learning-curves", n=60, degree=59)


def test_a_default_sweep_leaves_out_what_cannot_exist():
    with pytest.warns(UserWarning, match="Left out n = 8, degree = 9"):
        (finding,) = run("learning-curves", n=8).findings.values()
    assert finding.setting.degree == 1
    assert len(finding.figure_data["by_degree"]["new"]) == 8


@given(accuracy=st.floats(0.01, 0.99), m=st.integers(1, 60), level=st.sampled_from([0.5, 0.9, 0.95, 0.999]))
def test_coverage_equals_a_count_with_scipy_intervals(accuracy, m, level):
    z, covered = stats.norm.ppf((1 + level) / 2), {"wald": 0, "wilson": 0}
    for k in range(m + 1):
        low, high = stats.binomtest(k, m).proportion_ci(level, "wilson")
        chance = stats.binom.pmf(k, m, accuracy)
        covered["wilson"] += chance * (low <= accuracy <= high)
        covered["wald"] += chance * (abs(k / m - accuracy) <= z * (k * (m - k) / m**3) ** 0.5)
    for method, expected in covered.items():
        found = values("test-error-bar", method, accuracy=accuracy, m=m, level=level)
        assert found["coverage"] == pytest.approx(expected, abs=1e-10)


def test_interval_widths():
    low, high = stats.binomtest(425, 500).proportion_ci(0.95, "wilson")
    assert values("test-error-bar", "wilson")["half_width"] == pytest.approx((high - low) / 2)
    assert values("test-error-bar", "wald")["se"] == pytest.approx(stats.binom.std(500, 0.85) / 500)
    assert values("test-error-bar", "wald", accuracy=1) == {"se": 0, "half_width": 0, "coverage": 1}
    assert values("test-error-bar", "wald", m=10_000_000)["coverage"] == pytest.approx(0.95, abs=1e-4)


def assert_empty_folds_equal_inclusion_and_exclusion(n, positives, folds):
    small, larger = divmod(n, folds)
    groups = {small + 1: larger, small: folds - larger}

    def all_empty(rows):
        return Fraction(comb(n - rows, positives), comb(n, positives))

    none = sum(
        (-1) ** sum(taken)
        * prod(map(comb, groups.values(), taken, strict=True))
        * all_empty(int(np.dot(list(groups), taken)))
        for taken in product(*(range(count + 1) for count in groups.values()))
    )
    one = sum(count * all_empty(size) for size, count in groups.items() if count) / folds
    setting = {"n": n, "positives": positives, "folds": folds}
    expected = {"p_fold_empty": float(one), "p_any_empty": float(1 - none)}
    assert values("empty-fold", "random", **setting) == pytest.approx(expected, rel=1e-7, abs=0)
    expected = {"p_fold_empty": max(0, folds - positives) / folds, "p_any_empty": float(positives < folds)}
    assert values("empty-fold", "stratified", **setting) == pytest.approx(expected)


@given(st.integers(2, 80).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, n), st.integers(2, n))))
def test_empty_folds(setting):
    assert_empty_folds_equal_inclusion_and_exclusion(*setting)


@pytest.mark.parametrize("setting", [(1_000_000, 30, 10), (5003, 400, 100), (100_000, 150, 5), (2000, 1000, 3)])
def test_empty_folds_in_large_samples(setting):
    assert_empty_folds_equal_inclusion_and_exclusion(*setting)
