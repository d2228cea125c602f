"""The parts of a study's answer. A comparison is stated only where this setting's numbers show it."""

import math
from collections.abc import Iterable

lazy from scipy.special import ndtr, stdtrit

from foldlab.findings import Finding
from foldlab.measures import Estimate, exact
from foldlab_analysis.views.words import baseline_of, exact_if_known, words_for

ZERO = exact(0)


def above(first: Estimate, second: Estimate) -> bool:
    """By more than three Monte Carlo errors, and more than rounding."""
    counts = [one.replicates for one in (first, second) if one.replicates > 1]
    # An error from few replicates is itself unsure, so it takes Student's quantile to be as certain.
    errors = float(stdtrit(min(counts) - 1, ndtr(3))) if counts else 3
    return first.value - second.value > errors * math.hypot(first.mcse, second.mcse) + 1e-12


def size(estimate: Estimate) -> Estimate:
    return estimate._replace(value=abs(estimate.value))


def claim(holds: bool, lesson: str, numbers: str) -> str:
    """The numbers, after their lesson if they bear it out."""
    return f"{lesson}: {numbers}." if holds else f"{capital(numbers)}."


def flatters(bias: Estimate, flattering: str) -> bool:
    return above(bias, ZERO) if flattering == "positive" else above(ZERO, bias)


def leaning(finding: Finding, method: str, flattering: str) -> str:
    """A bias in words, which mean the same for an error and an accuracy."""
    measure = exact_if_known(method, "bias", finding)
    bias = finding.summary[method][measure]
    if not above(size(bias), ZERO):
        return "shows no clear bias" if bias.replicates else "is unbiased"
    return f"{'flatters' if flatters(bias, flattering) else 'is too pessimistic'} by <{method} {measure} size>"


def against_baseline(finding: Finding) -> str:
    """A sentence for unequal classes."""
    baseline, truth = baseline_of(finding), finding.get("truth", "mean")
    if not (baseline and truth):
        return ""
    words = words_for([finding.setting])
    is_worse = above(baseline, truth) if words.flattering == "positive" else above(truth, baseline)
    numbers = f"the true {words.score} averages <truth mean>; always guessing the largest class gives <baseline mean>"
    return claim(is_worse, "The model is worse than a guess", numbers)


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
