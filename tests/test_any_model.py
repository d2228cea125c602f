"""Any model on any data, through the studies: against scikit-learn, and as a user would ask for it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from foldlab.engine.plan import Effort, plan
from foldlab.models.registry import MODELS, Model
from foldlab.studies import STUDIES
from foldlab_analysis import figures
from foldlab_analysis.output.story import tell
from foldlab_analysis.output.study_plots import plots_of
from foldlab_analysis.output.study_tables import tables_of
from helpers import agrees, run, saved_blocks, summary

MODEL_STUDIES = [name for name, study in STUDIES.items() if "population" in study.model_fields]
CASES = [
    ({"model": "lda", "metric": "roc_auc", "correlation": 0.3}, LinearDiscriminantAnalysis(), "roc_auc"),
    ({"model": "logistic", "metric": "f1", "balance": 0.3}, LogisticRegression(tol=1e-9), "f1"),
    ({"model": "knn", "population": "rings", "d": 2, "metric": "accuracy"}, KNeighborsClassifier(), "accuracy"),
    ({"model": "naive-bayes", "population": "wine", "metric": "f1_macro"}, GaussianNB(), "f1_macro"),
    ({"model": "ridge", "population": "diabetes", "metric": "r2"}, Ridge(), "r2"),
    (
        {"model": "svr:C=3", "population": "sine", "metric": "neg_mean_absolute_error"},
        SVR(C=3),
        "neg_mean_absolute_error",
    ),
]


def first_best(results):
    scores = results["mean_test_score"]
    return int(np.argmax(scores >= scores.max() - 1e-12))


def write_table(path="houses.csv", rows=120):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(90, 20, rows).round(1), "town": rng.choice(["a", "b", "c"], rows)})
    table["price"] = (3 * table["size"] + 20 * (table["town"] == "a") + rng.normal(0, 9, rows)).round(2)
    table["sold"] = np.where(table["price"] + rng.normal(0, 40, rows) < 300, "yes", "no")
    table.to_csv(path, index=False)
    return table


@pytest.mark.parametrize(("setting", "estimator", "scoring"), CASES)
def test_risk_estimates_equal_scikit_learns(setting, estimator, scoring):
    result = run("risk-estimates", replicates=3, jobs=1, **setting)
    data, found = result.replicate(2), result.values().loc[2]
    x, y = data["x"], data["y"]
    assert ("loo" in found) == (scoring in ("accuracy", "neg_mean_absolute_error"))
    for method in {"holdout", "kfold", "loo"} & set(found.index):
        theirs = cross_val_score(estimator, x, y, cv=PredefinedSplit(data[method]), scoring=scoring)
        assert found[method] == pytest.approx(theirs.mean())
    assert found["train"] == pytest.approx(get_scorer(scoring)(estimator.fit(x, y), x, y))
    if "test_x" in data:
        assert found["truth"] == pytest.approx(get_scorer(scoring)(estimator, data["test_x"], data["test_y"]))


@pytest.mark.parametrize(
    ("setting", "estimator", "grid", "scoring"),
    [
        ({"model": "ridge", "shift": 0.5}, RidgeClassifier(), {"alpha": [300, 10, 0.1]}, "accuracy"),
        (
            {"model": "svc", "metric": "auc", "shift": 0.5},
            SVC(tol=1e-9),
            {"gamma": [0.01, 1], "C": [0.1, 10]},
            "roc_auc",
        ),
        ({"model": "knn", "population": "wine"}, KNeighborsClassifier(), {"n_neighbors": [8, 3, 1]}, "accuracy"),
        (
            {"model": "knn", "population": "diabetes", "metric": "r2"},
            KNeighborsRegressor(),
            {"n_neighbors": [2, 9]},
            "r2",
        ),
    ],
)
def test_nested_cv_equals_grid_search(setting, estimator, grid, scoring):
    result = run("nested-cv", n=45, folds=3, inner_folds=4, grid=grid, replicates=3, jobs=1, **setting)
    data, found, score = result.replicate(2), result.values().loc[2], get_scorer(scoring)
    x, y, outer = data["x"], data["y"], data["outer"]

    def search(rows, labels):
        cv = PredefinedSplit(labels[rows])
        return GridSearchCV(estimator, grid, cv=cv, scoring=scoring, refit=first_best).fit(x[rows], y[rows])

    flat = search(outer >= 0, outer)
    nested = [score(search(outer != k, inner), x[outer == k], y[outer == k]) for k, inner in enumerate(data["inner"])]
    assert [found["flat"], found["nested"]] == pytest.approx(
        [flat.cv_results_["mean_test_score"].max(), np.mean(nested)]
    )
    if "test_x" in data:
        assert found["truth"] == pytest.approx(score(flat, data["test_x"], data["test_y"]))


@pytest.mark.parametrize("study", [*MODEL_STUDIES, "group-splits", "feature-selection"])
def test_a_kernel_and_its_estimator_give_the_same_values(study):
    setting = {"grid": "alpha=100,10,1"} if "grid" in STUDIES[study].model_fields else {}
    setting |= {
        "error-bars": {"repeats": 2},
        "repeated-cv": {"repeats": 2},
        "feature-selection": {"d": 60, "keep": 30, "real": 9},
    }.get(study, {})
    setting |= {"shift": 0.7} if "shift" in STUDIES[study].model_fields else {}
    kernel, general = (
        plan(
            STUDIES[study],
            setting | {"model": model} | ({"metric": "error"} if study in MODEL_STUDIES else {}),
            Effort(),
        ).settings[0]
        for model in ("ridge", RidgeClassifier())
    )
    data = general.draw(np.random.default_rng(0))
    expected, found = general.score(data), kernel.score(data)
    assert found.keys() == expected.keys()
    assert all(np.allclose(found[name], expected[name]) for name in found)


def test_a_table_is_sampled_by_class_and_its_other_rows_measure_the_truth():
    x, y = load_wine(return_X_y=True)
    data = run("risk-estimates", population="wine", model="lda", n=60, replicates=2, jobs=1).replicate(1)
    assert np.bincount(data["y"]).tolist() == [20, 24, 16]
    rows = np.r_[np.c_[data["x"], data["y"]], np.c_[data["test_x"], data["test_y"]]]
    assert np.unique(rows, axis=0) == pytest.approx(
        np.unique(np.c_[StandardScaler().fit_transform(x), y], axis=0), abs=1e-9
    )


def test_on_a_table_a_model_that_learns_nothing_is_as_near_its_own_risk_as_the_average():
    setting = {"model": "ridge:alpha=1e12", "population": "diabetes", "n": 200, "replicates": 20_000}
    found = summary("cv-target", **setting)["kfold"]
    assert found["rmse_own"].value == pytest.approx(found["rmse_avg"].value, rel=0.02)  # the fitted mean moves a little
    assert "correlation" not in found


def test_a_column_that_is_constant_in_a_sample_does_not_spoil_a_model():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    x = np.c_[rng.normal(size=300) + 2 * y, np.arange(300)[:, None] == np.arange(12)]
    kernel, general = (
        run("cv-target", model=model, data=(x, y), metric="auc", n=30, folds=3, replicates=9, jobs=1).values()["truth"]
        for model in ("centroid", NearestCentroid())
    )
    assert min(kernel.min(), general.min()) > 0.8


def test_whole_prices_are_no_classes():
    with pytest.raises(ValueError, match="has numbers, which these models predict: ridge"):
        run("risk-estimates", model="lda", data=(np.eye(100)[:, :3], np.arange(100) * 7))


def test_a_file_a_settings_file_and_arrays_give_the_same_numbers(cli):
    Path("course").mkdir()
    table = write_table("course/houses.csv")
    printed = cli(
        "cv-target --model ridge --data course/houses.csv --target price --drop sold --n 30 --replicates 50 --out a"
    )
    assert re.search(r"data = houses.csv \(\w{8}\)", " ".join(printed.split()))
    assert "measured on 90 other rows" in " ".join(printed.split())
    options = 'study = "cv-target"\nmodel = "ridge"\ndata = "houses.csv"\ntarget = "price"\ndrop = "sold"\nn = 30'
    Path("course/file.toml").write_text(f"replicates = 50\n[[run]]\n{options}")
    cli("--config course/file.toml --out b")
    arrays = run("cv-target", model="ridge", data=(table[["size", "town"]], table["price"]), n=30, replicates=50)
    first, second = (pd.read_csv(f"{folder}/cv-target/summary.csv") for folder in "ab")
    assert first.equals(second)
    assert first["value"].tolist() == arrays.to_frame()["value"].tolist()
    Path("course/houses.csv").unlink()
    assert "--data houses.csv --target price" in Path(cli("export a").strip(), "index.html").read_text(encoding="utf-8")


def test_another_table_or_estimator_under_the_same_name_reuses_nothing():
    table = write_table()
    options = {"n": 20, "replicates": 4, "jobs": 1, "blocks": "blocks"}
    for model in (SVC(C=1), SVC(C=1), SVC(C=9)):
        run("risk-estimates", model={"mine": model}, **options)
    assert len(saved_blocks("blocks")) == 2
    for rows in (120, 120, 119):
        table[:rows].to_csv("houses.csv", index=False)
        run("risk-estimates", data="houses.csv", target="sold", **options)
    assert len(saved_blocks("blocks")) == 4


def test_estimators_by_label_with_random_choices_repeat_in_any_number_of_processes():
    models = {"$trees$": ExtraTreesClassifier(3), "bayes": GaussianNB(), "by name": "lda:shrinkage=0.5"}
    one, two = (run("repeated-cv", model=models, repeats=1, n=20, replicates=12, jobs=jobs) for jobs in (1, 2))
    assert one.rows() == two.rows()
    assert one.values(model="bayes").shape[0] == 12
    assert [label.get_text() for label in figures(one)["by-model"].axes[0].get_xticklabels()] == list(models)


def test_adding_a_model_is_one_entry(monkeypatch, cli):
    monkeypatch.setitem(MODELS, "extra", Model("sklearn.tree.ExtraTreeClassifier", grid={"max_depth": (1, 3)}))
    write_table()
    assert "max_depth=1,3" in cli("nested-cv --model extra --n 30 --replicates 2 --jobs 1")
    assert "nested" in cli("audit houses.csv --target sold --model extra:max_depth=2 --jobs 1")


@pytest.mark.parametrize("name", MODELS)
def test_every_model_runs_by_name_with_its_default_grid(name):
    model = "forest:n_estimators=2" if name == "forest" else name
    study = "nested-cv" if MODELS[name].grid else "cv-target"
    inner = {"inner_folds": 2} if MODELS[name].grid else {}
    assert np.isfinite(run(study, model=model, n=60, folds=3, replicates=2, jobs=1, **inner).values()).all(axis=None)


@pytest.mark.parametrize("study", ["risk-estimates", "repeated-cv", "cv-target", "paired-folds", "nested-cv"])
def test_loo_is_as_many_folds_as_rows(study):
    setting = {"n": 60, "replicates": 30} | ({"repeats": 2} if study == "repeated-cv" else {})
    assert run(study, folds="LOO", **setting).values().equals(run(study, folds=60, **setting).values())


@pytest.mark.parametrize("study", MODEL_STUDIES)
@pytest.mark.parametrize(
    ("setting", "noun"),
    [
        ({"model": "lda", "metric": "auc", "balance": 0.3}, "AUC"),
        ({"model": "ridge", "population": "diabetes", "metric": "r2"}, "R²"),
    ],
)
def test_the_words_follow_the_metric(study, setting, noun):
    result = run(study, replicates=30, **setting)
    tables = " ".join(table.text() for table in tables_of(result, result.requests[0]))
    said = [tables, tell(result).simulated, tell(result).answer]
    for plot in plots_of(result):
        said += [
            plot.title,
            plot.caption,
            *(text.get_text() for text in plot.figure().findobj(lambda one: hasattr(one, "get_text"))),
        ]
    assert f"metric = {setting['metric'].replace('auc', 'roc_auc')}" in " ".join(tables.split())
    assert not re.search(r"\brisk\b|accuracy|error rate|centroid|neighbour", " ".join(said))
    assert ("Efron" in tables) == (noun == "R²")


def test_tuning_flatters_under_an_error_as_under_an_accuracy():
    for metric, sign in (("accuracy", 1), ("error", -1)):
        result = run("nested-cv", model="tree", metric=metric, replicates=300)
        (finding,) = result.findings.values()
        assert sign * finding.get("flat", "bias").value > 0.02
        assert "flatters" in tell(result).answer


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("population", ["gaussians", "wine"])  # with a kernel, and without
def test_logistic_regression_takes_c_or_its_inverse(population):
    models = ["logistic:C=0.25", "logistic:alpha=4", "logistic"]
    result = run("cv-target", model=models, population=population, n=30, folds=3, replicates=6, jobs=1)
    by_c, by_alpha, default = (result.values(model=model) for model in models)
    assert by_c.equals(by_alpha)
    assert not by_c.equals(default)


@pytest.mark.parametrize(("d", "is_known"), [(4, True), (40, False)])
def test_least_squares_has_a_closed_form_only_with_more_rows_than_features(d, is_known):
    (finding,) = run("cv-target", model="ols", n=20, d=d, replicates=20).findings.values()
    assert bool(finding.get("truth", "exact_mean")) == bool(finding.get("kfold", "exact_mean")) == is_known


@pytest.mark.parametrize(
    ("study", "setting"),
    [
        ("validation-curve", {"model": "centroid"}),
        ("cv-target", {"model": ["centroid", "centroid:shrink_threshold=0.5"]}),
    ],
)
def test_a_shrunken_centroid_does_not_get_the_plain_ones_closed_form(study, setting):
    findings = run(study, n=21, d=40, replicates=2000, **setting).findings.values()
    known = [rows for finding in findings for rows in finding.summary.values() if {"mean", "exact_mean"} <= rows.keys()]
    assert known
    assert all(agrees(rows["mean"], rows["exact_mean"].value) for rows in known)


def test_unequal_classes_get_a_baseline(cli):
    assert summary("risk-estimates", balance=0.1, replicates=2)["baseline"]["mean"] == (0.1, 0, 0)
    assert summary("nested-cv", population="breast-cancer", replicates=2)["baseline"]["mean"].value == pytest.approx(
        357 / 569
    )
    assert "baseline" not in summary("risk-estimates", replicates=2)
    assert re.search("always the largest class +0.1", cli("risk-estimates --balance 0.1 --replicates 9"))


def test_a_sweep_over_models_draws_dots():
    figure = figures(run("risk-estimates", model=["lda", "knn:n_neighbors=1", "ols"], replicates=20))["by-model"]
    series = [line for line in figure.axes[0].lines if line.get_label() == "K-fold"]
    assert [(line.get_linestyle(), len(line.get_xdata())) for line in series] == [("None", 3)]


@pytest.mark.parametrize(
    ("study", "typed", "becomes", "message"),
    [
        ("nested-cv", {"n": 50}, {"max_k": 31}, "Using max_k = 31"),
        ("nested-cv", {"population": "wine"}, {"n": 89, "d": 13, "sampling": "stratified"}, "Using n = 89"),
        ("nested-cv", {"population": "rings"}, {"shift": 1}, "Using shift = 1"),
        ("error-bars", {"population": "diabetes"}, {"model": "ols", "metric": "mse"}, "Using model = ols"),
        ("error-bars", {"metric": "auc"}, {}, "per-point and bates are left out"),
        ("risk-estimates", {"metric": "f1", "balance": 0.1}, {"folds": 4}, "F1 needs every class"),
        ("risk-estimates", {"model": "ols", "shift": 3}, {"population": "linear"}, "shift changes nothing"),
        (
            "selection-remedies",
            {"model": "knn", "shift": 1, "n": 20},
            {"grid": "n_neighbors=11,7,5,3,1"},
            "only 12 rows",
        ),
        ("cv-target", {"model": "polynomial", "d": 3}, {"population": "sine", "d": 1}, "d changes nothing"),
    ],
)
def test_a_default_gives_way_and_the_output_says_so(study, typed, becomes, message):
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        result = run(study, replicates=2, **typed)
    (setting,) = result.findings
    assert becomes.items() <= dict(setting).items()
    assert any(message in str(warning.message) for warning in caught)
    assert message in tables_of(result, result.requests[0])[0].note


def test_a_default_list_without_effect_gives_one_setting():
    assert plan(STUDIES["selection-remedies"], {"population": "diabetes"}, Effort()).swept == ["model"]


def test_a_default_that_follows_a_sweep_is_a_column_and_no_panel(cli):
    assert re.search(
        r"n +max_k +Method.*\n50 +31 +flat.*\n100 +39 +flat", cli("nested-cv --n 50,100 --replicates 9 --out run"), re.S
    )
    assert len(list(Path(cli("export run").strip()).glob("figures/print/*by-*.svg"))) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("risk-estimates --model lda --population sine", "model = lda .* ridge, knn, tree, ols.* gaussians, rings"),
        ("risk-estimates --model ols --metric auc", "metric = roc_auc .* r2, mse"),
        ("risk-estimates --population wine --metric auc", "two classes .* f1_macro"),
        ("risk-estimates --population wine --correlation 0.5", "correlation = 0.5 .* no effect with a table"),
        ("risk-estimates --model ols --balance 0.3", "balance = 0.3 .* no effect"),
        ("risk-estimates --correlation 1", "below 1"),
        ("risk-estimates --population wine --n 90", "n = 90 .* half of its 178 rows, or 89"),
        ("error-bars --population wine --n 18", "a tenth of its 178 rows, or 17"),
        ("risk-estimates --population ring", "Did you mean rings"),
        ("risk-estimates --population rings --d 1", "at least 2"),
        ("risk-estimates --model knn:k=3", "parameter 'k'.* n_neighbors"),
        ("risk-estimates --model knn:n_neighbors", "as in knn:n_neighbors=1"),
        ("risk-estimates --model knn:n_neighbors=35", "only 32 rows"),
        ("risk-estimates --model logistic:C=-1", "C=-1 is not allowed"),
        ("risk-estimates --model lda:shrinkage=0.5:solver=svd", "shrinkage not supported"),
        ("risk-estimates --model polynomial:degree=1 --population linear --d 31", "31 slopes needs 43 training rows"),
        ("risk-estimates --model polynomial:degree=20 --n 20", "only 16 rows"),
        ("risk-estimates --grid C=1,10", "risk-estimates has no --grid"),
        ("risk-estimates --folds loo --metric auc", "folds = loo .* every class"),
        ("risk-estimates --target y", "needs --data"),
        ("risk-estimates --data missing.csv", "needs --target"),
        ("risk-estimates --data missing.csv --target y", "cannot be read"),
        ("error-bars --folds loo", "folds = loo .* from 3 to 20"),
        ("nested-cv --model ols", "no default grid"),
        ("nested-cv --model tree --grid depth=1,2", "Did you mean max_depth"),
        ("nested-cv --model tree:max_leaf_nodes=3", "both fixed .* and tuned"),
        ("nested-cv --grid n_neighbors=1,99", "only 64 rows"),
        ("group-splits --model ols", "predicts classes, which these can: centroid"),
        ("selection-remedies --learner ridge", "unknown flag '--learner'. Did you mean --model"),
    ],
)
def test_a_pair_that_cannot_work_says_what_would(cli, line, message):
    assert re.search(message, cli(line, status=2))
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("study", "given", "counts"),
    [
        ("risk-estimates", {"n": [40, 400]}, [1_000_000, 23_000]),
        ("risk-estimates", {"model": "forest"}, [200]),
        ("risk-estimates", {"n": 6, "d": 1}, [1_000_000]),
        ("repeated-cv", {"repeats": [20, 100]}, [50_000, 1300]),
        ("error-bars", {"model": "svc", "n": 1000}, [20]),
    ],
)
def test_a_changed_setting_gets_about_a_second(study, given, counts):
    request = plan(STUDIES[study], given, Effort())
    assert list(map(request.first_round, request.settings)) == counts


def test_a_shortened_run_says_how_to_get_more_digits(cli):
    assert "For more digits, ask for more replicates" in " ".join(cli("time-splits --n 2000").split())
    assert "more digits" not in cli("time-splits --n 2000 --replicates 50")


def test_a_users_own_study_keeps_its_count():
    class Mine(STUDIES["risk-estimates"]):
        name = "mine"

    assert plan(Mine, {"n": 400}, Effort()).effort.replicates == 1_000_000
