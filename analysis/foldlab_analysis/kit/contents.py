"""What a kit shows of each study, under the names of its files."""

import re
from typing import NamedTuple

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.drawing.rendering import Rendered
from foldlab_analysis.output import ledger, overview
from foldlab_analysis.output.naming import all_requests, name_for
from foldlab_analysis.output.saved import SavedRun
from foldlab_analysis.output.study_tables import tables_of
from foldlab_analysis.output.tables import Table


class KitFigure(NamedTuple):
    stem: str
    plot: Plot
    drawn: Rendered  # in its size for print


class KitTable(NamedTuple):
    stem: str
    table: Table


class Part(NamedTuple):
    """One request with its tables."""

    request: Request
    tables: list[KitTable]


def parts_of_study(result: Result) -> list[Part]:
    parts: list[Part] = []
    taken: set[str] = set()
    for request in all_requests(result):
        parts.append(Part(request, [_named(result, request, table, taken) for table in tables_of(result, request)]))
    return parts


def overview_tables(run: SavedRun) -> dict[str, KitTable]:
    """By their place on the page. Only the reference run has them."""
    if not run.claims:
        return {}
    note, post = ledger.tables(run.claims)
    tables = {
        "headline": ledger.headline_table(run.claims, run.results),
        "comparison": overview.closing_comparison(run.results),
        "note": note,
        "post": post,
    }
    return {place: KitTable(f"overview_{_slug(table.title)}", table) for place, table in tables.items()}


def stem_of(study: str, name: str) -> str:
    return f"{study}_{name}".replace(".", "p")  # LaTeX takes a point for the extension's


def _named(result: Result, request: Request, table: Table, taken: set[str]) -> KitTable:
    name = name_for(result, request, _slug(table.title) or "table", taken)
    taken.add(name)
    return KitTable(stem_of(result.study.name, name), table)


def _slug(title: str) -> str:
    return "-".join(re.findall("[a-z]+", title.lower().replace("'", "")))[:120]
