import html
import re
from pathlib import Path

import pytest
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

from foldlab_analysis import figures
from foldlab_analysis.output.saved import load_run
from foldlab_analysis.output.story import tell
from foldlab_analysis.output.study_plots import plots_of
from helpers import ROOT, audit, read, run


@pytest.fixture(scope="module")
def reference():
    return load_run(ROOT / "results").results.values()


@pytest.mark.parametrize(
    ("study", "true_at", "false_at", "words"),
    [
        ("nested-cv", {}, {"max_k": 1}, "flatters"),
        ("risk-estimates", {}, {"n": 10, "balance": 0.2}, "too short"),
        ("risk-estimates", {"balance": 0.1}, {"balance": 0.4}, "worse than a guess"),
        ("group-splits", {}, {"group_effect": 0}, "recognises"),
        ("time-splits", {}, {"drift": 0}, "future"),
        ("test-reuse", {}, {"models": 1}, "lucky"),
        ("paired-comparison", {"agreement": 0.9}, {"agreement": 0.74}, "helps"),
        ("empty-fold", {}, {"positives": 2}, "helps"),
    ],
)
def test_a_sentence_that_a_setting_makes_false_is_not_printed(study, true_at, false_at, words):
    true, false = (tell(run(study, replicates=2000, **one)).answer for one in (true_at, false_at))
    assert words in true
    assert words not in false


def test_all_four_outputs_tell_one_story_in_one_order(cli):
    printed, result = cli("nested-cv --max-k 9 --replicates 500 --out run"), run("nested-cv", max_k=9, replicates=500)
    cli("export run --out kit")
    story = tell(result)
    in_order = ".*".join(map(re.escape, [story.title, story.question, story.simulated, story.answer, "Spread"]))
    pages = [html.unescape(re.sub("<[^>]*>", "", page)) for page in (read("kit/index.html"), result._repr_html_())]
    for text in (printed, repr(result), read("run/nested-cv/README.md"), *pages):
        assert re.search(in_order, " ".join(text.split()))


def test_sentences_have_three_digits_at_most(reference):
    for result in reference:
        for text in (tell(result).answer, *(plot.caption for plot in plots_of(result))):
            decimals = re.findall(r"(?<![\d.])\d+\.\d+(?![\d/])", text)
            assert [one for one in decimals if len(one.replace(".", "").lstrip("0")) > 3] == []


def test_no_constant_carries_an_error():
    for page in (ROOT / "results").rglob("*.md"):
        assert re.findall(r"± 0(?![.\d])|100\.0+ ±|0\.0{7,} ±", read(page)) == [], page
    assert re.search(r" 0 \(none of 20\)", repr(run("nested-cv", max_k=1, replicates=20)))


def test_a_sweep_keeps_the_studys_own_figures():
    assert list(figures(run("nested-cv", max_k=[3, 9], replicates=20))) == ["by-max-k", "flat-against-nested", "folds"]


def test_a_figure_that_you_save_has_no_type_3_font():
    figures(run("empty-fold", n=[50, 60]))["by-n"].savefig("mine.pdf")
    assert b"/Type3" not in Path("mine.pdf").read_bytes()
    assert b"/FontFile2" in Path("mine.pdf").read_bytes()


def test_a_story_names_no_method_that_the_metric_leaves_out():
    with pytest.warns(UserWarning, match="left out"):
        simulated = tell(run("risk-estimates", metric="roc_auc", resamples=5, replicates=2)).simulated
    assert simulated.endswith("a hold-out set and 5-fold cross-validation.")


def test_an_audit_of_one_candidate_claims_no_tuning():
    story = tell(audit(GaussianNB(), {"var_smoothing": [1e-9]}, *load_wine(return_X_y=True)))
    assert "tuned" not in story.simulated
    assert "nothing is tuned" in story.answer


def test_two_replicates_do_not_prove_a_false_lesson():
    answers = [tell(run("nested-cv", max_k=1, replicates=2, seed=seed, jobs=1)).answer for seed in range(30)]
    assert [answer for answer in answers if "flatters" in answer] == []


def test_a_validation_curve_of_unequal_classes_gives_the_baseline():
    result = run("validation-curve", model="knn", population="gaussians", balance=0.1, n=60, replicates=2)
    assert tell(result).answer.endswith("largest class gives 0.1.")
