"""The one style of all figures, and their files."""

import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import Collection
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler

from foldlab.arrays import Floats

# Okabe and Ito's colours first. Markers and dashes differ too, so that greyscale loses nothing.
PALETTE = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777", "#222222", "#882255")
# Figures name a place in the palette, so that a teacher's style can put another colour there.
ORANGE, BLUE, GREEN, PINK, YELLOW, SKY, GREY, INK, WINE = (f"C{place}" for place in range(len(PALETTE)))
PALE = "#E2E2E2"
LINES: list[dict[str, Any]] = [
    {"color": ORANGE, "marker": "s", "linestyle": (0, (5, 2))},
    {"color": BLUE, "marker": "o", "linestyle": "-"},
    {"color": GREEN, "marker": "^", "linestyle": (0, (6, 1.5, 1, 1.5))},
    {"color": PINK, "marker": "D", "linestyle": (0, (1, 1))},
    {"color": YELLOW, "marker": "v", "linestyle": (0, (3, 1))},
    {"color": SKY, "marker": "P", "linestyle": (0, (8, 2))},
    {"color": GREY, "marker": "X", "linestyle": (0, (2, 2))},
    {"color": INK, "marker": "*", "linestyle": (0, (4, 1, 1, 1, 1, 1))},
    {"color": WINE, "marker": "<", "linestyle": (0, (10, 1))},
]
LEVEL: dict[str, Any] = {"color": GREY, "linewidth": 1.4, "linestyle": ":"}  # a value to judge the others by
BARS, BANDS = "Bars reach two Monte Carlo errors each way.", "Bands reach two Monte Carlo errors each way."
STYLE: dict[str, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "font.size": 10,
    "axes.titlesize": "medium",
    "axes.titley": 1.0,  # spares matplotlib its search for a free place
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
    "figure.titlesize": "medium",
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "savefig.dpi": 150,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide in each format as when the layout was solved
    "svg.hashsalt": "foldlab",
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
}
SLIDE_INCHES = (10, 5.625)  # a whole 16:9 slide, on which 14 points are nearly 19 at 13.33 inches
SLIDE_STYLE = {"font.size": 14, "lines.linewidth": 2.4, "lines.markersize": 7, "savefig.dpi": 192}
READ_WHILE_DRAWING = ("axes.prop_cycle", "text.parse_math")
READ_WHILE_SAVING = (*READ_WHILE_DRAWING, "pdf.fonttype", "ps.fonttype", "savefig.dpi", "text.hinting")
MARKS = (Line2D, Patch, Collection, Container)  # what a legend can show
UNLABELLED = re.compile(r"|_nolegend_|_child\d+|_container\d+")  # matplotlib's names for a mark without a label
NO_DATES: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


class StyledFigure(Figure):
    """Keeps its style wherever it is drawn or saved, and shows itself in a notebook without pyplot."""

    settings: dict[str, Any]

    def draw(self, renderer: RendererBase) -> None:
        with self._with(READ_WHILE_DRAWING):
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        with self._with(READ_WHILE_SAVING):
            super().savefig(fname, **options)

    def _with(self, names: Sequence[str]) -> AbstractContextManager[None]:
        return matplotlib.style.context({name: self.settings[name] for name in names})

    def _repr_png_(self) -> bytes:
        return saved(self, ["png"])["png"]


@dataclass(frozen=True)
class Plot:
    """A figure that has not been drawn yet."""

    name: str
    title: str
    caption: str
    size: tuple[float, float]  # inches
    draw: Callable[[Figure], None]

    def figure(self, slide: bool = False, rc_params: Mapping[str, Any] = frozendict()) -> StyledFigure:
        """`rc_params` are a teacher's, which go over ours."""
        settings = STYLE | (SLIDE_STYLE if slide else {}) | dict(rc_params)
        with styled(settings):
            figure = StyledFigure(figsize=SLIDE_INCHES if slide else self.size)
            figure.settings = settings
            self.draw(figure)
        for axes in figure.axes:
            for spine in axes.spines.values():
                spine.set_in_layout(False)  # each would work out its ticks again, and none sticks out
        return figure


def draw_band(axes: Axes, x: Sequence[Any], values: Floats, errors: Floats, label: str, style: dict[str, Any]) -> None:
    """A line with two Monte Carlo errors to each side."""
    axes.plot(x, values, label=label, **style)
    if errors.any():
        axes.fill_between(x, values - 2 * errors, values + 2 * errors, color=style["color"], alpha=0.22, linewidth=0)


def characters_across(figure: Figure) -> float:
    """About how many fit into the figure's width."""
    return float(figure.get_figwidth() * 130 / matplotlib.rcParams["font.size"])


def legend_below(figure: Figure, *axes: Axes) -> None:
    """One legend for these panels, where it cannot hide data."""
    entries: dict[str, Any] = {}
    for panel in axes:
        # matplotlib's own search would skip a user's label that starts with an underscore.
        for mark in (*panel.get_children(), *panel.containers):
            if isinstance(mark, MARKS) and not UNLABELLED.fullmatch(label := str(mark.get_label() or "")):
                entries[label] = mark
    most_columns = max(1, int(characters_across(figure) / (max(map(len, entries)) + 8)))
    rows = math.ceil(len(entries) / most_columns)
    columns = math.ceil(len(entries) / rows)  # so that the rows are evenly filled
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def saved(figure: StyledFigure, formats: Sequence[str]) -> dict[str, bytes]:
    """The layout is solved once and then held, so a file does not depend on which others were saved before it."""
    files, engine = {}, figure.get_layout_engine()
    # Any engine, even "none", would make matplotlib draw the figure twice for each file.
    with styled(figure.settings), matplotlib.rc_context({"figure.constrained_layout.use": False}):
        if engine:
            engine.execute(figure)
        figure.set_layout_engine(None)
        for suffix in formats:
            content = io.BytesIO()
            figure.savefig(content, format=suffix, metadata=NO_DATES[suffix])
            files[suffix] = content.getvalue()
    figure.set_layout_engine(engine)
    return files


def styled(settings: Mapping[str, Any]) -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", dict(settings)])
