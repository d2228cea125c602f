"""Assembles the kit's files."""

import re
from importlib.resources import files as package_files
from itertools import product
from pathlib import Path

from foldlab.parameters import describe
from foldlab.studies import STUDIES
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.drawing.rendering import Order, Rendered, render_all
from foldlab_analysis.kit import latex
from foldlab_analysis.kit.numbers import named_numbers, numbers_tex, variables_yml
from foldlab_analysis.kit.page import index_html
from foldlab_analysis.output import overview
from foldlab_analysis.output.claims import ledger_tables
from foldlab_analysis.output.saved import SavedRun
from foldlab_analysis.output.sections import departures, featured, free_name, plots_of, tables_of
from foldlab_analysis.output.tables import Table, csv_text

FORMATS = ("svg", "pdf", "png")
SIZES = ("print", "slide")


def kit_files(run: SavedRun, cache: Path, jobs: int | None) -> dict[str, bytes]:
    """Every file of the kit, by its path."""
    plots = [(name, plot) for name, result in run.results.items() for plot in plots_of(result)]
    wanted = list(product(plots, SIZES))
    orders = [Order(plot, FORMATS, size == "slide") for (_, plot), size in wanted]
    files: dict[str, bytes] = {}
    captions = []
    shown: dict[str, list[tuple[Plot, Rendered]]] = {name: [] for name in run.results}
    for ((name, plot), size), drawn in zip(wanted, render_all(orders, cache, jobs), strict=True):
        stem = _stem(f"{name}_{plot.name}")
        files |= {f"figures/{size}/{stem}.{suffix}": content for suffix, content in drawn.files.items()}
        if size == "print":
            shown[name].append((plot, drawn))
            captions.append([stem, plot.title, plot.caption, drawn.alt])
    citation, numbers = _citation(run), named_numbers(run.results.values())
    bibliography = package_files(__package__).joinpath("references.bib").read_text(encoding="utf-8")
    texts = {
        "index.html": index_html(run, shown, citation),
        "numbers.tex": numbers_tex(numbers, citation),
        "_variables.yml": variables_yml(numbers, citation),
        "references.bib": bibliography.replace("VERSION", run.manifest["version"]),
        "citation.txt": citation + "\n",
        "figures/captions.csv": csv_text(["figure", "title", "caption", "alt"], captions),
    }
    for name, table in _named_tables(run).items():
        forms = {"tex": latex.table(table), "md": table.markdown() + "\n", "csv": table.csv()}
        texts |= {f"tables/{_stem(name)}.{suffix}": text for suffix, text in forms.items()}
    return files | {path: text.encode() for path, text in texts.items()}


def _named_tables(run: SavedRun) -> dict[str, Table]:
    tables = [
        (name, departures(result.study, request.fixed), table)
        for name, result in run.results.items()
        for request in result.requests
        for table in tables_of(result, request)
    ]
    if run.claims:
        tables += [
            ("overview", (), one) for one in (overview.closing_comparison(run.results), *ledger_tables(run.claims))
        ]
    named: dict[str, Table] = {}
    for name, changes, table in tables:
        title = "-".join(re.findall("[a-z]+", table.title.lower().replace("'", "")))
        named[free_name(f"{name}_{title}", changes, named)] = table
    return named


def _citation(run: SavedRun) -> str:
    """One sentence. Studies from different runs in one folder each get their own version and seed."""
    by_origin: dict[str, list[str]] = {}
    for name, result in run.results.items():
        origin, counts = run.manifest["parts"][name], {one.most_replicates() for one in result.findings.values()}
        extent = f"{'up to ' if len(counts) > 1 else ''}{max(counts):,} replicates" if max(counts) else "exact"
        if name not in STUDIES:  # an audit is described by its folds
            extent = describe(dict(featured(result)))
        by_origin.setdefault(f"version {origin['version']}, seed {origin['seed']}", []).append(f"{name}, {extent}")
    listed = " and ".join(f"{origin} ({'; '.join(studies)})" for origin, studies in by_origin.items())
    return f"Computed with foldlab, by the foldlab developers, {listed}."


def _stem(name: str) -> str:
    return name.replace(".", "p")  # LaTeX takes a point for the extension's
