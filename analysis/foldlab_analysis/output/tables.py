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
    note: str = ""  # each line is a paragraph
    lead: Sequence[str] = ()  # paragraphs that stand above the table wherever it is shown

    def text(self) -> str:
        header, *rows = _aligned([self.header, *self.rows])
        lines = ["  ".join(cells).rstrip() for cells in (header, ["-" * len(cell) for cell in header], *rows)]
        above, below = (
            [textwrap.fill(one, NOTE_WIDTH, break_on_hyphens=False) for one in part]
            for part in (self.lead, self.note.splitlines())
        )
        return "\n\n".join([*above, self.title, "\n".join(lines), *below])

    def markdown(self) -> str:
        header, *rows = ([escape(cell) for cell in row] for row in (self.header, *self.rows))
        lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
        above, below = map(escape, self.lead), map(escape, self.note.splitlines())
        return "\n\n".join([*above, f"**{escape(self.title)}**", "\n".join(lines), *below])

    def csv(self) -> str:
        above = [[paragraph, *[""] * (len(self.header) - 1)] for paragraph in self.lead]
        return csv_text(self.header, [*above, *self.rows])


def escape(text: str) -> str:
    """Keep text from being read as Markdown."""
    return re.sub(r"[\\`*|\[\]$]|<(?! )|(?<!\w)_", r"\\\g<0>", " ".join(text.split()))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_data, row) for row in (header, *rows))
    return text.getvalue()


def _as_data(cell: object) -> object:
    """A leading quote keeps a spreadsheet from running text as a formula."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and re.match(r"(?!-[\d.]+(e-?\d+)?( ± [\d.]+(e-?\d+)?)?$)[-=+@\t\r]", cell)
        else cell
    )


def _aligned(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
