"""Diagrams of splits: a strip for each round, with a cell for each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from foldlab.arrays import Ints
from foldlab.validation.splits import UNUSED
from foldlab_analysis.drawing.plots import BLUE, GREY, PALE

TRAINED, SCORED, ASIDE = "trains the model", "is scored", "is set aside"
LOOKS: dict[str, dict[str, Any]] = {
    TRAINED: {"facecolor": PALE, "linewidth": 0},
    SCORED: {"facecolor": BLUE, "linewidth": 0},
    ASIDE: {"facecolor": "white", "edgecolor": GREY, "hatch": "////", "linewidth": 0},
}
MAX_ROUNDS = 10


def rounds_of(labels: Ints, name: str) -> dict[str, np.ndarray]:
    """Each row's role in the first rounds: of one split's folds, or of several splits with one fold each."""
    count = len(labels) if labels.ndim == 2 else int(labels.max()) + 1
    total = f" of {count}" if count > MAX_ROUNDS else ""
    rounds = {}
    for k in range(min(count, MAX_ROUNDS)):
        folds, fold = (labels[k], 0) if labels.ndim == 2 else (labels, k)
        rounds[f"{name} {k + 1}{total}"] = np.select([folds == fold, folds == UNUSED], [SCORED, ASIDE], TRAINED)
    return rounds


def draw_rounds(axes: Axes, rounds: Mapping[str, np.ndarray], title: str, across: str = "Row", step: int = 1) -> None:
    """`step` is the number of rows that each cell stands for."""
    for place, roles in enumerate(rounds.values()):
        starts = np.flatnonzero(np.r_[True, roles[1:] != roles[:-1]])
        runs = np.c_[starts * step + 0.5, np.diff(starts, append=roles.size) * step]
        for role, look in LOOKS.items():
            if (spans := runs[roles[starts] == role]).size:
                axes.broken_barh(spans.tolist(), (place - 0.38, 0.76), **look)
    axes.set_yticks(range(len(rounds)), rounds.keys())
    axes.set(title=title, xlabel=across, xlim=(0.5, roles.size * step + 0.5), ylim=(len(rounds) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.spines["left"].set_visible(False)
    axes.tick_params(left=False)


def role_legend(figure: Figure, *roles: str) -> None:
    handles = [Patch(label=f"row {role}", **LOOKS[role]) for role in roles]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(roles))
