"""Numbers for people: no more digits than the Monte Carlo error supports."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from foldlab.findings import Finding
from foldlab.measures import Estimate

BRIEF_DIGITS = 3  # in sentences and figures
EXACT_DIGITS, EXACT_DECIMALS = 6, 12  # the accuracy that the closed forms promise
MAX_DECIMALS = 8  # past this, scientific notation is easier to read
SPREADS = ("sd", "spread", "rmse")
SHARES = ("coverage", "miss_", "power", "false_alarm", "share", "linear_share", "disagreement")  # how names begin

_most_digits: ContextVar[int] = ContextVar("most_digits", default=17)


class Rounded(NamedTuple):
    value: str
    error: str
    both: str


@contextmanager
def at_most(digits: int | None) -> Iterator[None]:
    """Within this, no number has more significant digits."""
    token = _most_digits.set(digits or _most_digits.get())
    try:
        yield
    finally:
        _most_digits.reset(token)


def rounded(estimate: Estimate) -> str:
    """For a table: the value and, unless it is exact, its Monte Carlo error."""
    return rounded_parts(estimate).both


def brief(estimate: Estimate) -> str:
    """For a sentence or a figure: the value alone."""
    with at_most(min(BRIEF_DIGITS, _most_digits.get())):
        return rounded_parts(estimate).value


def rounded_parts(estimate: Estimate) -> Rounded:
    """An exact value to six digits; a simulated one to its error's first digit, or the second after a leading 1."""
    value, mcse, replicates = estimate
    if not replicates or mcse <= 1e-12 * abs(value):  # so small an error is rounding
        return Rounded(_exact(value), "0", _exact(value))
    leads_with_one = f"{mcse:.1e}".startswith("1") and _most_digits.get() > 1
    error_decimals = leads_with_one - _exponent(mcse, 2)
    decimals = min(error_decimals, _most_digits.get() - 1 - _exponent(value or mcse, _most_digits.get()))
    power = _exponent(max(abs(value), mcse), 2) if decimals > MAX_DECIMALS else 0
    shown, error = _fixed(value, decimals, power), _fixed(mcse, error_decimals, power)
    if decimals < error_decimals and not round(mcse, decimals):  # the rounding is coarser than the error
        return Rounded(shown, error, shown)
    return Rounded(shown, error, f"{shown} ± {_fixed(mcse, decimals, power)}")


def in_full(finding: Finding, method: str, measure: str) -> Rounded:
    """The same for a row of a summary. What never varied gets no ±, which would suggest values on both sides."""
    value, mcse, replicates = estimate = finding.summary[method][measure]
    if not replicates or not value.is_integer():
        return rounded_parts(estimate)
    whole, scatter = f"{value:z.0f}", finding.get(method, "sd")
    if measure.startswith(SHARES) and value in (0, 1):
        count = f"all {replicates:,}" if value else f"none of {replicates:,}"
        return Rounded(whole, rounded_parts(estimate).error, f"{whole} ({count})")
    is_constant_count = measure.endswith("features") and mcse * replicates < 1.001
    if is_constant_count or (measure in SPREADS and value == 0) or (scatter and scatter.value == 0 == value):
        return Rounded(whole, "0", whole)
    return rounded_parts(estimate)


def short(estimate: Estimate | None) -> str:
    """For a score that is exact on given folds, whose later digits other folds would change."""
    if estimate is None:
        return ""
    return rounded(estimate) if estimate.replicates else significant(estimate.value, 4)


def significant(value: float, digits: int = BRIEF_DIGITS) -> str:
    text = f"{value:z.{min(digits, _most_digits.get())}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e6 else text


def _exact(value: float) -> str:
    if value.is_integer() and abs(value) < 1e12:  # a count, which is never rounded
        return f"{value:z.0f}"
    trusted = round(value, EXACT_DECIMALS)
    return significant(trusted, EXACT_DIGITS) if trusted else "about 0"


def _exponent(value: float, digits: int) -> int:
    """The power of ten of its first digit, once it is rounded to so many."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def _fixed(value: float, decimals: int, power: int) -> str:
    decimals += power
    text = f"{round(value / 10.0**power, decimals):z.{max(decimals, 0)}f}"
    return f"{text}e{power}" if power else text
