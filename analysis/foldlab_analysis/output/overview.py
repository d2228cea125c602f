"""Tables that draw on several studies."""

from collections.abc import Mapping

from foldlab import Result
from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab.parameters import describe, show
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.tables import Table


def closing_comparison(results: Mapping[str, Result]) -> Table:
    risk, nested = (_default(results[name]) for name in ("risk-estimates", "nested-cv"))
    methods = {"train": "Training error", "holdout": "Hold-out", "kfold": "K-fold"}
    accuracy = nested.summary["nested"]
    as_error = {"bias": accuracy["bias"]._replace(value=-accuracy["bias"].value), "spread": accuracy["spread"]}
    columns = [*(risk.summary[method] for method in methods), as_error | {"fits": accuracy["fits_per_candidate"]}]
    labels = {"bias": "Bias", "spread": "Spread", "fits": "Fits a candidate"}
    return Table(
        "Bias, spread and cost side by side",
        ["", *methods.values(), "Nested (other setting)"],
        [[label, *(rounded(column[measure]) for column in columns)] for measure, label in labels.items()],
        "Bias and spread are those of an error rate against the true one; ± is one Monte Carlo standard error. "
        f"The first three columns are nearest centroid in risk-estimates ({describe(dict(risk.setting))}). "
        f"The last is nearest neighbours in nested-cv ({describe(dict(nested.setting))}), "
        "so its spread cannot be compared with theirs.",
    )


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


def _default(result: Result) -> Finding:
    return result.findings[result.requests[0].settings[0]]
