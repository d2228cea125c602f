"""Numbers for people: no more digits than the Monte Carlo error supports."""

from foldlab.measures import Estimate

EXACT_DIGITS, EXACT_DECIMALS = 6, 12  # the accuracy that the closed forms promise
MAX_DECIMALS = 8  # past this, scientific notation is easier to read


def rounded(estimate: Estimate) -> str:
    """The value and, unless it is exact, its Monte Carlo error."""
    value, error = rounded_parts(estimate)
    return f"{value} ± {error}" if estimate.replicates else value


def rounded_parts(estimate: Estimate) -> tuple[str, str]:
    """An exact value to six digits; a simulated one to its error's first digit, or the second after a leading 1."""
    value, mcse, replicates = estimate
    if not replicates or mcse <= 1e-12 * abs(value):  # so small an error is rounding
        return _exact(value), "0"
    mantissa, _, exponent = f"{mcse:.1e}".partition("e")
    decimals = -int(exponent) + mantissa.startswith("1")
    if decimals <= MAX_DECIMALS:
        return _fixed(value, decimals), _fixed(mcse, decimals)
    power = int(f"{max(abs(value), mcse):.1e}".partition("e")[2])
    scaled_value, scaled_error = (_fixed(one / 10.0**power, decimals + power) for one in (value, mcse))
    return f"{scaled_value}e{power}", f"{scaled_error}e{power}"


def short(estimate: Estimate | None) -> str:
    """For a score that is exact on given folds, whose later digits other folds would change."""
    if estimate is None:
        return ""
    return rounded(estimate) if estimate.replicates else f"{estimate.value:z.4g}"


def _exact(value: float) -> str:
    if value.is_integer() and abs(value) < 1e12:
        return f"{value:.0f}"
    trusted = round(value, EXACT_DECIMALS)
    return f"{trusted:.{EXACT_DIGITS}g}" if trusted else "about 0"


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals):z.{max(decimals, 0)}f}"
