import math

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict, cross_val_score

from foldlab.validation.metrics import METRICS
from helpers import ROOT, audit, summary

X, Y = make_classification(90, 6, flip_y=0.2, random_state=0)
NUMBER = X[:, 0] + np.random.default_rng(0).normal(size=90)


def test_accuracy_has_wilsons_interval_on_fewer_rows():
    found = audit(LogisticRegression(), {}, X, Y)
    trials = 90 / (1 + 5 / 4)
    for end in found.interval:
        assert abs(found.nested - end) == pytest.approx(stats.norm.isf(0.025) * math.sqrt(end * (1 - end) / trials))


def test_r2_has_a_jackknife_over_the_groups():
    groups = np.arange(90) // 6
    found = audit(Ridge(), {}, X, NUMBER, groups=groups, scale=False)
    predictions = cross_val_predict(Ridge(), X, NUMBER, cv=found.outer_splits())
    logs = [math.log(1 - r2_score(NUMBER[groups != one], predictions[groups != one])) for one in range(15)]
    reach = stats.t.isf(0.025, 14) * math.sqrt((1 + 5 / 4) * 14 * np.var(logs) + (1.5 / 15) ** 2 + (3 / 90) ** 2)
    assert found.interval == pytest.approx([1 - (1 - found.nested) * math.exp(one) for one in (reach, -reach)])


def test_a_scorer_has_the_corrected_t_interval():
    found = audit(LogisticRegression(), {}, X, Y, metric="neg_log_loss", repeats=2, scale=False)
    scores = cross_val_score(LogisticRegression(), X, Y, cv=found.outer_splits(), scoring="neg_log_loss")
    assert found.interval == pytest.approx(
        stats.t.interval(0.95, 9, scores.mean(), scores.std(ddof=1) * math.sqrt(1 / 10 + 1 / 4))
    )
    assert found.baseline == pytest.approx(-math.log(2), abs=0.01)


@pytest.mark.parametrize(
    "options", [{}, {"repeats": 3}, {"groups": np.arange(90) ** 2 // 700}, {"time": np.arange(90)}], ids=range(4)
)
@pytest.mark.parametrize("metric", METRICS)
def test_the_score_lies_inside_its_interval(metric, options):
    model, grid, y = (
        (LogisticRegression(), {"alpha": [100, 1]}, Y) if METRICS[metric].classifies else (Ridge(), {}, NUMBER)
    )
    found = audit(model, grid, X, y, metric=metric, **options)
    assert found.interval[0] < found.nested < found.interval[1]


@pytest.mark.parametrize("metric", ["accuracy", "f1", "auc"])
def test_a_perfect_score_still_has_a_width(metric):
    low, high = audit(LogisticRegression(), {}, X + 20 * Y[:, None], Y, metric=metric).interval
    assert 0.7 < low < 0.95
    assert high == 1


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        (20, {}, "30 scored rows, and the data have 20"),
        (90, {"groups": np.arange(90) % 4, "folds": 4}, "6 scored groups, and the data have 4"),
        (90, {"time": np.arange(90), "folds": 2}, "3 folds, and the data have 2"),
        (90, {"time": np.arange(90), "folds": 20}, "5 rows in a block of time, and the data have 4"),
        (90, {"metric": lambda model, x, y: 1.0}, "the same in all parts"),
    ],
    ids=range(5),
)
def test_too_few_data_get_no_interval_and_the_reason(rows, options, reason):
    found = audit(LogisticRegression(), {}, X[:rows], Y[:rows], **options)
    assert np.isnan(found.interval).all()
    assert reason in found.sentence


@pytest.mark.parametrize(
    "setting",
    [
        {"metric": "accuracy", "n": 60, "is_linear": False},
        {"metric": "r2", "n": 60},
        {"metric": "roc_auc", "n": 100, "groups": 20},
        {"metric": "mse", "n": 120, "in_time": True},
    ],
    ids=range(4),
)
def test_coverage_and_width_on_noise(setting, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from audit_coverage import Coverage

    found = summary(Coverage, replicates=400, jobs=1, **{"signal": 0, "positives": 0.5, "is_linear": True} | setting)
    assert found["interval"]["coverage"].value >= 0.93
    assert found["interval"]["width"].value <= 1.8
