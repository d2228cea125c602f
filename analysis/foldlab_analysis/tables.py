"""A table of text, and its forms for the terminal, Markdown and CSV."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

NOTE_WIDTH = 100


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def text(self) -> str:
        header, *rows = _aligned([self.header, *self.rows])
        lines = ["  ".join(cells).rstrip() for cells in (header, ["-" * len(cell) for cell in header], *rows)]
        return "\n".join([self.title, "", *lines, *(["", textwrap.fill(self.note, NOTE_WIDTH)] if self.note else [])])

    def markdown(self) -> str:
        header, *rows = ([escape(cell) for cell in row] for row in (self.header, *self.rows))
        lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
        return "\n".join([f"**{escape(self.title)}**", "", *lines, *(["", escape(self.note)] if self.note else [])])


def escape(text: str) -> str:
    """Keep text from being read as Markdown."""
    return re.sub(r"[\\`*|\[\]$]|<(?! )|(?<!\w)_", r"\\\g<0>", " ".join(text.split()))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def _aligned(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
