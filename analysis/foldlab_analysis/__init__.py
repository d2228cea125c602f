"""Tables, figures and the claims ledger, made from foldlab's results."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from foldlab import Result

__all__ = ["figures"]


def figures(result: "Result") -> "dict[str, Figure]":
    """Draw a result of `foldlab.run`: matplotlib figures by name, the same as the command line saves."""
    from foldlab_analysis.output.sections import plots_of

    return {plot.name: plot.figure() for plot in plots_of(result)}
