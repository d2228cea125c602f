"""Reads a table as people save it: with any usual separator, and perhaps a title above the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from foldlab.auditing.cells import MISSING, NUMBER, decimal_marks
from foldlab.errors import InputError, refusal, unknown

SEPARATORS = ",;\t|"
NO_MARK = "\x01"  # leaves numbers with a doubtful mark as text, to be judged column by column
SAMPLE_LINES = 200
MAX_BYTES = 1_000_000_000


class Layout(NamedTuple):
    separator: str
    rows: list[list[str]]  # the sample
    header: int  # its place among them
    width: int


def read_table(path: Path, target: str, as_text: Iterable[str]) -> tuple[pd.DataFrame, str]:
    """The rows that are not empty, indexed by their line in the file; and its possible decimal marks."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise refusal("file", path, f"the limit is {MAX_BYTES:,} bytes")
        with path.open(encoding="utf-8-sig") as file:
            layout = _layout(list(islice(file, SAMPLE_LINES)), target)
            names = _names(layout)
            marks = decimal_marks((cell for row in layout.rows[layout.header + 1 :] for cell in row), layout.separator)
            file.seek(0)
            table = pd.read_csv(
                file,
                sep=layout.separator,
                decimal=NO_MARK if marks == ",." else marks[0],
                skiprows=layout.header + 1,
                names=names,
                dtype={find_column(names, name): str for name in as_text},
                na_values=MISSING,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except OSError as error:
        raise refusal("file", path, f"it cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise refusal("file", path, "it is not UTF-8 text; save it as CSV in UTF-8") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise refusal("file", path, f"its rows do not line up ({str(error).strip()})") from None
    if not isinstance(table.index, pd.RangeIndex):
        raise refusal("file", path, f"line {layout.header + 2} has more cells than the header")
    table.index += layout.header + 2
    extra = [name for name in names[len(layout.rows[layout.header]) :] if table[name].notna().any()]
    if extra:
        raise refusal("file", path, "its rows have more cells than the header has names; name every column")
    return table.dropna(how="all"), marks


def find_column(names: Iterable[str], wanted: str) -> str:
    """The column of that name, in any letter case and spacing."""
    names = list(names)
    matches = [name for name in names if _key(name) == _key(wanted)]
    if not matches:
        raise unknown("column", wanted, names)
    if len(matches) > 1 and wanted not in matches:
        raise InputError(f"{wanted!r} could be any of the columns {matches}; give its exact name.")
    return wanted if wanted in matches else matches[0]


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def _layout(lines: list[str], target: str) -> Layout:
    """The header is a row that names the target and is about as wide as the data."""
    found, guesses = [], []
    for separator in SEPARATORS:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        filled = [[cell for cell in row if cell.strip()] for row in rows]
        widths = Counter(len(row) for row, cells in zip(rows, filled, strict=True) if cells)
        width = max(widths, key=lambda one: (widths[one], one), default=0)
        wide = [place for place, cells in enumerate(filled) if width > 1 and len(cells) > max(1, width // 2)]
        named = [place for place in wide if _key(target) in map(_key, rows[place])]
        # A title can name the target too, so of such rows above the first row of numbers, the last is the header.
        data = next((place for place in wide if place > min(named, default=0) and _has_number(filled[place])), 0)
        named = [place for place in named if place < data][-1:] or named
        found += [Layout(separator, rows, place, max(width, len(rows[place]))) for place in named[:1]]
        guesses += [(place, -len(filled[place]), filled[place]) for place in wide[:1]]
    if found:
        return max(found, key=lambda layout: layout.width)
    if guesses:
        raise unknown("target column", target, (cell.strip() for cell in min(guesses)[2]))
    raise InputError("the file has no table: it needs a header and two columns or more, split by , ; | or tabs.")


def _has_number(cells: list[str]) -> bool:
    return any(pattern.fullmatch(cell.strip()) for cell in cells for pattern in NUMBER.values())


def _names(layout: Layout) -> list[str]:
    header = [*layout.rows[layout.header], *[""] * layout.width][: layout.width]
    names = [" ".join(cell.split()) or f"column {place}" for place, cell in enumerate(header, start=1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {twice[0]!r}; rename one.")
    return names
