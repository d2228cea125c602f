"""Where the table stands in a file's first lines: its separator, and its header below any title."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from foldlab.auditing.reading.cells import NUMBER
from foldlab.errors import InputError, unknown

SEPARATORS = "\t;|, "  # the later ones also occur within cells
NO_HEADER = "If the file has no header, give --no-header: its columns are then named 1, 2, …"


class Layout(NamedTuple):
    separator: str
    names: list[str]
    named: int  # how many of them the header has cells for
    start: int  # the lines above the data
    sample: list[list[str]]  # of the data


class Split(NamedTuple):
    """The lines under one separator."""

    separator: str
    rows: list[list[str]]
    width: int  # of most rows
    wide: list[int]  # the places of the rows that fill most of that width


def find_layout(lines: list[str], target: str, has_header: bool) -> Layout:
    splits = [split for separator in SEPARATORS if (split := _split(lines, separator)).wide]
    if not splits:
        raise InputError("the file has no table: it needs two columns or more, split by , ; | tabs or spaces.")
    if not has_header:
        separator, rows, width, wide = max(
            splits, key=lambda split: len(_numbers(split.rows[split.wide[0]])) / split.width
        )
        return Layout(separator, [str(place + 1) for place in range(width)], width, wide[0], rows[wide[0] :])
    found = [_layout(split, header) for split in splits if (header := _header(split, target)) is not None]
    if found:
        return max(found, key=lambda layout: (layout.separator != " ", len(layout.names)))
    first = [cell.strip() for cell in splits[0].rows[splits[0].wide[0]]]
    if _numbers(first):
        raise InputError(f"no header names the target {target!r}, and the first row holds numbers. {NO_HEADER}")
    raise unknown("target column", target, first)


def find_column(names: Iterable[str], wanted: str) -> str:
    """The column of that name, in any letter case and spacing."""
    names = list(names)
    matches = [name for name in names if _key(name) == _key(wanted)]
    if not matches:
        raise unknown("column", wanted, names)
    if len(matches) > 1 and wanted not in matches:
        raise InputError(f"{wanted!r} could be any of the columns {matches}; give its exact name.")
    return wanted if wanted in matches else matches[0]


def is_name(cell: str, name: str) -> bool:
    return _key(cell) == _key(name)


def _key(name: str) -> str:
    return re.sub(r"^# |[\s_\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _split(lines: list[str], separator: str) -> Split:
    trimmed = [line.strip() for line in lines] if separator == " " else lines
    rows = list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count)
    width = max(widths, key=lambda length: (widths[length], length), default=0)
    wide = [place for place, count in enumerate(filled) if width > 1 and count > max(1, width // 2)]
    return Split(separator, rows, width, wide)


def _header(split: Split, target: str) -> int | None:
    """The place of the row that names the target."""
    named = [place for place in split.wide if any(is_name(cell, target) for cell in split.rows[place])]
    if not named:
        return None
    if _numbers([target]):  # any cell could hold that
        return named[0] if named[0] == split.wide[0] and _could_be_names(split.rows[named[0]]) else None
    # A title can name the target too, so of such rows above the first row of numbers, the last is the header.
    data = next((place for place in split.wide if place > named[0] and _numbers(split.rows[place])), 0)
    header = max((place for place in named if place < data), default=named[0])
    recurs = any(split.rows[place] != split.rows[header] for place in named if place > header)  # as a class would
    return None if recurs and not _could_be_names(split.rows[header]) else header


def _could_be_names(cells: list[str]) -> bool:
    """Numbers in a header count up, as 0, 1, 2 or years do."""
    numbers = _numbers(cells)
    return all(map(str.isdecimal, numbers)) and list(map(int, numbers)) == sorted(set(map(int, numbers)))


def _numbers(cells: list[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if any(pattern.fullmatch(cell) for pattern in NUMBER.values())]


def _layout(split: Split, header: int) -> Layout:
    cells = split.rows[header]
    if cells[0] == "#" and len(cells) > split.width:  # NumPy writes the header as a comment
        cells = cells[1:]
    has_row_names = split.separator == " " or [row[:1] for row in split.rows[header + 1 :][:2]] == [["1"], ["2"]]
    if has_row_names and len(cells) == split.width - 1 and split.rows[split.wide[-1]][-1].strip():  # as R writes them
        cells = ["", *cells]
    padded = [*cells, *[""] * (split.width - len(cells))]
    names = [" ".join(cell.split()) or f"column {place}" for place, cell in enumerate(padded, start=1)]
    return Layout(split.separator, names, len(cells), header + 1, split.rows[header + 1 :])
