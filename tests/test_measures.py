from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats

from foldlab import measures
from foldlab.engine.blocks import blocks_of
from foldlab.studies import STUDIES
from foldlab.study import Computation

SEEDS = 400
COVERAGE = {"coverage", "miss_high", "miss_low", "width"}
ERRORS = {"mean", "bias", "sd", "spread", "rmse"}
FEWEST_VALUES = 8


class Case(NamedTuple):
    setting: dict
    kinds: set  # the measures that it must report
    replicates: int = 1000
    seeds: int = SEEDS  # fewer where scikit-learn fits, which the allowance follows


CASES = {
    "validation-curve": Case({"n": 14, "grid": "degree=1,3,4"}, {"mean", "true_risk", "excess_risk", "share"}),
    "risk-estimates": Case({"n": 14, "d": 3, "resamples": 4}, {*ERRORS, "naive_se", "spread_difference"}),
    "nested-cv": Case(
        {"n": 20, "d": 2, "max_k": 5, "folds": 3, "shift": 0.6, "test_size": 20}, {*ERRORS, "disagreement"}
    ),
    "error-bars": Case(
        {"n": 12, "d": 1, "shift": 0.3, "folds": 3, "repeats": 2, "level": 0.6},
        {"mean", "sd", "spread", "naive_se", "naive_rms", "coverage_avg", "gain_on_naive_z", *COVERAGE},
    ),
    # So few partitions that shared ones would show
    "repeated-cv": Case({"n": 8, "d": 2, "folds": 2, "repeats": 2}, {*ERRORS, "naive_se", "spread_removed", *COVERAGE}),
    "cv-target": Case(
        {"n": 40, "d": 2, "folds": 4}, {"mean", "sd", "rmse_own", "rmse_avg", "rmse_difference", "correlation"}
    ),
    "paired-comparison": Case({"m": 40, "level": 0.6}, {"power", "false_alarm", "width", "gain_on_unpaired"}, 200),
    "paired-folds": Case(
        {"n": 12, "d": 3, "dropped": 1, "level": 0.6}, {*ERRORS, "spread_removed", "power", "false_alarm"}
    ),
    "test-reuse": Case({"m": 50, "models": 5, "delta": 0.9}, {*ERRORS, "coverage"}),
    "adaptive-reuse": Case(
        {"n": 100, "d": 100, "k": 5, "real": 5},
        {"train", "holdout", "fresh", "features", "optimism", "optimism_removed"},
        50,
        200,
    ),
    "group-splits": Case({"groups": 6, "d": 2, "folds": 3}, ERRORS, 300),
    "time-splits": Case({"n": 20, "gap": 1, "folds": 3}, ERRORS),
    "breast-cancer": Case({"part": "scaled-nested"}, {"mean", "sd", "linear_share", "fold_se"}, 3, 16),
    "grid-refinement": Case(
        {"model": "elastic-net", "n": 24, "d": 5, "folds": 3, "rounds": 2},
        {"mean", "bias", "round1", "round2", "change"},
        8,
        30,
    ),
    "selection-remedies": Case(
        {"model": "ridge", "n": 20, "d": 3, "folds": 3},
        {*ERRORS, "minus_nested", "true_risk", "risk_change", "optimism", "fits"},
        100,
        150,
    ),
    "feature-selection": Case({"n": 40, "d": 300, "keep": 15, "folds": 3}, {*ERRORS, "false_features"}, 15, 300),
}


def assert_errors_match_scatter(runs, name=""):
    """Allow four of the scatter's own standard errors, which are about 3.5% each with 400 seeds."""
    values, errors = np.array([estimate[:2] for estimate in runs]).T
    if not np.ptp(values) > 1e-12:
        return
    # With few replicates the errors scatter too.
    allowed = 4 * np.sqrt((stats.kurtosis(values) + 2 + stats.variation(errors**2) ** 2) / (4 * len(runs)))
    excess = np.log(np.sqrt(np.mean(errors**2)) / values.std(ddof=1))
    assert excess > -allowed, name
    # An event so rare that it gives few different values has an error that is larger on purpose.
    assert excess < allowed or np.unique(values).size < FEWEST_VALUES, name


def test_every_simulated_study_has_a_case():
    assert set(CASES) == {name for name, study in STUDIES.items() if issubclass(study, Computation)}


@pytest.mark.parametrize("study", CASES)
def test_every_reported_error_matches_the_scatter_between_seeds(study):
    case, runs = CASES[study], defaultdict(list)
    setting = STUDIES[study].parse(case.setting)
    for seed in range(case.seeds):
        blocks = [block.compute() for block in blocks_of(setting, seed, case.replicates)]
        values = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        for method, estimates in setting.summarise(values).items():
            for measure, estimate in estimates.items():
                if estimate.replicates:
                    runs[method, measure].append(estimate)
    assert {measure for _, measure in runs} == case.kinds
    for name, estimates in runs.items():
        assert_errors_match_scatter(estimates, name)


def test_errors_hold_where_a_few_of_15_replicates_have_most_of_the_variance():
    """As for consensus in feature-selection, which scores near one half unless a feature survives."""
    samples = np.random.default_rng(0).laplace(size=(4000, 15))
    for measure in ("sd", "spread", "rmse"):
        runs = [measures.against_truth_with_long_tails(sample, 0 * sample)[measure] for sample in samples]
        assert_errors_match_scatter(runs, measure)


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
