"""risk-estimates over the number of folds."""

from dataclasses import replace

from foldlab.findings import Finding
from foldlab.studies.bases.model_study import ModelStudy
from foldlab_analysis.output.prose import joined, says
from foldlab_analysis.views.layout import Chart, View, bias_label
from foldlab_analysis.views.sentences import above
from foldlab_analysis.views.words import best_known, exact_if_known

CLOSE = 1.05  # times the lowest RMSE


def view(whole: View) -> View:
    """Only K-fold depends on K."""

    def chart(label: str, measure: str) -> Chart:
        return Chart(label, {"K-fold": ("kfold", measure)}, flat={"leave-one-out": ("loo", measure)})

    bias = replace(chart(bias_label(whole.flattering), "bias"), level=lambda _: ("no bias", 0.0))
    hint = "Which K? Fewer folds train on fewer rows, which can add bias; more folds cost more fits."
    return replace(whole, charts=[bias, chart("Spread", "spread"), chart("RMSE", "rmse")], hint=hint)


def lesson(findings: list[Finding]) -> str:
    by_folds = {one.setting.fold_count(): one for one in findings if isinstance(one.setting, ModelStudy)}
    rmse = {folds: by_folds[folds].summary["kfold"]["rmse"] for folds in sorted(by_folds)}
    lowest = min(rmse, key=rmse.__getitem__)
    enough = next(folds for folds, found in rmse.items() if found.value <= CLOSE * rmse[lowest].value)
    if above(max(rmse.values()), rmse[lowest]):
        text = f"The RMSE is lowest at K = {lowest}, with <kfold rmse>"
        text += "." if enough == lowest else f", and K = {enough} is already within 5% of that."
    else:
        text = "No K has a clearly lower RMSE than the others."
    sentences = [says(by_folds[lowest], text)]
    if better := [folds for folds in rmse if _beats_leave_one_out(by_folds[folds])]:
        folds = min(better, key=lambda one: abs(best_known(by_folds[one], "kfold", "bias").value))
        bias = exact_if_known("loo", "bias", by_folds[folds])
        sentences.append(
            says(
                by_folds[folds],
                f"K = {folds} has less bias than leave-one-out, <kfold {bias}> against <loo {bias}>, though it trains",
                "on fewer rows. Its stratified folds keep the classes in proportion, while leaving out one row always",
                "leaves that row's own class short.",
            )
        )
    return joined(*sentences)


def _beats_leave_one_out(finding: Finding) -> bool:
    setting = finding.setting
    assert isinstance(setting, ModelStudy)
    if "loo" not in finding.summary or not setting.scoring().classifies or setting.fold_count() == setting.n:
        return False
    kfold, loo = best_known(finding, "kfold", "bias"), best_known(finding, "loo", "bias")
    is_pessimistic = (loo.value > 0) == (setting.scoring().perfect is None)
    error = 0 if not loo.replicates else finding.summary["kfold-loo"]["mean"].mcse
    return is_pessimistic and abs(loo.value) - abs(kfold.value) > 3 * error + 1e-12
