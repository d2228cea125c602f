"""index.html: the data for its template, and the markup of texts that quote numbers."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from foldlab import Result, Study
from foldlab.engine.plan import Request
from foldlab.parameters import describe
from foldlab_analysis.kit.contents import KitFigure, KitTable, Part
from foldlab_analysis.kit.explorer import Explorer, explorer_of
from foldlab_analysis.kit.numbers import Numbers
from foldlab_analysis.output import ledger
from foldlab_analysis.output.naming import featured, quoted_request
from foldlab_analysis.output.prose import Quote, parts_of
from foldlab_analysis.output.rerun import command_of
from foldlab_analysis.output.saved import SavedRun
from foldlab_analysis.output.story import ABOUT, COMMON_TERMS, by_topic
from foldlab_analysis.output.style import Style
from foldlab_analysis.output.tables import Table


class Detail(NamedTuple):
    """A request as the page shows it."""

    heading: str
    tables: list[KitTable]
    command: str
    explorer: Explorer | None


class ClaimRow(NamedTuple):
    cells: list[str]
    source: str
    verdict: str
    study: str


class Page:
    def __init__(self, run: SavedRun, style: Style, numbers: Numbers) -> None:
        self.run, self.style, self.numbers = run, style, numbers
        self.texts: set[str] = set()  # all that went through the style

    def html(
        self,
        figures: Mapping[str, Sequence[KitFigure]],
        parts: Mapping[str, Sequence[Part]],
        overview: Mapping[str, KitTable],
        citation: str,
    ) -> str:
        environment = Environment(
            loader=PackageLoader(__package__ or "", "page_files"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters |= {"words": self._words, "prose": self._prose, "cell": self._cell, "base64": _base64}
        environment.tests["quoting"] = _has_quotes
        run = self.run
        return environment.get_template("index.html").render(
            about=ABOUT,
            terms=COMMON_TERMS,
            topics=by_topic(run.results.values()),
            figures=figures,
            details={name: self._details(result, parts[name]) for name, result in run.results.items()},
            settings={name: describe(featured(result).shown_parameters()) for name, result in run.results.items()},
            overview=overview,
            ledger=ledger,
            tally=ledger.tally(run.claims),
            claims=[
                ClaimRow(ledger.cells_of(row), row["source"], row["verdict"], ledger.study_of(row))
                for row in run.claims
            ],
            citation=citation,
        )

    def _details(self, result: Result, parts: Sequence[Part]) -> list[Detail]:
        """The quoted setting's first. Each of the others says how it differs from that."""
        origin, quoted, details = self.run.manifest["parts"][result.study.name], quoted_request(result), []
        for request, tables in sorted(parts, key=lambda part: part.request != quoted):
            changes = describe(_changes(request, quoted.settings[0]))
            heading = f"By {' and '.join(request.swept)}" if request.swept else "Tables"
            heading += f", with {changes}" if changes else ""
            details.append(Detail(heading, tables, command_of(result, request, origin), explorer_of(result, request)))
        return details

    def _words(self, text: str) -> str:
        self.texts.add(text)
        return self.style.text(text)

    def _prose(self, text: str) -> Markup:
        """Each quoted number is a button that offers its name."""
        button = Markup('<button type="button" class="number" data-name="{}">{}</button>')
        return Markup().join(
            button.format(self.numbers.name_of(part), part) if isinstance(part, Quote) else escape(part)
            for part in parts_of(self._words(text))
        )

    def _cell(self, text: str) -> Markup:
        """A narrow column may break before a ±, but not after it."""
        shown = self._words(text).replace("± ", "±\N{NO-BREAK SPACE}")
        if isinstance(text, Quote):
            return Markup('<td data-name="{}">{}</td>').format(self.numbers.name_of(text), shown)
        return Markup("<td>{}</td>").format(shown)


def _changes(request: Request, quoted: Study) -> dict[str, Any]:
    """The fixed values that differ from the quoted setting's."""
    shown, ignored = quoted.shown_parameters(), request.settings[0].ignored()
    # A usual value such as balance = 0.5 goes unsaid, unless the quoted setting has another.
    unsaid = {name: value for name, value in request.fixed.items() if name in shown and name not in ignored}
    values, quoted_values = unsaid | request.shown()[0], dict(quoted) | shown
    return {name: values[name] for name in quoted_values if values.get(name) not in (None, quoted_values[name])}


def _has_quotes(table: Table) -> bool:
    return any(isinstance(cell, Quote) for row in table.rows for cell in row)


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
