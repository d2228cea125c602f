from math import sqrt
from statistics import fmean, variance

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from foldlab import measures
from foldlab.validation import model_tests
from helpers import agrees, run, summary

LEVEL = 0.6  # so low that the tests often reject


def plain_tests(first, second, data):
    """Each model comes with its columns."""

    def difference(scored):
        errors = []
        for model, columns in (first, second):
            x, y = data["x"][:, columns], data["y"]
            errors.append(np.mean(clone(model).fit(x[~scored], y[~scored]).predict(x[scored]) != y[scored]))
        return errors[0] - errors[1]

    def rejects(numerator, variance, degrees):
        return abs(numerator) > stats.t.isf((1 - LEVEL) / 2, degrees) * sqrt(variance) + 1e-12

    folds = [difference(data["folds"][0] == fold) for fold in range(5)]
    splits, held_out = [difference(labels == 0) for labels in data["splits"]], np.mean(data["splits"] == 0)
    halves = [[difference(labels == half) for half in (0, 1)] for labels in data["halvings"]]
    return [
        rejects(fmean(folds), variance(folds) / 5, 4),
        rejects(fmean(splits), variance(splits) * (1 / 15 + held_out / (1 - held_out)), 14),
        rejects(halves[0][0], fmean(sum((one - fmean(pair)) ** 2 for one in pair) for pair in halves), 5),
    ]


@pytest.mark.parametrize(
    ("rival", "estimator"), [(None, None), ("knn:n_neighbors=1", KNeighborsClassifier(1)), (GaussianNB(),) * 2]
)
def test_the_tests_equal_the_plain_versions(rival, estimator):
    result, model = run("paired-folds", rival=rival, level=LEVEL, replicates=8), NearestCentroid()
    reduced, other = (model, np.r_[:15]), (model, np.r_[:10, 15:20])
    pairs = {
        "power": [(model, np.r_[:20]), (estimator, np.r_[:20]) if rival else reduced],
        "false_alarm": [reduced, other],
    }
    for measure, pair in pairs.items():
        found = result.values()[[f"{test}_{measure}" for test in ("paired-t", "corrected-t", "5x2")]]
        assert found.to_numpy().tolist() == [plain_tests(*pair, result.replicate(index)) for index in range(8)]
        assert 0 < found.to_numpy().mean() < 1


def test_the_paired_t_test_has_its_exact_power_on_normal_differences():
    differences, critical = np.random.default_rng(0).normal(0.8, 1, (5, 100_000)), stats.t.isf(0.025, 4)
    power = stats.nct.sf(critical, 4, 0.8 * sqrt(5)) + stats.nct.cdf(-critical, 4, 0.8 * sqrt(5))
    assert agrees(measures.share(model_tests.paired_t(differences, 0.95)), power)


def test_two_ways_to_fit_one_model_never_reject():
    found = summary("paired-folds", model="ols", rival="ridge:alpha=0", n=100, d=5, replicates=40, level=0.1)
    assert {found[test]["power"].value for test in ("paired-t", "corrected-t", "5x2")} == {0}


def test_equal_scores_never_reject():
    found = summary("paired-folds", dropped=0, replicates=200)
    assert [found[test].keys() for test in ("paired-t", "corrected-t", "5x2")] == [{"power"}] * 3
    assert {found[test]["power"].value for test in ("paired-t", "corrected-t", "5x2")} == {0}


@pytest.mark.parametrize("setting", [{"dropped": 10}, {"population": "wine"}, {"population": "rings", "d": 11}])
def test_there_are_no_false_alarms_without_an_equal_pair(setting):
    assert "false_alarm" not in summary("paired-folds", replicates=4, **setting)["paired-t"]


def test_a_rivals_true_difference_is_that_of_the_two_risks():
    found = summary("paired-folds", model="lda", rival="tree", correlation=0.3, replicates=1000)["truth"]["mean"]
    first, second = (
        summary("risk-estimates", model=one, correlation=0.3, replicates=1000)["truth"]["mean"]
        for one in ("lda", "tree")
    )
    assert agrees(found, first.value - second.value, np.hypot(first.mcse, second.mcse))


@pytest.mark.parametrize(
    ("rival", "message"), [("ols", "rival = ols"), ("knn:n_neighbors=35", "rival = knn"), ("lad", "lda")]
)
def test_a_rival_that_cannot_work_is_refused_by_name(rival, message):
    with pytest.raises(ValueError, match=message):
        run("paired-folds", rival=rival)


def test_a_test_that_the_rows_are_too_few_for_is_left_out():
    with pytest.warns(UserWarning, match="5x2 is left out"):
        assert "5x2" not in summary("paired-folds", model="knn:n_neighbors=25", replicates=4)
