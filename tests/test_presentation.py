import numpy as np
import pytest

from foldlab.histograms import edges, histogram
from foldlab.measures import Estimate, exact
from foldlab_analysis import figures
from foldlab_analysis.drawing.rendering import Order, render
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.study_plots import plots_of
from foldlab_analysis.output.tables import Table
from helpers import run


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(0.073388, 0.000054, 9), "0.07339 ± 0.00005"),
        (Estimate(0.219554, 0.000147, 9), "0.21955 ± 0.00015"),
        (Estimate(-0.00001, 0.003, 9), "0.000 ± 0.003"),
        (Estimate(12345.6, 230.0, 9), "12300 ± 200"),
        (Estimate(-1.234e-22, 3e-24, 9), "-1.23e-22 ± 0.03e-22"),
        (Estimate(0.0, 0.0, 9), "0"),
        (Estimate(1 / 60, 6e-17 / 60, 2), "0.0166667"),
        (exact(0.2094453), "0.209445"),
        (exact(1234567), "1234567"),
        (exact(1.283485e-10), "1.28e-10"),
        (exact(3e-20), "about 0"),
    ],
)
def test_numbers_keep_only_the_digits_that_their_error_supports(estimate, text):
    assert rounded(estimate) == text


def test_text_stays_text_in_markdown():
    assert r"| \<b>a\|b\* max_k |" in Table("", ["x"], [["<b>a|b* max_k"]]).markdown()


def test_histograms_equal_numpys():
    values = np.random.default_rng(0).normal(size=1000)
    counted = histogram(values, 0.3)
    assert counted["counts"] == np.histogram(values, edges(counted))[0].tolist()
    assert sum(counted["counts"]) == 1000


def test_a_sweep_draws_the_summary_with_bands_exact_curves_and_panels():
    result = run("risk-estimates", n=[40, 20, 80], folds=[2, 5], replicates=300)
    figure = figures(result)["by-n"]
    assert [axes.get_title() for axes in figure.axes] == ["folds = 2", "folds = 5"] * 2
    rows = result.to_frame().query("folds == 5 and method == 'kfold'").sort_values("n").set_index("measure")
    axes = figure.axes[1]
    (line,) = (line for line in axes.lines if line.get_label() == "K-fold")
    assert line.get_xydata().tolist() == rows.loc["bias", ["n", "value"]].to_numpy().tolist()
    assert rows.loc["exact_bias", "value"].tolist() in [list(line.get_ydata()) for line in axes.lines]
    top = axes.collections[2].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((rows.loc["bias", "value"] + 2 * rows.loc["bias", "mcse"]).max())


def test_the_fold_diagram_shows_the_first_replicates_splits():
    result = run("nested-cv", n=30, max_k=3, replicates=5)
    first_inner_round = figures(result)["folds"].axes[1].collections[1]
    spans = [path.vertices[:, 0] for path in first_inner_round.get_paths()]
    drawn = [row for span in spans for row in range(int(span.min()), int(span.max()))]
    assert drawn == np.flatnonzero(result.replicate(0)["inner"][0] == 0).tolist()


BY_DEGREE = {"u-shape", "bias-variance", "fitted-polynomials"}


@pytest.mark.parametrize(
    ("study", "setting", "names"),
    [
        ("risk-estimates", {"shift": 100}, {"errors", "naive-error-bar"}),
        ("nested-cv", {"shift": 100, "folds": 20, "inner_folds": 30}, {"flat-against-nested", "folds"}),
        ("learning-curves", {"n": 2, "degree": 1, "noise_var": 0, "frequency": 0}, BY_DEGREE),
        ("learning-curves", {"n": [30, 60], "degree": 25}, {"learning-curves", *BY_DEGREE}),
        ("error-bars", {"model": "ols"}, {"coverage-against-width", "intervals", "three-steps"}),
        ("error-bars", {"shift": 100}, {"coverage-against-width", "intervals", "three-steps"}),
        (
            "error-bars",
            {"model": ["centroid", "ols"]},
            {"by-model", "coverage-against-width", "intervals", "three-steps"},
        ),
        ("cv-target", {"model": "centroid", "shift": 0}, {"estimate-against-truth"}),
        ("test-reuse", {"models": 1, "m": 1, "accuracy": 1}, {"winner"}),
        ("group-splits", {"groups": 60, "folds": 60, "group_effect": 1}, {"random-against-group", "folds"}),
        ("grid-refinement", {"n": 20, "rounds": 1}, {"rounds-svc", "rounds-elastic-net"}),
        ("selection-remedies", {"n": [10, 20], "model": "ridge"}, {"by-n", "which-to-use"}),
        ("time-splits", {"n": 5000, "folds": 12}, {"estimates", "folds"}),
        ("empty-fold", {"n": range(50, 60), "folds": [2, 3, 4], "positives": [0, 9]}, {"by-n-1", "by-n-2"}),
    ],
)
def test_figures_are_drawn_at_edge_settings(study, setting, names):
    plots = plots_of(run(study, replicates=2, **setting))
    assert {plot.name for plot in plots} == names
    assert all(render(Order(plot, ["png"])).files["png"].startswith(b"\x89PNG") for plot in plots)


@pytest.mark.parametrize("suffix", ["svg", "pdf", "png"])
def test_a_figure_is_the_same_file_each_time(suffix):
    (plot,) = plots_of(run("empty-fold", n=[50, 60]))
    alone, last = (render(Order(plot, formats)).files[suffix] for formats in ([suffix], ["png", "pdf", "svg", suffix]))
    assert alone == last
    assert b"Date" not in alone


def test_a_legend_has_only_what_was_labelled():
    (legend,) = figures(run("risk-estimates", replicates=20))["errors"].legends
    assert [text.get_text() for text in legend.get_texts()] == ["no error", "mean error (bias)"]
