import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats
from sklearn.neighbors import NearestCentroid

import plain
from foldlab.closed_forms.centroid import point_error
from foldlab.models.populations.classes import TwoGaussians
from helpers import agrees, run, run_if_valid, summary

METHODS = ("train", "holdout", "kfold", "loo")
SETTINGS = st.fixed_dictionaries(
    {
        "n": st.integers(6, 45),
        "d": st.integers(1, 30),
        "shift": st.sampled_from([0, 0.3, 1]),
        "balance": st.floats(0.1, 0.9),
        "folds": st.integers(2, 20),
        "holdout": st.floats(0.05, 0.8),
    }
)


def assert_replicates_equal_plain(result, indices, **options):
    values, (setting,) = result.values(), result.findings
    for index in indices:
        data = result.replicate(index)
        expected = plain.risk_estimates(data["x"], data["y"], data["kfold"], data["holdout"], setting.shift, **options)
        assert dict(values.loc[index]) == pytest.approx(expected, abs=1e-12)


@given(SETTINGS)
def test_replicates_equal_the_plain_version(setting):
    assert_replicates_equal_plain(run_if_valid("risk-estimates", replicates=1500, **setting), [0, 1, 1499])


@pytest.mark.parametrize("setting", [{}, {"n": 23, "d": 3, "balance": 0.3, "folds": 4}])
def test_replicates_equal_scikit_learn(setting):
    def error(x, y, training, scored):
        return 1 - NearestCentroid().fit(x[training], y[training]).score(x[scored], y[scored])

    result = run("risk-estimates", replicates=60_000, **setting)
    assert_replicates_equal_plain(result, [*range(8), 59_999], error=error)


@given(SETTINGS)
def test_means_agree_with_the_closed_form(setting):
    (finding,) = run_if_valid("risk-estimates", replicates=4000, **setting).findings.values()
    for method in (*METHODS, "truth"):
        own = finding.summary[method]
        assert agrees(own["mean"], own["exact_mean"].value), method


def test_known_values():
    found = summary("risk-estimates", replicates=200_000)
    known = {"train": (-0.100902, 0.0483), "holdout": (0.010130, 0.1457), "kfold": (0.010130, 0.07345)}
    for method, (bias, spread) in (known | {"loo": (0.004080, 0.0705)}).items():
        assert found[method]["exact_bias"].value == pytest.approx(bias, abs=5e-7)
        assert agrees(found[method]["bias"], bias)
        assert agrees(found[method]["spread"], spread, its_error=5e-5)
    assert found["truth"]["exact_mean"].value == pytest.approx(0.209445, abs=5e-7)
    assert agrees(found["kfold"]["naive_se"], 0.05905)


@pytest.mark.parametrize(("shift", "own", "other"), [(1, 20, 20), (0.5, 3, 40), (2, 900, 100), (1, 50_000, 30_000)])
def test_closed_form_equals_an_integral_in_one_dimension(shift, own, other):
    """Given the gap between the centroids, a new point's distance from their midpoint is normal."""
    gap_variance, covariance = 1 / own + 1 / other, (1 / other - 1 / own) / 2
    rest = math.sqrt(1 + gap_variance / 4 - covariance**2 / gap_variance)

    def error_given(z):
        gap = 2 * shift + z * math.sqrt(gap_variance)
        return stats.norm.pdf(z) * special.ndtr(-np.sign(gap) * (shift + covariance * z / gap_variance**0.5) / rest)

    flip = max(-11, -2 * shift / math.sqrt(gap_variance))
    expected = integrate.quad(error_given, -12, 12, points=[flip], epsabs=1e-13)[0]
    assert point_error(TwoGaussians(1, shift), own, other) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("n", "sizes"), [(41, [8, 8, 8, 8, 9]), (42, [8, 8, 8, 9, 9])])
def test_fold_sizes_are_within_one(n, sizes):
    assert sorted(np.bincount(run("risk-estimates", n=n, replicates=2).replicate(0)["kfold"])) == sizes


def test_as_many_folds_as_rows_is_leave_one_out():
    values = run("risk-estimates", folds=40, replicates=2000).values()
    assert values["kfold"].equals(values["loo"])


def test_holdout_ignores_the_number_of_folds():
    result = run("risk-estimates", folds=[5, 10], replicates=2000)
    assert result.values(folds=5)["holdout"].equals(result.values(folds=10)["holdout"])


def test_true_risk_weighs_the_classes_as_fresh_points_do():
    result = run("risk-estimates", balance=0.2, replicates=2)
    data, rng = result.replicate(0), np.random.default_rng(0)
    y = rng.random(400_000) < 0.2
    x = rng.standard_normal((y.size, 20))
    x[:, 0] += 2 * y - 1
    wrong = NearestCentroid().fit(data["x"], data["y"]).predict(x) != y
    assert abs(result.values()["truth"][0] - wrong.mean()) < 4 * stats.sem(wrong)


def test_leave_one_out_is_biased_without_signal():
    found = summary("risk-estimates", shift=0, d=500, replicates=3000)
    assert found["loo"]["exact_mean"].value == pytest.approx(0.53611, abs=5e-6)
    assert found["truth"]["exact_mean"].value == pytest.approx(0.5)
    assert agrees(found["loo"]["mean"], 0.53611)


@pytest.mark.parametrize("shift", [3, 10, 25, 100])
def test_a_strong_signal_gives_finite_values(shift):
    result = run("risk-estimates", shift=shift, replicates=3000)
    assert np.isfinite(result.to_frame()[["value", "mcse"]]).all(axis=None)
    assert (result.values()["naive_se"] == 0).mean() > 0.5
