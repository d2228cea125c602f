from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldlab import splits


def assert_balanced(labels, folds):
    assert labels.min() >= 0
    assert labels.max() < folds
    assert np.ptp(np.bincount(labels, minlength=folds)) <= 1


@given(st.lists(st.integers(0, 2), min_size=12, max_size=60), st.integers(2, 12))
def test_every_splitter_balances_its_folds(classes, folds):
    y = np.array(classes, np.int32)
    stratified = splits.stratified_folds(y, folds)
    shuffled = splits.shuffled_folds(np.random.default_rng(0), y.size, folds, 3)
    for labels in (stratified, splits.plain_folds(y.size, folds), *shuffled):
        assert_balanced(labels, folds)
    for own in set(classes):
        assert_balanced(stratified[y == own], folds)


def test_every_shuffle_is_equally_likely():
    counts = Counter(map(tuple, splits.shuffled_folds(np.random.default_rng(0), 4, 4, 48_000).tolist()))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 1e-4


def test_a_share_rounds_half_up_as_it_was_typed():
    y = np.repeat([0, 1], [50, 12]).astype(np.int32)
    assert np.bincount(y[splits.stratified_holdout(y, 0.29) == 0]).tolist() == [15, 3]


def test_inner_folds_never_touch_their_outer_fold():
    outer = splits.plain_folds(7, 2)
    labels = splits.nest(outer, [np.array([[0, 1, 0]]), np.array([[1, 1, 0, 0]])])
    assert labels[0].tolist() == [[0, 0, 0, 0, 1, 1, 1], [-2, -2, -2, -2, 0, 1, 0], [1, 1, 0, 0, -2, -2, -2]]
