import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import plain
from foldlab.validation.selection import first_best
from helpers import agrees, run, run_if_valid, summary


def assert_replicates_equal_plain(result, indices, **options):
    values, (setting,) = result.values(), result.findings
    for index in indices:
        expected = plain.nested_cv(**result.replicate(index), max_k=setting.max_k, **options)
        if setting.shift:
            expected["truth_variance"] = expected["truth"] * (1 - expected["truth"]) / (setting.test_size - 1)
        assert dict(values.loc[index]) == pytest.approx(expected, abs=1e-12)


@given(
    n=st.integers(8, 70),
    d=st.integers(1, 12),
    shift=st.sampled_from([0, 0.5, 3]),
    folds=st.integers(2, 14),
    inner_folds=st.integers(2, 9),
    max_k=st.integers(1, 25),
    test_size=st.integers(2, 50),
)
def test_replicates_equal_the_plain_version(**setting):
    result = run_if_valid("nested-cv", replicates=300, **setting)
    assert_replicates_equal_plain(result, [0, 299])


@pytest.mark.parametrize(
    "setting",
    [
        {"n": 50, "max_k": 31},  # every training row votes
        {"n": 4, "folds": 2, "inner_folds": 2, "max_k": 1},
        {"n": 33, "folds": 33, "inner_folds": 32, "max_k": 31},  # leave-one-out in both loops
        {"n": 257, "max_k": 163, "shift": 0.2},  # more candidates than bits in a word
        {"n": 700, "d": 1, "max_k": 65, "shift": 100},  # the queries come in several pieces
    ],
)
def test_edge_settings_equal_the_plain_version(setting):
    assert_replicates_equal_plain(run("nested-cv", replicates=3, **setting), range(3))


def test_default_setting_equals_the_plain_version_where_scores_tie():
    assert_replicates_equal_plain(run("nested-cv", replicates=9000), [*range(60), 8999])


def test_replicates_equal_scikit_learn():
    def misses(x, y, new_x, new_y, ks):
        return [int((KNeighborsClassifier(k).fit(x, y).predict(new_x) != new_y).sum()) for k in ks]

    result = run("nested-cv", n=47, max_k=11, shift=0.5, replicates=4)
    assert_replicates_equal_plain(result, range(4), misses=misses)


def test_known_values():
    found = summary("nested-cv", replicates=40_000)
    assert agrees(found["flat"]["mean"], 0.5661, its_error=1e-4)
    assert agrees(found["flat"]["sd"], 0.0457, its_error=1e-4)
    assert agrees(found["nested"]["mean"], 0.5)
    assert agrees(found["nested"]["sd"], 0.0596, its_error=1e-4)
    assert found["truth"]["mean"] == (0.5, 0, 0)


def test_an_even_max_k_tries_the_odd_numbers_below_it():
    assert set(run("nested-cv", max_k=10, replicates=500).values()["k"]) == {1, 3, 5, 7, 9}


def test_one_candidate_leaves_nothing_to_choose():
    found = summary("nested-cv", max_k=1, replicates=500)
    assert found["flat-nested"]["mean"].value == pytest.approx(0, abs=1e-15)
    assert found["nested"]["disagreement"].value == 0


def test_spread_does_not_depend_on_the_test_size():
    setting = {"n": 30, "d": 2, "max_k": 5, "shift": 0.7, "replicates": 10_000}
    rough, fine = (summary("nested-cv", test_size=size, **setting)["flat"]["spread"] for size in (10, 1000))
    assert agrees(rough, fine.value, fine.mcse)


def test_rounding_does_not_break_a_tie():
    assert first_best(np.array([0.4, 0.1 + 0.2, 0.3])) == 1
    assert first_best(np.array([0.4, 0.3 + 1e-9, 0.3])) == 2
