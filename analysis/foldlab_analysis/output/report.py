"""The files of a run, and what it prints."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldlab import Result
from foldlab.findings import DIGITS
from foldlab.measures import Estimate
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.drawing.rendering import Order, render_all
from foldlab_analysis.output import claims, overview
from foldlab_analysis.output.sections import plots_of, tables_of
from foldlab_analysis.output.tables import Table, csv_text, escape


@dataclass
class Report:
    formats: Sequence[str]
    files: dict[str, bytes] = field(default_factory=dict)  # by path within the run's folder
    plots: dict[str, list[Plot]] = field(default_factory=dict)  # by study
    printed: list[Table] = field(default_factory=list)

    def add_figures(self, result: Result, cache: Path, jobs: int | None) -> None:
        plots = self.plots[result.study.name] = list(plots_of(result))
        for plot, drawn in zip(
            plots, render_all([Order(one, self.formats) for one in plots], cache, jobs), strict=True
        ):
            self.files |= {f"{result.study.name}/{plot.name}.{kind}": content for kind, content in drawn.files.items()}

    def add_study(self, result: Result, print_sweeps: bool = True) -> None:
        """Its tables and its page, after its figures."""
        name, plots = result.study.name, self.plots[result.study.name]
        tables = [tables_of(result, request) for request in result.requests]
        self.printed += [table for own in (tables if print_sweeps else tables[:1]) for table in own]
        self._add(f"{name}/summary.csv", csv_text(result.columns, result.rows()))
        self._add(f"{name}/figure_data.json", _figure_data(result))
        parts = [table.markdown() for own in tables for table in own] + self._shown(plots, "")
        self._add_page(f"{name}/README.md", name, [result.study.question, *parts])

    def add_replay(self, replayed: Mapping[str, Estimate], results: Mapping[str, Result], seed: int) -> Table:
        table = overview.replay_table(replayed, results, seed)
        self._add("replay.csv", csv_text(["name", "value"], ((name, one.value) for name, one in replayed.items())))
        self._add_page("replay.md", "Replay", [table.markdown()])
        return table

    def add_claims(self, results: Mapping[str, Result], replayed: Mapping[str, Estimate]) -> list[str]:
        """Add the ledger, and return what the front page says of it."""
        entries, left_out = claims.judge_all(results, replayed)
        rows = claims.ledger_rows(entries)
        comparison, verdicts = overview.closing_comparison(results), claims.verdict_table(rows, left_out)
        self._add("claims.csv", csv_text(list(rows[0]), (list(row.values()) for row in rows)))
        self._add_page(
            "claims.md", "Claims ledger", [one.markdown() for one in (verdicts, *claims.ledger_tables(rows))]
        )
        self.printed += [comparison, verdicts]
        links = "The [ledger](claims.md) lists each claim, and the [replay](replay.md) each digit of the note's script."
        return [comparison.markdown(), verdicts.markdown(), links]

    def add_front_page(self, results: Iterable[Result], command: str, lead: Sequence[str] = ()) -> None:
        parts = [f"Written by: {escape(command)}", *lead]
        for result in results:
            name = result.study.name
            parts += [f"## {name}", result.study.question]
            parts += [table.markdown() for table in tables_of(result, result.requests[0])]
            parts += self._shown(self.plots[name], f"{name}/")
            parts.append(f"More: [all its tables]({name}/README.md), [unrounded numbers]({name}/summary.csv).")
        self._add_page("README.md", "Results", parts)

    def _shown(self, plots: Iterable[Plot], folder: str) -> list[str]:
        suffix = min(self.formats, key=lambda one: one == "pdf")  # Markdown can link to a PDF but not show it
        mark = "" if suffix == "pdf" else "!"
        return [
            f"{mark}[{escape(plot.title)}]({folder}{plot.name}.{suffix})\n\n"
            f"**{escape(plot.title)}.** {escape(plot.caption)}"
            for plot in plots
        ]

    def _add_page(self, path: str, title: str, parts: Iterable[str]) -> None:
        self._add(path, "\n\n".join([f"# {title}", *parts]) + "\n")

    def _add(self, path: str, text: str) -> None:
        self.files[path] = text.encode()


def _figure_data(result: Result) -> str:
    """A JSON list with one setting a line."""
    lines = [
        json.dumps({"setting": dict(setting), **_rounded(finding.figure_data)}, separators=(",", ":"))
        for setting, finding in result.findings.items()
    ]
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _rounded(data: Mapping[str, Any]) -> Any:
    return json.loads(json.dumps(data), parse_float=lambda text: float(f"{float(text):.{DIGITS}g}"))
