"""Values under stable names, for LaTeX and Quarto."""

import json
import re
from collections.abc import Iterable
from itertools import product

from foldlab import Result, Study
from foldlab.engine.plan import Request
from foldlab.parameters import show
from foldlab_analysis.kit import latex
from foldlab_analysis.output import tables
from foldlab_analysis.output.naming import departures, featured
from foldlab_analysis.output.prose import Quote
from foldlab_analysis.output.rounding import Rounded, in_full
from foldlab_analysis.output.style import Style
from foldlab_analysis.views.registry import view_of

MACROS = r"""% \foldlab{NAME} is a value, \foldlaberror{NAME} its Monte Carlo error, and \foldlabpm{NAME} both.
% For a second kit, write \def\foldlabkit{b} before its \input, and then \foldlab[b]{NAME}.
\makeatletter
\providecommand*\foldlabkit{}
\def\foldlab@get#1#2#3{\ifcsname foldlab@#1@\detokenize{#2@#3}\endcsname
  \csname foldlab@#1@\detokenize{#2@#3}\expandafter\endcsname\else
  \PackageError{foldlab}{There is no number named \detokenize{#3}}{numbers.tex lists the names.}\fi}
\ifdefined\foldlabcitation\else
  \DeclareRobustCommand*\foldlab[2][]{\foldlab@get{value}{#1}{#2}}
  \DeclareRobustCommand*\foldlaberror[2][]{\foldlab@get{error}{#1}{#2}}
  \DeclareRobustCommand*\foldlabpm[2][]{\foldlab@get{both}{#1}{#2}}
  \DeclareRobustCommand*\foldlabcitation{\foldlab@get{value}{}{foldlab-citation}}
\fi
% In the body, a later kit takes over. In the preamble, a name with two values must not pick one in silence.
\def\foldlab@one#1#2#3{\edef\foldlab@key{foldlab@#1@\foldlabkit\detokenize{@#2}}\def\foldlab@new{#3}%
  \ifx\@onlypreamble\@notprerr\else\ifcsname\foldlab@key\endcsname
    \expandafter\ifx\csname\foldlab@key\endcsname\foldlab@new\else\def\foldlab@new{\foldlab@clash{#2}}\fi\fi\fi
  \expandafter\let\csname\foldlab@key\endcsname\foldlab@new}
\def\foldlab@clash#1{\PackageError{foldlab}{Two kits give \detokenize{#1} different values.
  Name one: see the top of numbers.tex}{}}
\def\foldlab@set#1#2#3#4{\foldlab@one{value}{#1}{#2}\foldlab@one{error}{#1}{#3}\foldlab@one{both}{#1}{#4}}
\def\foldlab@cite#1{\edef\foldlab@key{foldlab@value@\foldlabkit\detokenize{@foldlab-citation}}%
  \ifcsname\foldlab@key\endcsname\expandafter\g@addto@macro\csname\foldlab@key\endcsname{ #1}%
  \else\@namedef{\foldlab@key}{#1}\fi}
"""


class Numbers:
    """study_method_measure for the quoted setting; and for every setting, that with its departures."""

    def __init__(self, results: Iterable[Result], style: Style) -> None:
        self.style = style
        self.named: dict[str, Rounded] = {}
        self._owners: dict[str, tuple[Study, str, str]] = {}  # by name: the setting, method and measure
        self._results = {result.study: (result, featured(result)) for result in results}
        for result, quoted in self._results.values():
            self._add_settings(result)
            for method, measures in result.findings[quoted].summary.items():
                for measure in measures:
                    self._add(result, quoted, method, measure, ())
            for parameter, value in quoted:
                if value is not None:
                    self._add_parameter(result.study.name, parameter, value)

    def name_of(self, quote: Quote) -> str:
        """A number that the page quotes gets a name, if it has none yet."""
        result, quoted = self._results[type(quote.setting)]
        suffix = () if quote.setting == quoted else self._suffix(result, quote.setting)
        return self._add(result, quote.setting, quote.method, quote.measure, suffix)

    def tex(self, citation: str) -> str:
        lines = [
            rf"\foldlab@set{{{name}}}" + "".join(f"{{{latex.escape(text)}}}" for text in number)
            for name, number in sorted(self.named.items())
        ]
        ending = [rf"\foldlab@cite{{{latex.escape(citation)}}}", r"\def\foldlabkit{}", r"\makeatother", ""]
        return "\n".join([MACROS, *lines, *ending])

    def yaml(self, citation: str) -> str:
        """JSON's strings and objects are valid YAML. Quarto reads each value as Markdown."""
        entries: dict[str, object] = {"foldlab-citation": tables.escape(citation)}
        for name, number in sorted(self.named.items()):
            entries[name] = dict(zip(("value", "error", "pm"), map(tables.escape, number), strict=True))
        return "".join(f"{name}: {json.dumps(entry, ensure_ascii=False)}\n" for name, entry in entries.items())

    def _add_settings(self, result: Result) -> None:
        study = result.study
        in_sweeps = {*study.headline, *(one for table in view_of(result).sweep_tables for one in table.measures)}
        for request in result.requests:
            for setting in request.settings:
                shortest = departures(study, dict(setting), _required(request))
                suffixes = sorted({shortest, departures(study, dict(setting), request.swept)} - {()})
                for method, measures in result.findings[setting].summary.items():
                    named = [measure for measure in measures if measure in in_sweeps or not request.swept]
                    for measure, suffix in product(named, suffixes):
                        self._add(result, setting, method, measure, suffix)

    def _suffix(self, result: Result, setting: Study) -> tuple[str, ...]:
        """A parameter without a default is named only where nothing else tells the setting apart."""
        request = next(request for request in result.requests if setting in request.settings)
        shortest = departures(result.study, dict(setting), _required(request))
        return shortest or departures(result.study, dict(setting), request.given)

    def _add(self, result: Result, setting: Study, method: str, measure: str, suffix: tuple[str, ...]) -> str:
        name = wanted = _name(result.study.name, method, measure, *suffix)
        owner, copies = (setting, method, measure), 1
        while self._owners.setdefault(name, owner) != owner:  # labels such as C+ and C- are spelt alike
            copies += 1
            name = f"{wanted}_{copies}"
        self.named[name] = Rounded(*map(self.style.number, in_full(result.findings[setting], method, measure)))
        return name

    def _add_parameter(self, study: str, parameter: str, value: object) -> None:
        text = self.style.number(show(value)) if isinstance(value, float) else show(value)
        # Both spellings of max_k work: with a hyphen like every other part of a name, and as it is typed.
        for name in (_name(study, parameter), _name(study, *parameter.split("_"))):
            self.named.setdefault(name, Rounded(text, "0", text))


def _required(request: Request) -> list[str]:
    """The swept parameters that have no default to depart from."""
    return [name for name in request.swept if request.study.model_fields[name].is_required()]


def _name(*parts: str) -> str:
    """A point would start a sub-key in Quarto, so 0.25 is 0p25. Other signs go by their code, so none get lost."""

    def spelt(sign: re.Match[str]) -> str:
        return "-" if sign[0].isascii() else f"u{ord(sign[0]):x}"

    return "_".join(re.sub(r"[^A-Za-z0-9-]", spelt, part.replace(".", "p")) for part in parts)
