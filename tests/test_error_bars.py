from statistics import fmean, stdev

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score

import plain
import plain_intervals
from foldlab import intervals
from helpers import agrees, run, run_if_valid, summary
from plain_intervals import centroid_losses, fold_losses, ols_losses

LOSSES = {"centroid": centroid_losses, "ols": ols_losses}
MODELS = {"model": st.sampled_from(list(LOSSES)), "n": st.integers(10, 60), "d": st.integers(1, 9)}


def assert_intervals_equal_plain(result, index):
    (setting,), data = result.findings, result.replicate(index)
    expected = plain_intervals.six_intervals(LOSSES[setting.model], setting.level, **data)
    found = result.values().loc[index]
    assert {name[:-4] for name in found.index if name.endswith("_low")} == set(expected)
    for method, ends in expected.items():
        assert (found[f"{method}_low"], found[f"{method}_high"]) == pytest.approx(ends, abs=1e-8), method
    assert found["truth"] == pytest.approx(plain_intervals.true_risk(setting, data["x"], data["y"]))


@settings(max_examples=25)
@given(**MODELS, folds=st.integers(3, 7), repeats=st.integers(1, 4), level=st.sampled_from([0.8, 0.95]))
def test_intervals_equal_the_plain_version(**setting):
    assert_intervals_equal_plain(run_if_valid("error-bars", replicates=250, **setting), 249)


@pytest.mark.parametrize("setting", [{}, {"model": "ols"}, {"model": "ols", "n": 100}, {"n": 11, "shift": 0}])
def test_default_intervals_equal_the_plain_version(setting):
    assert_intervals_equal_plain(run("error-bars", replicates=2, **setting), 1)


def test_random_splits_are_stratified_and_halves_are_disjoint():
    data = run("error-bars", n=51, replicates=2).replicate(1)
    y, halves = data["y"], data["half_splits"]
    assert (data["splits"].shape, halves.shape, data["folds"].shape) == ((15, 51), (10, 2, 15, 51), (20, 51))
    for labels in (*data["splits"], *halves.reshape(-1, 51)):
        assert np.bincount(y[labels == 0]).tolist() == [3, 3]
    used = halves != -2
    assert (used == used[:, :, :1]).all()
    assert not (used[:, 0] & used[:, 1]).any()
    assert all(np.bincount(y[half]).tolist() == [12, 13] for half in used[:, :, 0].reshape(-1, 51))
    assert len({labels.tobytes() for labels in data["folds"]}) == 20


def test_known_coverages_and_the_three_steps():
    found = summary("error-bars", replicates=15_000)
    assert agrees(found["naive-z"]["coverage"], 0.832, its_error=0.0005)
    assert agrees(found["naive-t"]["coverage"], 0.921, its_error=0.0005)
    for measure, known in {"naive_se": 0.05905, "naive_rms": 0.0629, "sd": 0.0756, "spread": 0.07345}.items():
        assert agrees(found["kfold"][measure], known)


def test_an_interval_of_no_width_at_zero_never_holds_the_risk():
    found = summary("error-bars", shift=100, repeats=1, replicates=20)["naive-z"]
    assert found["coverage"].value == found["coverage_avg"].value == 0


def test_coverage_counts_what_the_values_show():
    result = run("error-bars", replicates=500)
    (finding,), values = result.findings.values(), result.values()
    low, high, average = values["bates_low"], values["bates_high"], finding.summary["truth"]["exact_mean"].value
    expected = {
        "coverage": values["truth"].between(low, high),
        "coverage_avg": (low <= average) & (average <= high),
        "miss_high": low > values["truth"],
        "miss_low": high < values["truth"],
        "width": high - low,
    }
    for measure, column in expected.items():
        assert finding.get("bates", measure).value == pytest.approx(column.mean())


