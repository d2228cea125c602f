"""Each study's finding in one sentence. A comparison is stated only where this setting's numbers show it."""

import math
from collections.abc import Callable

from foldlab.auditing.result import lead
from foldlab.findings import Finding
from foldlab.measures import Estimate, exact
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.breast_cancer import METHODS as BREAST_METHODS
from foldlab_analysis.views.words import MODEL_TESTS, words_for

ZERO = exact(0)


def sentence(finding: Finding) -> str:
    return SENTENCES[finding.setting.name](finding) + _against_baseline(finding)


def _against_baseline(found: Finding) -> str:
    baseline, truth = found.get("baseline", "mean"), found.get("truth", "mean")
    if not (baseline and truth):
        return ""
    score = words_for([found.setting]).score
    return f" The true {score} averages {rounded(truth)}; always guessing the largest class gives {rounded(baseline)}."


def _above(first: Estimate, second: Estimate) -> bool:
    """By more than three Monte Carlo errors, and more than rounding."""
    return first.value - second.value > 3 * math.hypot(first.mcse, second.mcse) + 1e-12


def _lead(holds: bool, claim: str, numbers: str) -> str:
    return f"{claim}: {numbers}." if holds else f"{numbers[0].upper()}{numbers[1:]}."


def _test_error_bar(found: Finding) -> str:
    wald = found.summary["wald"]
    return f"The Wald interval reaches {rounded(wald['half_width'])} each way and covers {rounded(wald['coverage'])}."


def _empty_fold(found: Finding) -> str:
    random, stratified = (found.summary[method]["p_any_empty"] for method in ("random", "stratified"))
    numbers = f"some fold has no positive with chance {rounded(random)} at random and {rounded(stratified)} stratified"
    return _lead(_above(random, stratified), "Stratifying helps", numbers)


def _learning_curves(found: Finding) -> str:
    own = found.summary["exact"]
    numbers = (
        f"the expected error is {rounded(own['train'])} on the training points and {rounded(own['new'])} on new ones"
    )
    return _lead(_above(own["new"], own["train"]), "The training error flatters the fit", numbers)


def _risk_estimates(found: Finding) -> str:
    naive, spread = found.summary["kfold"]["naive_se"], found.summary["kfold"]["spread"]
    numbers = f"K-fold's naive error bar averages {rounded(naive)}, against a real spread of {rounded(spread)}"
    finding = _lead(_above(spread, naive), "The usual error bar is too short", numbers)
    return f"{finding} {bootstrap_sentence(found)}" if "632" in found.summary else finding


def bootstrap_sentence(found: Finding) -> str:
    plain, oob, mixed, plus = (found.summary[method]["bias"] for method in ("bootstrap", "oob", "632", "632-plus"))
    numbers = (
        f"the bias is {rounded(plain)} for the plain bootstrap, {rounded(oob)} out of bag, "
        f"{rounded(mixed)} for .632 and {rounded(plus)} for .632+"
    )
    flatters = (mixed.value > 0) == (words_for([found.setting]).flattering == "positive")
    return _lead(flatters and _above(_size(mixed), _size(plus)), ".632 trusts the training score too much", numbers)


def _size(estimate: Estimate) -> Estimate:
    return estimate._replace(value=abs(estimate.value))


def _validation_curve(found: Finding) -> str:
    best, simplest = (found.summary[method] for method in ("best", "one-se"))
    numbers = (
        f"the true {words_for([found.setting]).score} averages {rounded(best['true_risk'])} for the best score's "
        f"choice and {rounded(simplest['true_risk'])} for the one-standard-error rule's, against "
        f"{rounded(found.summary['ideal']['true_risk'])} for the best candidate"
    )
    costs = all(_above(choice["excess_risk"], ZERO) for choice in (best, simplest))
    return _lead(costs, "Choosing on a noisy curve has a price", numbers)


def _nested_cv(found: Finding) -> str:
    flat, nested, truth = (rounded(found.summary[method]["mean"]) for method in ("flat", "nested", "truth"))
    words, bias = words_for([found.setting]), found.summary["flat"]["bias"]
    numbers = f"the best score averages {flat} and the nested one {nested}, for a true {words.score} of {truth}"
    return _lead(
        _above(bias, ZERO) if words.flattering == "positive" else _above(ZERO, bias),
        "Tuning flatters the score",
        numbers,
    )


def _error_bars(found: Finding) -> str:
    naive, level = found.summary["naive-z"]["coverage"], exact(dict(found.setting)["level"])
    numbers = f"for a promise of {rounded(level)}, the naive interval covers {rounded(naive)}"
    if bates := found.get("bates", "coverage"):
        numbers += f" and the nested one {rounded(bates)}"
    return _lead(_above(level, naive), "Naive intervals miss too often", numbers)


def _repeated_cv(found: Finding) -> str:
    own = found.summary["kfold"]
    numbers = (
        f"the spread is {rounded(own['spread'])}, and a naive bar over all scores covers {rounded(own['coverage'])}"
    )
    return _lead(_above(own["spread_removed"], ZERO), "Repeats remove some noise", numbers)


def _cv_target(found: Finding) -> str:
    own, risk = found.summary["kfold"], words_for([found.setting]).risk
    numbers = (
        f"the RMSE is {rounded(own['rmse_own'])} around the model's own {risk} and "
        f"{rounded(own['rmse_avg'])} around the average"
    )
    return _lead(_above(own["rmse_difference"], ZERO), f"The score estimates the average {risk} better", numbers)


