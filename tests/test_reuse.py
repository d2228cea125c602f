import numpy as np
import pytest
from scipy import stats

from helpers import agrees, run, summary


@pytest.mark.parametrize(("accuracy", "bias", "digits"), [(0.8, 0.012868, 6), (0.5, 0.0162, 4), (0.9, 0.0096, 4)])
def test_known_biases_and_margin(accuracy, bias, digits):
    found = summary("test-reuse", accuracy=accuracy, replicates=50_000)
    assert round(found["validation"]["exact_bias"].value, digits) == bias
    assert round(found["hoeffding"]["margin"].value, 6) == 0.023018
    assert all(agrees(found[name]["bias"], found[name]["exact_bias"].value) for name in ("validation", "fresh-test"))


@pytest.mark.parametrize("models", [1, 2, 3, 40])
def test_order_statistics_equal_scoring_every_model(models):
    result = run("test-reuse", models=models, m=31, accuracy=0.55, delta=0.9, replicates=40_000)
    (finding,), values = result.findings.values(), result.values()
    scores = np.random.default_rng(0).binomial(31, 0.55, (40_000, models)) / 31
    furthest = np.abs(scores - 0.55).max(axis=1)
    for ours, theirs in ((values["validation"], scores.max(axis=1)), (values["furthest"], furthest)):
        assert stats.ks_2samp(ours.round(9), theirs.round(9)).pvalue > 1e-4
    held = furthest <= finding.get("hoeffding", "margin").value
    assert abs(finding.get("hoeffding", "exact_coverage").value - held.mean()) < 4 * stats.sem(held)
    assert agrees(finding.get("hoeffding", "coverage"), held.mean(), stats.sem(held))


def test_a_billion_models():
    found = summary("test-reuse", models=10**9, replicates=20_000)["validation"]
    expected = (1 - np.exp(10**9 * np.log1p(-stats.binom.sf(np.arange(8000, 10_000), 10_000, 0.8)))).sum() / 10_000
    assert found["exact_bias"].value == pytest.approx(expected)
    assert agrees(found["bias"], expected)


def plain_adaptive_reuse(rng, n, d, k, real, strength):
    """With the whole training, hold-out and fresh matrices."""
    y, unit = rng.choice([-1, 1], (3, n)), n**-0.5
    x = rng.standard_normal((3, n, d))
    x[:, :, :real] += strength * unit * y[:, :, None]
    train, holdout, _ = (x * y[:, :, None]).mean(axis=1)

    def guarded(on_train, on_holdout):
        far = abs(on_train - on_holdout) > 4 * unit + rng.normal(0, unit)
        return on_holdout + rng.normal(0, unit) if far else on_train

    values = {}
    for method, answer in (("standard", lambda _, on_holdout: on_holdout), ("thresholdout", guarded)):
        told = list(map(answer, train, holdout, strict=True))
        kept = [j for j in range(d) if min(train[j], told[j]) > unit or max(train[j], told[j]) < -unit]
        kept = sorted(kept, key=lambda j: -abs(train[j]))[:k]
        seen = (np.where(x[:, :, kept] @ np.sign(train[kept]) > 0, 1, -1) == y).mean(axis=1)
        own = {"train": seen[0], "holdout": answer(seen[0], seen[1]), "fresh": seen[2], "features": len(kept)}
        values |= {f"{method}_{measure}": value for measure, value in own.items()}
    return values


@pytest.mark.parametrize("setting", [{"d": 150, "k": 60, "real": 0}, {"d": 60, "k": 5, "real": 3}])
def test_sufficient_statistics_equal_the_whole_matrices(setting):
    setting, rng = setting | {"n": 100, "strength": 3}, np.random.default_rng(0)
    theirs = [plain_adaptive_reuse(rng, **setting) for _ in range(2500)]
    theirs = {name: np.array([row[name] for row in theirs]) for name in theirs[0]}
    ours = run("adaptive-reuse", replicates=10_000, **setting).values()
    for values in (ours, theirs):
        values["together"] = (values["standard_train"] - values["thresholdout_train"]) ** 2
    for name, column in theirs.items():
        assert abs(ours[name].mean() - column.mean()) <= 4 * np.hypot(stats.sem(ours[name]), stats.sem(column)), name


def test_known_overfitting():
    found = summary("adaptive-reuse", k=500, real=0, replicates=100)
    assert round(found["standard"]["holdout"].value, 2) == 0.63
    assert found["standard"]["fresh"].value == 0.5


def test_an_analyst_without_features_guesses():
    values = run("adaptive-reuse", n=50, d=1, k=5, real=0, replicates=100).values().query("standard_features == 0")
    assert len(values) > 50
    assert (values[["standard_train", "standard_holdout", "standard_fresh"]] == 0.5).all(axis=None)