def test_the_public_functions_take_one_dataset():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(23, 2)), rng.normal(size=23)
    folds = np.array([rng.permutation(23) % 4 for _ in range(3)])
    losses = [
        [[ols_losses(x, y, (own != fold) & (own != own[row]), [row])[0] for row in range(23)] for fold in range(4)]
        for own in folds
    ]
    found = intervals.bates(losses, folds)
    assert found[:2] == pytest.approx(plain_intervals.bates(ols_losses, x, y, folds))
    assert all(isinstance(end, float) for end in found)
    assert intervals.naive_t(y.tolist(), 0.9)[2:] == pytest.approx(stats.ttest_1samp(y, 0).confidence_interval(0.9))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: intervals.naive_z([0.1]), "2 or more folds"),
        (lambda: intervals.per_point([0, 1, np.nan]), "not finite"),
        (lambda: intervals.naive_t([0, 1], level=95), "level = 95"),
        (lambda: intervals.corrected_t([0.1, 0.2], 9), "test rows"),
        (lambda: intervals.corrected_t(np.ones((3, 2)), 0), "n_train"),
        (lambda: intervals.conservative_z(np.ones((3, 2)), np.ones((5, 2, 3, 4))), "half_losses has shape"),
        (lambda: intervals.bates(np.ones((1, 3, 6)), [1, 1, 2, 2, 3, 3]), "from 0 to 2"),
        (lambda: intervals.bates(np.ones((1, 3, 6)), [0, 0, 0, 1, 1, 2]), "at least 2 rows"),
    ],
)
def test_the_public_functions_refuse_bad_arrays(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@given(n=st.integers(6, 40), balance=st.floats(0.2, 0.8), folds=st.integers(2, 9), repeats=st.integers(1, 5))
def test_repeated_cv_equals_the_plain_version(**setting):
    result = run_if_valid("repeated-cv", replicates=3, **setting)
    x, y, folds = result.replicate(2).values()
    scores = [fmean(own) for labels in folds for own in fold_losses(centroid_losses, x, y, labels)]
    expected = [fmean(scores), stdev(scores) / len(scores) ** 0.5, plain.true_risk(x, y, 1)]
    assert result.values().loc[2, ["kfold", "naive_se", "truth"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("repeats", "known"), [(5, 0.56), (20, 0.31)])
def test_repeats_ruin_the_naive_bars_coverage(repeats, known):
    found = summary("repeated-cv", repeats=repeats, replicates=20_000)["kfold"]
    assert agrees(found["coverage"], known, its_error=0.003)  # the known values have two digits
    assert agrees(found["mean"], found["exact_mean"].value)


@given(**MODELS, folds=st.integers(2, 12))
def test_cv_target_equals_the_plain_version(**setting):
    result = run_if_valid("cv-target", replicates=3, **setting)
    (own,), (x, y, folds) = result.findings, result.replicate(2).values()
    score = fmean(map(fmean, fold_losses(LOSSES[own.model], x, y, folds)))
    assert result.values().loc[2].tolist() == pytest.approx([score, plain_intervals.true_risk(own, x, y)])


def test_least_squares_equals_scikit_learn_and_the_closed_form():
    result = run("cv-target", replicates=30_000)
    (finding,), (x, y, folds) = result.findings.values(), result.replicate(0).values()
    theirs = cross_val_score(LinearRegression(), x, y, cv=PredefinedSplit(folds), scoring="neg_mean_squared_error")
    assert result.values()["kfold"][0] == pytest.approx(-theirs.mean())
    assert finding.get("truth", "exact_mean").value == pytest.approx(1.268974, abs=5e-7)
    assert all(agrees(own["mean"], own["exact_mean"].value) for own in finding.summary.values())
    assert agrees(finding.get("kfold", "correlation"), 0)  # the residuals are independent of the fit


def test_the_notes_example_is_closer_to_its_own_risk():
    found = summary("cv-target", model="centroid", n=40, folds=5, replicates=50_000)["kfold"]
    assert agrees(found["rmse_own"], 0.0740, its_error=1e-4)
    assert agrees(found["rmse_avg"], 0.0760, its_error=1e-4)


def test_a_constant_truth_has_no_correlation():
    assert "correlation" not in summary("cv-target", model="centroid", shift=0, replicates=100)["kfold"]
