from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

from foldlab.validation import splits
from foldlab.validation.fits import each_fold
from foldlab.validation.nesting import Nesting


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
    nesting, inner = Nesting(7), {3: [0, 1, 0], 4: [1, 1, 0, 0]}
    nesting.add(each_fold(splits.plain_folds(7, 2)), lambda training: [each_fold(np.array(inner[training.size]))])
    labels = [fits.fold_labels(7).tolist() for fits in nesting.plan]
    assert labels == [[0, 0, 0, 0, 1, 1, 1], [-2, -2, -2, -2, 0, 1, 0], [1, 1, 0, 0, -2, -2, -2]]


@given(st.integers(3, 7), st.integers(7, 30))
def test_pairs_of_folds_give_each_inner_loop_the_other_folds(folds, n):
    nesting, labels = Nesting(n), np.random.default_rng(0).permutation(np.arange(n) % folds)
    nesting.add_by_pairs(labels)
    assert nesting.fit_count == folds * (folds + 1) // 2
    for outer, inner in enumerate(nesting.inner):
        for other, fold in zip(
            [outer, *sorted(set(range(folds)) - {outer})], [nesting.outer[outer], *inner], strict=True
        ):
            training, scored = nesting.split(fold)
            assert training.tolist() == np.flatnonzero((labels != outer) & (labels != other)).tolist()
            assert scored.tolist() == np.flatnonzero(labels == other).tolist()


def test_a_shuffle_keeps_each_place_in_its_class():
    y = np.array([1, 0, 2, 0, 1, 0, 0], np.int32)
    orders = splits.stratified_orders(np.random.default_rng(0), y, 2000)
    assert (y[orders] == y).all()
    assert len(set(map(tuple, orders.tolist()))) == 24 * 2


@given(st.lists(st.integers(1, 9), min_size=6, max_size=15), st.integers(2, 6))
def test_group_folds_keep_groups_whole_and_fill_as_scikit_learn_does(sizes, folds):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)) * 3, sizes))
    labels = splits.group_folds(groups, folds)
    assert len(set(zip(groups, labels, strict=True))) == len(sizes)
    assert sorted(np.bincount(labels)) == sorted(
        test.size for _, test in GroupKFold(folds).split(groups, groups=groups)
    )


@given(st.integers(40, 90), st.integers(2, 7), st.integers(0, 4))
def test_expanding_windows_equal_scikit_learns(rows, folds, gap):
    theirs = TimeSeriesSplit(folds, gap=gap).split(np.arange(rows))
    for labels, (training, scored) in zip(splits.expanding_windows(rows, folds, gap), theirs, strict=True):
        assert np.array_equal(np.flatnonzero(labels == splits.TRAINING_ONLY), training)
        assert np.array_equal(np.flatnonzero(labels == 0), scored)


def test_successive_samples_are_uniform_and_independent():
    drawn = splits.stratified_samples(np.random.default_rng(0), np.array([0, 0, 0, 1, 1]), [2, 1], 36_000, 2)
    counts = Counter(map(tuple, drawn.reshape(-1, 6).tolist()))
    assert len(counts) == (3 * 2 * 2) ** 2
    assert stats.chisquare(list(counts.values())).pvalue > 1e-4
