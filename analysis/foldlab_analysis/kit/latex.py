"""Text and tables as LaTeX."""

import re

from foldlab_analysis.tables import Table

SPECIAL = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be read as its options
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "`": "{`}"},
    **{"±": r"\ensuremath{\pm}", "×": r"\ensuremath{\times}", "−": r"\ensuremath{-}", "–": "--"},
}
LONG_CELL, MANY_ROWS = 45, 40


def escape(text: str) -> str:
    with_minus = re.sub(r"(?<![\w-])-(?=\d)", "−", " ".join(text.split()))
    return "".join(SPECIAL.get(character, character) for character in re.sub(r'(?<!\S)"', "“", with_minus))


def table(source: Table) -> str:
    """A booktabs table and its note. One with many rows is a longtable, and long text wraps."""
    long = [max(map(len, column)) > LONG_CELL for column in zip(source.header, *source.rows, strict=True)]
    columns = "".join(rf"p{{{0.5 / sum(long):.2f}\linewidth}}" if wraps else "l" for wraps in long)
    kind = "longtable" if len(source.rows) > MANY_ROWS else "tabular"
    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in (source.header, *source.rows))
    lines = [rf"\begin{{{kind}}}{{{columns}}}", r"\toprule", header, r"\midrule"]
    lines += [*([r"\endhead"] if kind == "longtable" else []), *rows, r"\bottomrule", rf"\end{{{kind}}}"]
    lines += [rf"\par\smallskip{{\footnotesize {escape(note)}\par}}" for note in source.note.splitlines()]
    return "\n".join(lines) + "\n"
