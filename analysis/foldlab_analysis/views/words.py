"""The words that change with a study's metric and population."""

from collections.abc import Sequence
from typing import NamedTuple

from foldlab import Study
from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab.models.populations.tables import BUNDLED
from foldlab.studies.bases.model_study import ModelStudy
from foldlab_analysis.output.rounding import brief

BASELINE = {"baseline": "always the largest class"}
MODEL_TESTS = {"paired-t": "paired t", "corrected-t": "corrected t", "5x2": "5×2"}


class Words(NamedTuple):
    score: str  # the metric's name
    risk: str  # what follows "true": the word risk where lower is better, and otherwise the metric's name
    flattering: str  # the sign of a bias that flatters, or nothing if the metrics differ in that
    only_centroid: bool


def words_for(settings: Sequence[Study]) -> Words:
    """Words that are true of all these settings."""
    studies = [setting for setting in settings if isinstance(setting, ModelStudy)]
    nouns = {setting.scoring().noun for setting in studies}
    signs = {"negative" if setting.scoring().perfect is None else "positive" for setting in studies}
    score = nouns.pop() if len(nouns) == 1 else "score"
    only_centroid = all(
        (setting.model, setting.population, setting.metric) == ("centroid", "gaussians", "error") for setting in studies
    )
    flattering = signs.pop() if len(signs) == 1 else ""
    return Words(score, "risk" if flattering == "negative" else score, flattering, only_centroid)


def exact_if_known(method: str, measure: str, *findings: Finding) -> str:
    """The name of the measure's closed form if all these findings have one, and otherwise its own."""
    closed_form = f"exact_{measure}"
    return closed_form if all(finding.get(method, closed_form) for finding in findings) else measure


def best_known(finding: Finding, method: str, measure: str) -> Estimate:
    return finding.summary[method][exact_if_known(method, measure, finding)]


def extent(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def baseline_of(finding: Finding) -> Estimate | None:
    """The score of always guessing the largest class. A user's own study may mean anything by that name."""
    return finding.get("baseline", "mean") if isinstance(finding.setting, ModelStudy) else None


def about_the_truth(findings: Sequence[Finding]) -> list[str]:
    """Sentences on a truth that is measured, and on the baseline of unequal classes."""
    sentences = []
    points = [found for finding in findings if (found := finding.get("truth", "points"))]
    if points:
        count = extent(f"{min(points).value:,.0f}", f"{max(points).value:,.0f}")
        opening = "The truth is" if len(points) == len(findings) else "Where it is not exact, the truth is"
        noise = "" if findings[0].setting.has_candidates else ", whose noise is taken out of spreads and RMSEs"
        sentences.append(f"{opening} measured on {count} other rows{noise}.")
    baselines = [found for finding in findings if (found := baseline_of(finding))]
    if baselines:
        score = extent(brief(min(baselines)), brief(max(baselines)))
        opening = "Always" if len(baselines) == len(findings) else "Where the classes are unequal, always"
        sentences.append(f"{opening} guessing the largest class scores {score}: that is the baseline.")
    return sentences


def credits(settings: Sequence[Study]) -> list[str]:
    used = {setting.population for setting in settings if isinstance(setting, ModelStudy)}
    return [f"Data: {table.credit}." for name, table in BUNDLED.items() if name in used]
