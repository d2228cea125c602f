"""A result in the terminal and in a notebook."""

import base64
from html import escape

from foldlab import Result
from foldlab_analysis.drawing.plots import saved
from foldlab_analysis.output.story import tell
from foldlab_analysis.output.study_plots import plots_of
from foldlab_analysis.output.study_tables import tables_of
from foldlab_analysis.output.tables import Table, wrapped

MOST_ROWS = 120  # of a table in Python, where `to_frame` has them all


def as_text(result: Result, figure: str = "", most_rows: int | None = MOST_ROWS) -> str:
    """`figure` is the main figure's path."""
    story = tell(result)
    opening = [f"{story.title}\n{'=' * len(story.title)}", *map(wrapped, [story.question, story.simulated])]
    middle = [f"Figure: {figure}" if figure else "", wrapped(story.answer)]
    tables = [f"\n{table.text()}" for table in _tables(result, most_rows)]
    return "\n\n".join(filter(None, [*opening, *middle, *tables]))


def as_html(result: Result) -> str:
    story = tell(result)
    parts = [f"<h3>{escape(story.title)}</h3>", f"<p><em>{escape(story.question)}</em></p>"]
    parts.append(f"<p>{escape(story.simulated)}</p>")
    for plot in plots_of(result)[:1]:
        picture = base64.b64encode(saved(plot.figure(), ["png"])["png"]).decode()
        width = round(90 * plot.size[0])
        parts.append(f'<img alt="{escape(plot.title)}" width="{width}" src="data:image/png;base64,{picture}">')
    parts.append(f"<p><strong>{escape(story.answer)}</strong></p>")
    parts += [table.html() for table in _tables(result, MOST_ROWS)]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # or a label's $ would start a formula


def _tables(result: Result, most_rows: int | None) -> list[Table]:
    tables = [table for request in result.requests for table in tables_of(result, request)]
    return [table.without_lead().shortened(most_rows) for table in tables]
