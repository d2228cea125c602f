"""Numbers for people: no more digits than the Monte Carlo error supports."""

from foldlab.measures import Estimate

EXACT_DIGITS, EXACT_DECIMALS = 6, 12  # the accuracy that the closed forms promise
MAX_DECIMALS = 8  # past this, scientific notation is easier to read


def rounded(estimate: Estimate) -> str:
    """An exact value to six digits; a simulated one to its error's first digit, or the second after a leading 1."""
    value, mcse, replicates = estimate
    if not replicates:
        return _exact(value)
    if mcse == 0:
        return f"{value:.{EXACT_DIGITS}g} ± 0"
    mantissa, _, exponent = f"{mcse:.1e}".partition("e")
    decimals = -int(exponent) + mantissa.startswith("1")
    if decimals <= MAX_DECIMALS:
        return f"{_fixed(value, decimals)} ± {_fixed(mcse, decimals)}"
    power = int(f"{max(abs(value), mcse):.1e}".partition("e")[2])
    value, mcse = value / 10.0**power, mcse / 10.0**power
    return f"({_fixed(value, decimals + power)} ± {_fixed(mcse, decimals + power)})e{power}"


def _exact(value: float) -> str:
    if value.is_integer() and abs(value) < 1e12:
        return f"{value:.0f}"
    trusted = round(value, EXACT_DECIMALS)
    return f"{trusted:.{EXACT_DIGITS}g}" if trusted else "about 0"


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals):z.{max(decimals, 0)}f}"
