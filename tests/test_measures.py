from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from foldlab import measures
from foldlab.studies import STUDIES

SEEDS = 400
COVERAGE = {"coverage", "miss_high", "miss_low", "width"}


def assert_errors_match_scatter(runs):
    """Allow four of the scatter's own standard errors, which are about 3.5% each."""
    values, errors = np.array([estimate[:2] for estimate in runs]).T
    allowed = 4 * np.sqrt((stats.kurtosis(values) + 2) / (4 * len(runs)))
    assert np.sqrt(np.mean(errors**2)) / values.std(ddof=1) == pytest.approx(1, abs=allowed)


@pytest.mark.parametrize(
    ("study", "setting", "kinds"),
    [
        (
            "risk-estimates",
            {"n": 14, "d": 3},
            {"mean", "bias", "sd", "spread", "rmse", "naive_se", "spread_difference"},
        ),
        (
            "nested-cv",
            {"n": 20, "d": 2, "max_k": 5, "folds": 3, "shift": 0.6, "test_size": 20},
            {"mean", "bias", "sd", "spread", "rmse", "disagreement"},
        ),
        (
            "cv-target",
            {"n": 40, "d": 2, "folds": 4},
            {"mean", "sd", "rmse_own", "rmse_avg", "rmse_difference", "correlation"},
        ),
        (
            "repeated-cv",
            {"n": 8, "d": 2, "folds": 2, "repeats": 2},  # so few partitions that shared ones would show
            {"mean", "bias", "sd", "spread", "rmse", "naive_se", "spread_removed", *COVERAGE},
        ),
        (
            "error-bars",
            {"n": 12, "d": 1, "shift": 0.3, "folds": 3, "repeats": 2, "level": 0.6},
            {"mean", "sd", "spread", "naive_se", "naive_rms", "coverage_avg", "gain_on_naive_z", *COVERAGE},
        ),
    ],
)
def test_every_reported_error_matches_the_scatter_between_seeds(study, setting, kinds):
    setting, runs = STUDIES[study].parse(setting), defaultdict(list)
    for seed in range(SEEDS):
        for method, own in setting.summarise(setting.compute(seed, 0, 1000)).items():
            for measure, estimate in own.items():
                if estimate.replicates:
                    runs[method, measure].append(estimate)
    assert {measure for _, measure in runs} == kinds
    for own in runs.values():
        assert_errors_match_scatter(own)


def test_the_error_of_an_sd_holds_for_skewed_values():
    """The formula for normal values would be too small by half here."""
    samples = np.random.default_rng(0).exponential(size=(SEEDS, 2000))
    assert_errors_match_scatter([measures.sd(sample) for sample in samples])


def test_values_equal_scipy():
    a, b = np.random.default_rng(0).gamma(2, size=(2, 50))
    assert measures.mean(a) == pytest.approx((a.mean(), stats.sem(a), 50))
    assert measures.sd(a).value == pytest.approx(stats.tstd(a))
    assert measures.rms(a).value == pytest.approx(stats.pmean(a, 2))
    assert measures.correlation(a, b).value == pytest.approx(stats.pearsonr(a, b).statistic)
    assert measures.rms_difference(a, b).value == pytest.approx(stats.pmean(a, 2) - stats.pmean(b, 2))
    assert measures.sd_difference(a, b).value == pytest.approx(stats.tstd(a) - stats.tstd(b))


def test_constant_values_have_no_spread():
    constant = np.full(7, 0.1)
    assert measures.sd(constant) == measures.sd_difference(constant, constant) == (0, 0, 7)
    assert measures.rms(constant - constant) == (0, 0, 7)


def test_an_event_that_never_came_up_still_leaves_an_error():
    none, one = np.zeros(400), np.r_[0.25, np.zeros(399)]
    for measure in (measures.mean, measures.sd, measures.rms):
        assert measure(none, 0.25).mcse == pytest.approx(measure(one).value)
