"""Values under stable names, for LaTeX and Quarto."""

import json
import re
from collections.abc import Iterable

from foldlab import Result
from foldlab.measures import Estimate
from foldlab_analysis.kit.latex import escape
from foldlab_analysis.output.rounding import rounded, rounded_parts
from foldlab_analysis.output.sections import departures, featured, view_of

MACROS = r"""% \foldlab{NAME} is a value, \foldlaberror{NAME} its Monte Carlo error, and \foldlabpm{NAME} both.
\makeatletter
\newcommand*\foldlab@get[2]{\ifcsname foldlab@#2@\detokenize{#1}\endcsname
  \csname foldlab@#2@\detokenize{#1}\expandafter\endcsname\else
  \PackageError{foldlab}{There is no number named \detokenize{#1}}{numbers.tex lists the names.}\fi}
\DeclareRobustCommand*\foldlab[1]{\foldlab@get{#1}{value}}
\DeclareRobustCommand*\foldlaberror[1]{\foldlab@get{#1}{error}}
\DeclareRobustCommand*\foldlabpm[1]{\foldlab@get{#1}{both}}
\newcommand*\foldlab@set[4]{\@namedef{foldlab@value@\detokenize{#1}}{#2}%
  \@namedef{foldlab@error@\detokenize{#1}}{#3}\@namedef{foldlab@both@\detokenize{#1}}{#4}}
"""


def named_numbers(results: Iterable[Result]) -> dict[str, Estimate]:
    """study_method_measure for the featured setting; and for every setting, that with its departures."""
    numbers = {}
    for result in results:
        study, view = result.study, view_of(result)
        in_sweeps = {*study.headline, *(measure for table in view.sweep_tables for measure in table.measures)}
        wanted = [
            (setting, suffix, bool(request.swept))
            for request in result.requests
            for setting in request.settings
            for suffix in {departures(study, dict(setting), also) for also in ((), request.swept)}
        ]
        for setting, suffix, swept in [*wanted, (featured(result), (), False)]:
            for method, measures in result.findings[setting].summary.items():
                for measure in measures.keys() & in_sweeps if swept else measures:
                    numbers[_name(study.name, method, measure, *suffix)] = measures[measure]
    return dict(sorted(numbers.items()))


def numbers_tex(numbers: dict[str, Estimate], citation: str) -> str:
    lines = [
        rf"\foldlab@set{{{name}}}" + "".join(f"{{{escape(text)}}}" for text in (*rounded_parts(one), rounded(one)))
        for name, one in numbers.items()
    ]
    return "\n".join([MACROS, *lines, r"\makeatother", rf"\newcommand*\foldlabcitation{{{escape(citation)}}}", ""])


def variables_yml(numbers: dict[str, Estimate], citation: str) -> str:
    """JSON's strings and objects are valid YAML."""
    entries: dict[str, object] = {"foldlab-citation": citation}
    for name, one in numbers.items():
        entries[name] = dict(zip(("value", "error", "pm"), (*rounded_parts(one), rounded(one)), strict=True))
    return "".join(f"{name}: {json.dumps(entry, ensure_ascii=False)}\n" for name, entry in entries.items())


def _name(*parts: str) -> str:
    """A point would start a sub-key in Quarto, so 0.25 is 0p25."""
    return "_".join(re.sub(r"[^A-Za-z0-9-]", "-", part.replace(".", "p")) for part in parts)
