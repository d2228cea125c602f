from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import plain
from foldlab.validation import comparisons
from helpers import agrees, run, summary
from plain_intervals import centroid_losses, fold_losses


@given(st.lists(st.integers(0, 60), min_size=4, max_size=4).filter(sum), st.sampled_from([0.83, 0.95]))
def test_each_method_equals_its_plain_version(counts, level):
    m, z, rows = sum(counts), stats.norm.ppf((1 + level) / 2), np.array([counts])
    first, second = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], counts, axis=1)
    errors, gap = [stats.sem(one, ddof=0) if m > 1 else 0 for one in (first, second)], first.mean() - second.mean()
    for interval, reach in (
        (comparisons.separate_intervals, sum(errors)),
        (comparisons.unpaired_difference, np.hypot(*errors)),
    ):
        assert np.ravel(interval(rows, m, level)) == pytest.approx([gap - z * reach, gap + z * reach])
    chances = np.ones(1)
    for _ in range(m):
        chances = np.convolve(chances, np.array([counts[1], counts[2] + counts[3], counts[0]]) / m)
    ends = np.searchsorted(chances.cumsum(), [(1 - level) / 2, (1 + level) / 2]) / m - 1
    assert np.ravel(comparisons.paired_bootstrap(rows, m, level)) == pytest.approx(ends)
    differ = counts[0] + counts[1]
    assert comparisons.mcnemar_p_value(rows)[0] == pytest.approx(
        stats.binomtest(counts[0], differ).pvalue if differ else 1
    )


def test_the_bootstrap_is_what_scipys_resampling_tends_to():
    counts = [40, 25, 380, 55]
    theirs = stats.bootstrap(
        [np.repeat([1, -1, 0, 0], counts)], np.mean, method="percentile", rng=0
    ).confidence_interval
    assert np.ravel(comparisons.paired_bootstrap(np.array([counts]), 500, 0.95)) == pytest.approx(
        theirs, abs=1.01 / 500
    )


def test_mcnemars_power_and_false_alarms_equal_their_exact_sums():
    found = summary("paired-comparison", m=120, gap=0.06, agreement=0.8, replicates=20_000)["mcnemar"]
    for measure, first in (("power", 0.13 / 0.2), ("false_alarm", 0.5)):
        expected = sum(
            stats.binom.pmf(differ, 120, 0.2) * stats.binom.pmf(wins, differ, first)
            for differ in range(1, 55)
            for wins in range(differ + 1)
            if stats.binomtest(wins, differ).pvalue <= 0.05
        )
        assert agrees(found[measure], expected)


def test_unpaired_widths_follow_the_two_accuracies():
    width = summary("paired-comparison", m=50_000, agreement=0.9, replicates=200)["unpaired"]["width"]
    assert agrees(width, 2 * 1.959964 * sum((p * (1 - p) / 50_000) ** 0.5 for p in (0.85, 0.83)))


def test_paired_folds_equal_the_plain_version_and_the_closed_form():
    result = run("paired-folds", n=31, balance=0.4, replicates=20_000)
    (finding,), (x, y, folds, *_) = result.findings.values(), result.replicate(7).values()
    full, *reduced = (
        fmean(map(fmean, fold_losses(centroid_losses, x[:, :kept], y, folds[own])))
        for kept, own in ((20, 0), (15, 0), (15, 1))
    )
    truth = plain.true_risk(x, y, 1) - plain.true_risk(x[:, :15], y, 1)
    assert result.values().iloc[7, :3].tolist() == pytest.approx([full - reduced[0], full - reduced[1], truth])
    for method in ("same-folds", "different-folds", "truth"):
        assert agrees(finding.summary[method]["mean"], finding.summary[method]["exact_mean"].value)
