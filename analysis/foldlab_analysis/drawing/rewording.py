"""A teacher's words and decimal mark in a figure that is already laid out in ours."""

import textwrap
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import Formatter

from foldlab_analysis.output.style import Style


class Reworded(Formatter):
    """An axis makes its ticks' texts anew whenever it is drawn."""

    def __init__(self, original: Formatter, style: Style) -> None:
        self.original, self.style = original, style

    def __call__(self, x: float, pos: int | None = None) -> str:
        return _reworded(self.original(x, pos), self.style)

    def format_ticks(self, values: Any) -> list[str]:
        return [_reworded(text, self.style) for text in self.original.format_ticks(values)]

    def get_offset(self) -> str:
        return self.style.text(self.original.get_offset())


def reword(figure: Figure, style: Style) -> list[str]:
    """Change every text, and return them as they were."""
    tick_texts: list[str] = []
    texts: list[Text] = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    for axes in figure.axes:
        texts += [child for child in axes.get_children() if isinstance(child, Text)]
        for axis in (axes.xaxis, axes.yaxis):
            texts.append(axis.label)
            formatter = axis.get_major_formatter()
            tick_texts += formatter.format_ticks(list(axis.get_majorticklocs()))
            if style.changes_text():
                axis.set_major_formatter(Reworded(formatter, style))
    before = [text.get_text() for text in texts]
    for text in texts:
        text.set_text(_reworded(text.get_text(), style))
    return [" ".join(text.split()) for text in (*before, *tick_texts) if text]


def _reworded(text: str, style: Style) -> str:
    """A label that was wrapped is replaced whole, and wrapped again."""
    lines, whole = text.split("\n"), " ".join(text.split())
    by_line, new = list(map(style.text, lines)), style.text(whole)
    if new.split() == " ".join(by_line).split() and all(len(a) <= len(b) for a, b in zip(by_line, lines, strict=True)):
        return "\n".join(by_line)
    return textwrap.fill(new, max(map(len, lines)) + 4, break_long_words=False) if lines[1:] else new
