"""The features are noise unless a test says otherwise, so an honest accuracy is about a half."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import audit

RNG = np.random.default_rng(0)
NOISE = pd.DataFrame(RNG.normal(size=(120, 3)).round(3), columns=list("abc"))
SORTED = np.repeat(["no", "yes"], 60)
PATIENT = np.arange(120) // 5
BY_PATIENT = RNG.permutation(np.arange(24) % 2)[PATIENT]
NEAREST = KNeighborsClassifier(1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Unnamed: 0", np.arange(120)),
        ("line", np.arange(1001, 1121)),
        ("passenger", np.r_[1:58, 57, 59:121]),
        ("Unnamed: 0", np.r_[:90, :30]),
        ("patientid", RNG.permutation(5000)[:120]),
        ("SampleID", np.arange(120) * 7),
        ("name", [f"person {row}" for row in range(120)]),
    ],
)
def test_a_plain_id_is_left_out(name, values):
    x = NOISE.assign(**{name: values})
    found, without = (audit(LogisticRegression(), {"alpha": [10, 1]}, table, SORTED) for table in (x, NOISE))
    assert found.rows() == without.rows()
    assert f"Left out as an id: the column {name!r}" in repr(found).partition("estimated")[0]
    assert found.model.predict(x).tolist() == without.model.predict(NOISE).tolist()


def test_dates_are_left_out_with_a_hint():
    x = NOISE.assign(day=pd.date_range("2024-01-01", periods=120))
    assert audit(NEAREST, {}, x, SORTED).adjustments == [
        "Left out: the dates in the column 'day'. To audit a forecast, give --time."
    ]


def test_an_id_in_an_array_or_under_a_pipeline():
    x = NOISE.assign(row=range(120))
    by_place = make_pipeline(make_column_transformer((StandardScaler(), [0, 3])), LogisticRegression())
    for model, table in ((LogisticRegression(), x.to_numpy()), (by_place, x)):
        with pytest.warns(UserWarning, match="Left out as an id"):
            found = audit(model, {}, table, SORTED)
        assert max(found.nested, found.model.score(table, SORTED)) < 0.7
    assert audit(LogisticRegression(), {}, x, SORTED, keep="row").nested > 0.9


def test_the_groups_own_number_is_an_id():
    found = audit(LogisticRegression(), {}, NOISE.assign(patient=PATIENT), SORTED, groups=PATIENT)
    assert found.nested == audit(LogisticRegression(), {}, NOISE, SORTED, groups=PATIENT).nested


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("patient", [f"P{one:02}" for one in PATIENT], BY_PATIENT),
        ("v1", RNG.permutation(1000)[PATIENT], BY_PATIENT),
        ("v1", PATIENT, SORTED),
        ("height", RNG.normal(170, 9, 24)[PATIENT], BY_PATIENT),
        ("subject_id", PATIENT, BY_PATIENT ^ (np.arange(120) % 7 == 0)),
        ("site", PATIENT // 4, PATIENT // 4 % 2),
        ("stamp", np.cumsum(RNG.integers(1, 9, 120)), SORTED),
        ("stamp", 1.7e9 + np.cumsum(RNG.random(120)), SORTED),
        ("patient_no", PATIENT + 100 * (1 + PATIENT // 12), SORTED),
        ("v1", 3 * PATIENT, SORTED),
        ("age", np.arange(20, 140), SORTED),
    ],
    ids=range(11),
)
def test_a_column_that_gives_the_target_away_stops_the_audit_until_it_is_settled(name, values, y):
    x = NOISE.assign(**{name: values})
    with pytest.raises(ValueError, match=f"{name!r} may .* --group, --drop or --keep"):
        audit(NEAREST, {}, x, y)
    assert audit(NEAREST, {}, x, y, drop=[name]).nested == audit(NEAREST, {}, NOISE, y).nested
    assert audit(NEAREST, {}, x, y, keep=[name]).model.n_features_in_ == 4
    assert "new groups" in audit(NEAREST, {}, NOISE, y, groups=values).sentence


def test_dropping_the_group_does_not_hide_it():
    found = audit(NEAREST, {}, NOISE.assign(patient=PATIENT), BY_PATIENT, drop="patient")
    assert found.adjustments[0].startswith("Not kept together: rows that share a value of 'patient'")
    assert audit(NEAREST, {}, NOISE.set_index(pd.Index(PATIENT, name="patient")), BY_PATIENT).notes == found.notes


def test_a_table_of_passengers_runs_without_a_question():
    rng = np.random.default_rng(1)
    is_woman, ticket = rng.random(600) < 0.4, rng.integers(0, 900, 600)
    x = pd.DataFrame({"PassengerId": range(1, 601), "name": [f"Traveller {one}" for one in rng.permutation(600)]})
    x = x.assign(
        is_woman=is_woman, age=rng.integers(1, 70, 600), ticket=[f"T {one}" for one in ticket], deck=ticket % 3
    )
    found = audit(LogisticRegression(), {}, x, is_woman ^ (rng.random(600) < 0.2))
    assert found.problem.left_out == ["PassengerId", "name"]
    assert found.interval[0] < 0.8 < found.interval[1]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_real_tables_need_no_adjustment(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    assert audit(Ridge() if name == "diabetes" else NEAREST, {}, x, y).adjustments == []


def test_a_measurement_that_decides_the_target_is_a_feature():
    dose = np.repeat(np.arange(1, 21), 6)
    assert audit(Ridge(), {}, NOISE.assign(dose=dose), dose + NOISE["a"] / 10).adjustments == []
    assert audit(NEAREST, {}, NOISE.assign(age=RNG.permutation(dose)).sort_index(), SORTED).adjustments == []
    for name in ("dose_group", "minutes_per_session", "orders_per_customer"):
        assert audit(Ridge(), {}, NOISE.assign(**{name: dose // 4}), dose + NOISE["a"]).adjustments == []
    wealth = RNG.permutation(9000)[:120]
    assert audit(Ridge(), {}, NOISE.assign(gdp_per_person=wealth), wealth).nested > 0.99


def test_a_count_of_the_rows_is_a_fair_trend_in_time():
    assert audit(Ridge(), {}, NOISE.assign(t=range(120)), np.arange(120.0), folds=TimeSeriesSplit()).nested > 0.9


TWICE = np.tile(np.arange(80), 2)
COINS = RNG.permutation(np.arange(80) % 2)[TWICE]
WORDS = [" ".join(f"word{one}" for one in RNG.integers(0, 300, 12)) for _ in range(80)]


@pytest.mark.parametrize(
    ("model", "x"),
    [
        (NEAREST, NOISE.iloc[TWICE]),
        (NEAREST, NOISE.iloc[TWICE].assign(id=range(160))),
        (NEAREST, NOISE.iloc[TWICE].assign(id=TWICE)),
        (NEAREST, NOISE.iloc[TWICE, :1]),
        (NEAREST, RNG.integers(0, 5, (80, 4))[TWICE]),
        (NEAREST, sparse.csr_array(NOISE.iloc[TWICE])),
        (NEAREST, sparse.random_array((80, 200), density=0.05, rng=0).tocsr()[TWICE]),
        (make_pipeline(CountVectorizer(), NEAREST), [WORDS[row] for row in TWICE]),
    ],
    ids=range(8),
)
def test_copies_stay_in_one_fold_of_both_loops(model, x):
    name = next(name for name in model.get_params() if name.endswith("n_neighbors"))
    found = audit(model, {name: [1, 5]}, x, COINS, inner_folds=3)
    for fold, outer in enumerate(found.outer_splits()):
        for training, scored in (outer, *found.inner_splits(fold)):
            assert not set(TWICE[training]) & set(TWICE[scored])
    assert found.adjustments[-1].startswith("Kept together")
    assert found.interval[0] < 0.5 < found.interval[1]


def test_copies_join_groups_and_are_named_if_the_users_splits_part_them():
    found = audit(NEAREST, {}, NOISE.iloc[TWICE], COINS, groups=np.arange(160) // 4)
    assert not any(set(TWICE[training]) & set(TWICE[scored]) for training, scored in found.outer_splits())
    assert audit(NEAREST, {}, NOISE.iloc[TWICE], COINS, folds=KFold(4)).adjustments[0].startswith("Not kept together")


@pytest.mark.parametrize("levels", [(2, 2, 2), (60,), (5, 5, 4), (70, 2, 3, 4), (2,) * 12, (40, 40, 10)])
def test_rows_that_agree_by_chance_are_no_copies(levels):
    x = np.random.default_rng(0).integers(0, levels, (400, len(levels)))
    assert len(np.unique(x, axis=0)) < 400
    for table in (x, pd.get_dummies(pd.DataFrame(x).astype(str))):
        assert audit(NEAREST, {}, table, x[:, 0] >= levels[0] / 2).adjustments == []
