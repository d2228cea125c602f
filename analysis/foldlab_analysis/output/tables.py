"""A table of text, and its forms for the terminal, Markdown, HTML and CSV."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

NOTE_WIDTH = 100
THIN_SPACE = "\u202f"  # groups thousands, and never breaks
FORMULA_SIGNS = tuple("-=+@\t\r")
NEGATIVE_NUMBER = re.compile(r"-[\d.,]+(e-?\d+)?( ± [\d.,]+(e-?\d+)?)?")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""  # each line is a paragraph
    lead: Sequence[str] = ()  # paragraphs that stand above the table wherever it is shown

    def without_lead(self) -> Table:
        """For where the study's answer has just said that."""
        return replace(self, lead=())

    def shortened(self, most_rows: int | None) -> Table:
        if most_rows is None or len(self.rows) <= most_rows:
            return self
        note = f"These are the first {most_rows} of {len(self.rows):,} rows.\n{self.note}"
        return replace(self, rows=self.rows[:most_rows], note=note)

    def text(self) -> str:
        header, *rows = _aligned([self.header, *self.rows])
        lines = ["  ".join(cells).rstrip() for cells in (header, ["-" * len(cell) for cell in header], *rows)]
        above, below = map(wrapped, self.lead), map(wrapped, self.note.splitlines())
        return "\n\n".join([*above, self.title, "\n".join(lines), *below])

    def markdown(self) -> str:
        header, *rows = ([escape(cell) for cell in row] for row in (self.header, *self.rows))
        lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
        above, below = map(escape, self.lead), map(escape, self.note.splitlines())
        return "\n\n".join([*above, f"**{escape(self.title)}**", "\n".join(lines), *below])

    def html(self) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        rows = "".join(f"<tr>{tagged('td', row)}</tr>" for row in self.rows)
        table = f"<table>{tagged('caption', [self.title])}<tr>{tagged('th', self.header)}</tr>{rows}</table>"
        return tagged("p", self.lead) + table + tagged("p", self.note.splitlines())

    def csv(self) -> str:
        above = [[paragraph, *[""] * (len(self.header) - 1)] for paragraph in self.lead]
        return csv_text(self.header, [*above, *self.rows])


class Markup(str):
    """Our own Markdown, which is not escaped."""


def wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph, NOTE_WIDTH, break_on_hyphens=False)


def on_one_line(text: str) -> str:
    return re.sub(rf"[^\S{THIN_SPACE}]+", " ", text).strip()


def escape(text: str) -> str:
    """Keep text from being read as Markdown, in GitHub's dialect or in Quarto's."""
    if isinstance(text, Markup):
        return text
    anywhere, at_the_start = r"[\\`*|\[\]${}~^@]|<(?! )|(?<!\w)_|_(?!\w)|&(?=#?\w+;)", r"^[#>:]|^[-+](?= )"
    return re.sub(f"{anywhere}|{at_the_start}", r"\\\g<0>", on_one_line(text))


def code_block(command: str) -> str:
    """Indented, since no text can end such a block."""
    return textwrap.indent(command, "    ")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_data, row) for row in (header, *rows))
    return text.getvalue()


def _as_data(cell: object) -> object:
    """A leading quote keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(FORMULA_SIGNS) and not NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def as_typed(cell: str) -> str:
    """A cell of our own CSV file, without such a quote."""
    return cell[1:] if cell == _as_data(cell[1:]) else cell


def _aligned(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
