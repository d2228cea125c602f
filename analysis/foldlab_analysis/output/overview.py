"""Tables that draw on several studies."""

from collections.abc import Mapping

from foldlab import Result
from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab.parameters import describe, show
from foldlab.studies.nested_cv import AS_IN_THE_NOTE, NestedCV
from foldlab_analysis.output.prose import cell
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.tables import Table


def closing_comparison(results: Mapping[str, Result]) -> Table:
    """The note's closing table, whose nested column it leaves empty."""
    risk = _default(results["risk-estimates"])
    nested = results["nested-cv"].findings.get(NestedCV.parse(AS_IN_THE_NOTE))
    methods = {"train": "Training error", "holdout": "Hold-out", "kfold": "K-fold"}
    columns = {label: _column(risk, method, "fits") for method, label in methods.items()}
    note = (
        "Bias and spread are those of an error rate against the true one; ± is one Monte Carlo standard error. "
        f"The first three columns are nearest centroid in risk-estimates ({_setting(risk)}). "
    )
    if nested:
        columns["Nested"] = _column(nested, "nested", "fits_per_candidate")
        note += (
            "Nested cross-validation needs something to tune, so the last column tunes a ridge classifier's penalty "
            f"at the same setting, in nested-cv ({_setting(nested)})."
        )
    else:  # a saved run of format 1 has only nested-cv's own setting, in accuracies
        other = _default(results["nested-cv"])
        bias, (_, *rest) = other.summary["nested"]["bias"], _column(other, "nested", "fits_per_candidate")
        columns["Nested (other setting)"] = [rounded(bias._replace(value=-bias.value)), *rest]
        note += f"The last is nested-cv ({_setting(other)}), so its spread cannot be compared with theirs."
    cells = list(zip(["Bias", "Spread", "Fits a candidate"], *columns.values(), strict=True))
    return Table("Bias, spread and cost side by side", ["", *columns], cells, note)


def replay_table(replayed: Mapping[str, Estimate], results: Mapping[str, Result], seed: int) -> Table:
    """Everything that the note's script prints, in its order."""
    wald = _default(results["test-error-bar"]).summary["wald"]
    numbers = {
        "test_se": wald["se"],
        "test_half_width": wald["half_width"],
        "p_fold_empty": _default(results["empty-fold"]).summary["random"]["p_fold_empty"],
    }
    curves = results["learning-curves"]
    for setting in sorted(curves.requests[0].settings, key=lambda one: dict(one)["degree"]):
        where = f"degree {show(dict(setting)['degree'])}, n {show(dict(setting)['n'])}"
        numbers |= {f"{name}, {where}": curves.findings[setting].summary["exact"][name] for name in ("train", "new")}
    return Table(
        f"The note's script replayed, seed {seed}",
        ["Number", "To three decimals", "Monte Carlo error"],
        [
            [name, f"{value:.3f}", f"{mcse:.4f}" if replicates else "exact"]
            for name, (value, mcse, replicates) in (numbers | dict(replayed)).items()
        ],
        'These are the random numbers of the script in "Validation and overfitting", scored by foldlab\'s kernels.',
    )


def _column(finding: Finding, method: str, cost: str) -> list[str]:
    return [cell(finding, method, measure) for measure in ("bias", "spread", cost)]


def _setting(finding: Finding) -> str:
    return describe(finding.setting.shown_parameters())


def _default(result: Result) -> Finding:
    return result.findings[result.requests[0].settings[0]]