def _paired_comparison(found: Finding) -> str:
    paired, unpaired = (found.summary[method]["power"] for method in ("paired-bootstrap", "unpaired-difference"))
    differ = dict(found.setting)["gap"] > 0
    shares = f"{rounded(paired)} with the paired bootstrap and {rounded(unpaired)} unpaired"
    return _lead(
        differ and _above(paired, unpaired),
        "Pairing helps",
        f"the {'power' if differ else 'false-alarm rate'} is {shares}",
    )


def _paired_folds(found: Finding) -> str:
    same, different = found.summary["same-folds"], found.summary["different-folds"]
    numbers = (
        f"the spread is {rounded(same['spread'])} on the same folds and "
        f"{rounded(different['spread'])} on different ones"
    )
    sharper = _lead(_above(same["spread_removed"], ZERO), "Shared folds sharpen a comparison", numbers)
    return f"{sharper} {tests_sentence(found)}" if "paired-t" in found.summary else sharper


def tests_sentence(found: Finding) -> str:
    def listed(measure: str) -> str:
        shares = [
            f"{rounded(share)} for {name}" for test, name in MODEL_TESTS.items() if (share := found.get(test, measure))
        ]
        return ", ".join(shares)

    power, allowed = f"The power is {listed('power')}.", exact(1 - dict(found.setting)["level"])
    if not (alarms := found.get("paired-t", "false_alarm")):
        return power
    numbers = f"where {rounded(allowed)} is allowed, false alarms come to {listed('false_alarm')}"
    return f"{power} {_lead(_above(alarms, allowed), 'The paired t test rejects too often', numbers)}"


def _test_reuse(found: Finding) -> str:
    chose, fresh = (found.summary[method]["bias"] for method in ("validation", "fresh-test"))
    numbers = f"the winner's bias is {rounded(chose)} on the set that chose it and {rounded(fresh)} on a fresh one"
    return _lead(_above(found.summary["validation"]["exact_bias"], ZERO), "The best of many is lucky", numbers)


def _adaptive_reuse(found: Finding) -> str:
    own = found.summary["standard"]
    numbers = f"the reused hold-out reports {rounded(own['holdout'])} for a true accuracy of {rounded(own['fresh'])}"
    return _lead(_above(own["optimism"], ZERO), "Reuse wears a hold-out set out", numbers)


def _group_splits(found: Finding) -> str:
    random, group = (found.summary[method]["mean"] for method in ("random", "group"))
    numbers = f"random folds report an error of {rounded(random)}, and folds of whole patients {rounded(group)}"
    return _lead(_above(group, random), "The model recognises the patient", numbers)


def _time_splits(found: Finding) -> str:
    random, window, truth = (found.summary[method]["mean"] for method in ("random", "expanding-gap", "truth"))
    numbers = (
        f"random folds report {rounded(random)} and forecasts as in use "
        f"{rounded(window)}, for a true risk of {rounded(truth)}"
    )
    return _lead(_above(window, random), "Learning from the future flatters a forecast", numbers)


def _breast_cancer(found: Finding) -> str:
    scores = "; ".join(f"{BREAST_METHODS[method]} {rounded(own['mean'])}" for method, own in found.summary.items())
    features = "scaled inside the folds" if dict(found.setting)["part"].startswith("scaled") else "unscaled"
    return f"On the data of Wolberg, Mangasarian, Street and Street, {features}, the accuracy is: {scores}."


def _grid_refinement(found: Finding) -> str:
    score, truth = found.summary["cv"]["change"], found.summary["cv-truth"]["change"]
    numbers = f"refining moves the cross-validated loss by {rounded(score)} and the true risk by {rounded(truth)}"
    return _lead(_above(truth, score), "The score improves more than the model", numbers)


def _selection_remedies(found: Finding) -> str:
    flat, nested = (found.summary[method]["bias"] for method in ("flat", "nested"))
    if not (bootstrap := found.get("bootstrap", "bias")):
        return f"The bias is {rounded(flat)} flat and {rounded(nested)} nested."
    numbers = f"the bias is {rounded(flat)} flat, {rounded(nested)} nested and {rounded(bootstrap)} with the bootstrap"
    helps = _above(exact(abs(flat.value)), _size(bootstrap))
    return _lead(helps, "The bootstrap correction cuts the bias without another fit", numbers)


def _feature_selection(found: Finding) -> str:
    outside, inside = (found.summary[method]["mean"] for method in ("outside", "inside"))
    numbers = f"screening before the folds reports an error of {rounded(outside)}, and inside them {rounded(inside)}"
    return _lead(_above(inside, outside), "Screening on all rows leaks", numbers)


def _audit(found: Finding) -> str:
    return " ".join(lead(found))


SENTENCES: dict[str, Callable[[Finding], str]] = {
    "test-error-bar": _test_error_bar,
    "empty-fold": _empty_fold,
    "learning-curves": _learning_curves,
    "validation-curve": _validation_curve,
    "risk-estimates": _risk_estimates,
    "nested-cv": _nested_cv,
    "error-bars": _error_bars,
    "repeated-cv": _repeated_cv,
    "cv-target": _cv_target,
    "paired-comparison": _paired_comparison,
    "paired-folds": _paired_folds,
    "test-reuse": _test_reuse,
    "adaptive-reuse": _adaptive_reuse,
    "group-splits": _group_splits,
    "time-splits": _time_splits,
    "breast-cancer": _breast_cancer,
    "grid-refinement": _grid_refinement,
    "selection-remedies": _selection_remedies,
    "feature-selection": _feature_selection,
    "audit": _audit,
}
