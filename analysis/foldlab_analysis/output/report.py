"""The files of a run."""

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
from foldlab_analysis.output import claims, ledger, overview
from foldlab_analysis.output.rerun import command_of
from foldlab_analysis.output.story import ABOUT, COMMON_TERMS, SOURCES, by_topic, tell
from foldlab_analysis.output.study_plots import plots_of
from foldlab_analysis.output.study_tables import tables_of
from foldlab_analysis.output.tables import Table, code_block, csv_text, escape


@dataclass
class Report:
    formats: Sequence[str]
    command: str
    files: dict[str, bytes] = field(default_factory=dict)  # by path within the run's folder
    plots: dict[str, list[Plot]] = field(default_factory=dict)  # by study

    def add_figures(self, result: Result, cache: Path, jobs: int | None) -> None:
        plots = self.plots[result.study.name] = plots_of(result)
        drawings = render_all([Order(plot, self.formats) for plot in plots], cache, jobs)
        for plot, drawn in zip(plots, drawings, strict=True):
            self.files |= {f"{result.study.name}/{plot.name}.{kind}": content for kind, content in drawn.files.items()}

    def main_figure(self, study: str) -> str:
        """Its path within the run's folder, if there is one."""
        return next((f"{study}/{plot.name}.{self._suffix()}" for plot in self.plots[study]), "")

    def add_study(self, result: Result) -> None:
        """Its numbers and its page, after its figures."""
        story, figures = tell(result), list(map(self._figure, self.plots[result.study.name]))
        self._add(f"{story.name}/summary.csv", csv_text(result.columns, result.rows()))
        self._add(f"{story.name}/figure_data.json", _figure_data(result))
        parts = [story.question and f"*{escape(story.question)}*", escape(story.simulated), *figures[:1]]
        parts += [f"**Answer.** {escape(story.answer)}", _terms(story.terms)]
        parts += ["## More figures", *figures[1:]] if figures[1:] else []
        parts += ["## Tables", "[summary.csv](summary.csv) has every number unrounded."]
        for request in result.requests:
            parts += [table.without_lead().markdown() for table in tables_of(result, request)]
            parts.append(code_block(command_of(result, request, {"command": self.command, "seed": result.seed})))
        self._add_page(f"{story.name}/README.md", escape(story.title), parts)

    def add_replay(self, replayed: Mapping[str, Estimate], results: Mapping[str, Result], seed: int) -> Table:
        table = overview.replay_table(replayed, results, seed)
        self._add("replay.csv", csv_text(["name", "value"], ((name, one.value) for name, one in replayed.items())))
        self._add_page("replay.md", "Replay", [table.markdown()])
        return table

    def add_claims(self, results: Mapping[str, Result], replayed: Mapping[str, Estimate]) -> tuple[Table, str]:
        """Add the ledger. Return the headline table, and a sentence on the verdicts."""
        entries, left_out = claims.judge_all(results, replayed)
        rows = ledger.rows_of(entries)
        self._add("claims.csv", csv_text(list(rows[0]), (list(row.values()) for row in rows)))
        parts = [f"A verdict on each number and statement of the two sources. {SOURCES}", _terms(ledger.TERMS)]
        parts += [ledger.verdict_table(rows, left_out).markdown(), *ledger.markdown_tables(rows)]
        self._add_page("claims.md", "Claims ledger", [*parts, overview.closing_comparison(results).markdown()])
        return ledger.headline_table(rows, results), ledger.tally(rows)

    def add_front_page(self, results: Iterable[Result], headline: tuple[Table, str] | None) -> None:
        parts = [ABOUT]
        if headline:
            table, tally = headline
            links = "The [ledger](claims.md) has each one, and the [replay](replay.md) each digit of the note's script."
            parts += [SOURCES, table.markdown(), f"{tally} {links}"]
        for topic, stories in by_topic(results).items():
            entries = (f"- [{escape(one.title)}]({one.name}/README.md). {escape(one.question)}" for one in stories)
            parts += [f"## {topic}", "\n".join(entries)]
        parts += ["## Terms", _terms(COMMON_TERMS), "## Making these files again", code_block(self.command)]
        self._add_page("README.md", "Results", parts)

    def _suffix(self) -> str:
        return min(self.formats, key=lambda one: one == "pdf")  # Markdown can link to a PDF but not show it

    def _figure(self, plot: Plot) -> str:
        link = f"{'!' * (self._suffix() != 'pdf')}[{escape(plot.title)}]({plot.name}.{self._suffix()})"
        return f"{link}\n\n**{escape(plot.title)}.** {escape(plot.caption)}"

    def _add_page(self, path: str, title: str, parts: Iterable[str]) -> None:
        self._add(path, "\n\n".join(filter(None, [f"# {title}", *parts])) + "\n")

    def _add(self, path: str, text: str) -> None:
        self.files[path] = text.encode()


def _terms(terms: Mapping[str, str]) -> str:
    return "\n".join(f"- **{escape(term)}:** {escape(meaning)}" for term, meaning in terms.items())


def _figure_data(result: Result) -> str:
    """A JSON list with one setting a line."""
    lines = [
        json.dumps({"setting": dict(setting), **_rounded(finding.figure_data)}, separators=(",", ":"))
        for setting, finding in result.findings.items()
    ]
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _rounded(data: Mapping[str, Any]) -> Any:
    return json.loads(json.dumps(data), parse_float=lambda text: float(f"{float(text):.{DIGITS}g}"))
