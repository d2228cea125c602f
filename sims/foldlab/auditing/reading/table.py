"""Reads a table from a file as people save it."""

import csv
import gzip
import io
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
lazy from bs4.dammit import UnicodeDammit

from foldlab.auditing.reading.cells import MISSING, decimal_marks
from foldlab.auditing.reading.layout import Layout, find_column, find_layout, is_name
from foldlab.errors import InputError, refusal

NO_MARK = "\x01"  # leaves numbers with a doubtful mark as text, to be judged column by column
SAMPLE_LINES = 200
MAX_BYTES, MAX_WORKBOOK_BYTES = 1_000_000_000, 50_000_000


class FileTable(NamedTuple):
    cells: pd.DataFrame  # the rows that are not empty, indexed by their line
    marks: str  # the possible decimal marks, the likelier first
    notes: list[str]


def read_table(
    path: Path, target: str, as_text: Iterable[str], missing: list[str], decimal: str | None, has_header: bool
) -> FileTable:
    is_workbook = path.suffix.lower() == ".xlsx"
    try:
        text, notes = _sheet(path, target) if is_workbook else (_text(path), [])
        file = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
        del text
        layout = find_layout(list(islice(file, SAMPLE_LINES)), target, has_header)
        if twice := [name for name, count in Counter(layout.names).items() if count > 1]:
            raise InputError(f"two columns are named {twice[0]!r}; rename one.")
        sample = (cell for row in layout.sample for cell in row)
        marks = decimal or ("." if is_workbook else decimal_marks(sample, layout.separator))
        options = {"decimal": NO_MARK if len(marks) > 1 else marks, "na_values": [*MISSING, *missing]}
        table = _parsed(file, layout, dtype={find_column(layout.names, name): str for name in as_text}, **options)
        # pandas finds types a chunk at a time, so a late word leaves a column part numbers and part text.
        if mixed := [name for name in table if pd.api.types.infer_dtype(table[name]).startswith("mixed")]:
            table[mixed] = _parsed(file, layout, dtype=str, usecols=mixed, **options)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise refusal("file", path, f"it cannot be read ({getattr(error, 'strerror', '') or error})") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise refusal("file", path, f"its rows do not line up ({str(error).strip()})") from None
    if not isinstance(table.index, pd.RangeIndex):
        raise refusal("file", path, f"line {layout.start + 1} has more cells than the header")
    if any(table[name].notna().any() for name in layout.names[layout.named :]):
        raise refusal("file", path, "its rows have more cells than the header has names; name every column")
    table.index += layout.start + 1
    unwanted = {word.casefold() for word in missing}
    for name in table.select_dtypes(exclude=["number", "bool"]) if missing else ():
        table[name] = table[name].mask(table[name].astype(str).str.strip().str.casefold().isin(unwanted))
    return FileTable(table.dropna(how="all"), marks, notes)


def _text(path: Path) -> str:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
    if content is None or len(content) > MAX_BYTES:
        raise refusal("file", path, f"the limit is {MAX_BYTES:,} bytes")
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise refusal("file", path, "it is not text; save it as .csv or .xlsx")
    return text


def _sheet(path: Path, target: str) -> tuple[str, list[str]]:
    """As CSV, the longest sheet that names the target; and a note if there are others."""
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise refusal("file", path, f"the limit for a workbook is {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV")
    try:
        sheets = pd.read_excel(path, None, engine="openpyxl", header=None, dtype=object, keep_default_na=False)
    except KeyError, ValueError, SyntaxError:
        raise refusal("file", path, "it is not a workbook that can be read; save it as CSV") from None

    def names_target(name: str) -> bool:
        return any(is_name(str(cell), target) for cell in sheets[name].iloc[:SAMPLE_LINES].to_numpy().ravel())

    name = max(sheets, key=lambda name: (names_target(name), len(sheets[name])))
    notes = [f"Read the sheet {name!r}, one of {len(sheets)}."] if len(sheets) > 1 else []
    return sheets[name].loc[:, (sheets[name] != "").any()].to_csv(header=False, index=False), notes


def _parsed(file: io.TextIOWrapper, layout: Layout, **options: Any) -> pd.DataFrame:
    file.seek(0)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            file,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            skiprows=layout.start,
            names=layout.names,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            **options,
        )
