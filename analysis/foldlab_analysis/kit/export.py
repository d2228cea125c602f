"""Assembles the kit's files."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from foldlab_analysis.drawing.rendering import Order, render_all
from foldlab_analysis.kit import latex
from foldlab_analysis.kit.citation import bibliography, citation_of
from foldlab_analysis.kit.contents import KitFigure, KitTable, overview_tables, parts_of_study, stem_of
from foldlab_analysis.kit.numbers import Numbers
from foldlab_analysis.kit.page import Page
from foldlab_analysis.kit.style_file import check_labels, style_toml
from foldlab_analysis.output.places import FORMATS
from foldlab_analysis.output.rounding import at_most
from foldlab_analysis.output.saved import SavedRun
from foldlab_analysis.output.study_plots import plots_of
from foldlab_analysis.output.style import Style
from foldlab_analysis.output.tables import csv_text

SIZES = ("print", "slide")
FOR_EXCEL = "\ufeff"  # without a byte order mark, it reads ± as Â±
QUARTO_PROJECT = (
    "# Quarto reads _variables.yml only in a project, which this file makes of its folder.\nproject:\n  type: default\n"
)


def kit_files(run: SavedRun, style: Style, cache: Path, jobs: int | None) -> dict[str, bytes]:
    """Every file of the kit, by its path."""
    with at_most(style.digits):
        pictures, figures = _figures(run, style, cache, jobs)
        parts, overview = {name: parts_of_study(result) for name, result in run.results.items()}, overview_tables(run)
        numbers, citation = Numbers(run.results.values(), style), citation_of(run)
        page = Page(run, style, numbers)
        texts = {"index.html": page.html(figures, parts, overview, citation)}  # first, since it adds to the names
    tables, shown = list(overview.values()), []
    for study in run.results:
        tables += [table for part in parts[study] for table in part.tables]
        shown += figures[study]
    labelled = list(_labelled_texts(shown, tables))
    if unused := check_labels(style, [*labelled, *page.texts]):
        print(
            f"foldlab: {len(unused)} of the style's labels are not in this kit, such as {unused[0]!r}.", file=sys.stderr
        )
    for stem, table in tables:
        styled = style.table(table)
        forms = {"tex": latex.table(styled), "md": styled.markdown() + "\n", "csv": FOR_EXCEL + styled.csv()}
        texts |= {f"tables/{stem}.{suffix}": text for suffix, text in forms.items()}
    captions = [[stem, style.text(plot.title), style.text(plot.caption), drawn.alt] for stem, plot, drawn in shown]
    texts |= {
        "figures/captions.csv": FOR_EXCEL + csv_text(["figure", "title", "caption", "alt"], captions),
        "numbers.tex": numbers.tex(citation),
        "_variables.yml": numbers.yaml(citation),
        "_quarto.yml": QUARTO_PROJECT,
        "references.bib": bibliography(run),
        "citation.txt": citation + "\n",
        "style.toml": style_toml(style, labelled),
    }
    return pictures | {path: text.encode() for path, text in texts.items()}


def _figures(
    run: SavedRun, style: Style, cache: Path, jobs: int | None
) -> tuple[dict[str, bytes], dict[str, list[KitFigure]]]:
    """Their files by path, and each study's figures."""
    wanted = [(name, plot, size) for name, result in run.results.items() for plot in plots_of(result) for size in SIZES]
    orders = [Order(plot, FORMATS, size == "slide", style) for _, plot, size in wanted]
    files: dict[str, bytes] = {}
    figures: dict[str, list[KitFigure]] = {name: [] for name in run.results}
    for (name, plot, size), drawn in zip(wanted, render_all(orders, cache, jobs), strict=True):
        stem = stem_of(name, plot.name)
        files |= {f"figures/{size}/{stem}.{suffix}": content for suffix, content in drawn.files.items()}
        if size == "print":
            figures[name].append(KitFigure(stem, plot, drawn))
    return files, figures


def _labelled_texts(figures: Iterable[KitFigure], tables: Iterable[KitTable]) -> Iterator[str]:
    for _, plot, drawn in figures:
        yield from (plot.title, plot.caption, *drawn.texts)
    for _, table in tables:
        yield from (table.title, table.note, *table.lead, *table.header)
        yield from (cell for row in table.rows for cell in row)
