from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from foldlab.models.populations.dependent import Patients
from helpers import agrees, run, run_if_valid, summary


@pytest.mark.parametrize("setting", [{}, {"groups": 7, "rows_per_group": 3, "folds": 3}, {"groups": 5, "d": 1}])
def test_group_scores_equal_scikit_learn(setting):
    result = run("group-splits", replicates=150, **setting)
    for index in (0, 149):
        data = result.replicate(index)
        assert len(set(zip(data["patient"], data["group"], strict=True))) == data["patient"].max() + 1
        for method in ("random", "group"):
            theirs = cross_val_score(KNeighborsClassifier(1), data["x"], data["y"], cv=PredefinedSplit(data[method]))
            assert result.values()[method][index] == pytest.approx(1 - theirs.mean())


def test_a_patients_rows_share_the_stated_variance():
    batch = Patients(1, 2, 0.6).draw(np.random.default_rng(0), 4, 100_000)
    x, y = np.moveaxis(batch.x, 2, 0), batch.y.T
    assert np.cov(x[:, :, 0].T)[0] == pytest.approx([1, 0.6, 0, 0], abs=0.02)
    assert (y[:, 0] == y[:, 1]).mean() == pytest.approx(0.5 + np.arcsin(0.6) / np.pi, abs=0.006)


def test_random_and_group_folds_differ_only_with_a_group_effect():
    without, strong = (summary("group-splits", group_effect=effect, replicates=10_000) for effect in (0, 0.8))
    assert agrees(without["random-group"]["mean"], 0)
    assert agrees(without["random"]["spread"], *without["group"]["spread"][:2])
    assert agrees(strong["group"]["bias"], 0)
    assert strong["random"]["bias"].value < -0.25


@given(n=st.integers(4, 60), folds=st.integers(2, 8), gap=st.integers(0, 5))
def test_time_scores_equal_the_plain_version(**setting):
    result = run_if_valid("time-splits", replicates=3, **setting)
    data = result.replicate(2)

    def error(trains, scored):
        copied = {t: min(np.flatnonzero(trains), key=lambda other: abs(other - t)) for t in np.flatnonzero(scored)}
        return fmean((data["y"][t] - data["y"][other]) ** 2 for t, other in copied.items())

    expected = [fmean(error(data["random"] != k, data["random"] == k) for k in range(setting["folds"]))]
    expected += [fmean(error(one == -1, one == 0) for one in data[name]) for name in ("expanding", "expanding-gap")]
    assert result.values().loc[2].tolist()[:3] == pytest.approx(expected)


def test_the_true_risk_is_that_of_simulated_futures():
    result, rng = run("time-splits", regime_change=1.5, replicates=2), np.random.default_rng(0)
    data = result.replicate(0)
    level = data["level"][-1] + 1.5 + 0.3 * rng.standard_normal((50_000, 30)).cumsum(axis=1)
    losses = ((level + rng.standard_normal(level.shape) - data["y"][-1])[:, 10:] ** 2).mean(axis=1)
    assert abs(result.values()["truth"][0] - losses.mean()) < 4 * stats.sem(losses)


@pytest.mark.parametrize("setting", [{}, {"n": 47, "folds": 3, "gap": 4, "drift": 1, "regime_change": 2}])
def test_time_means_agree_with_the_closed_forms(setting):
    found = summary("time-splits", replicates=20_000, **setting)
    assert all(
        agrees(found[name]["mean"], found[name]["exact_mean"].value) for name in found if "exact_mean" in found[name]
    )
    assert agrees(found["expanding-gap"]["bias"], -(setting.get("regime_change", 0) ** 2))


def test_all_time_splits_agree_without_drift():
    found = summary("time-splits", drift=0, replicates=20_000)
    assert all(agrees(found[name]["bias"], 0) for name in ("random", "expanding", "expanding-gap"))
