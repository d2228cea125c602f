"""Text and tables as LaTeX."""

import re

from foldlab_analysis.output.tables import THIN_SPACE, Table, on_one_line

# pdflatex has these only in formulas
SIGNS = "√≤≥≠≈∞αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
SIGN_NAMES = (
    "surd leq geq neq approx infty alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
    "sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
SPECIAL = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be read as its options
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "`": "{`}"},
    **{"±": r"\ensuremath{\pm}", "×": r"\ensuremath{\times}", "−": r"\ensuremath{-}", "–": "--"},
    **{"²": r"\textsuperscript{2}", "…": r"\ldots{}"},
    **{sign: rf"\ensuremath{{\{name}}}" for sign, name in zip(SIGNS, SIGN_NAMES.split(), strict=True)},
    **{THIN_SPACE: r"\,", "·": r"\ensuremath{\cdot}"},
}
LONG_CELL, MANY_ROWS = 60, 40


def escape(text: str) -> str:
    with_minus = re.sub(r"(?<![\w-])-(?=\d)", "−", on_one_line(text))
    escaped = "".join(SPECIAL.get(character, character) for character in re.sub(r'(?<!\S)"', "“", with_minus))
    return re.sub(r"(?<=\d),(?=\d)", "{,}", escaped)  # or a formula would put a space after it


def table(source: Table) -> str:
    """A booktabs table that fits the line, and its note. A long one wraps its text and breaks over pages."""
    lengths = [max(map(len, column)) for column in zip(*source.rows, strict=True)]
    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in (source.header, *source.rows))
    top = [r"\toprule", header, r"\midrule"]
    if len(rows) > MANY_ROWS or max(lengths) > LONG_CELL:
        words = (max(map(len, one.split() or [""])) for one in source.header)
        widths = [min(max(length, word), LONG_CELL // 2) + 4 for length, word in zip(lengths, words, strict=True)]
        columns = "".join(rf"p{{\dimexpr{0.99 * one / sum(widths):.3f}\linewidth-2\tabcolsep}}" for one in widths)
        body = [
            rf"\footnotesize\begin{{longtable}}{{{columns}}}",
            *top,
            r"\endhead",
            *rows,
            r"\bottomrule\end{longtable}",
        ]
    else:
        body = [rf"\small\sbox0{{\begin{{tabular}}{{{'l' * len(lengths)}}}", *top, *rows, r"\bottomrule\end{tabular}}"]
        body.append(r"\noindent\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi")
    notes = [rf"\par\smallskip\noindent\footnotesize {escape(note)}" for note in source.note.splitlines()]
    lead = [rf"\noindent {escape(paragraph)}\par\smallskip" for paragraph in source.lead]
    return "\n".join([r"\par{\sloppy\setlength\tabcolsep{4pt}", *lead, *body, *notes, r"\par}", ""])
