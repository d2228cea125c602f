"""Text that knows which numbers it quotes, so that the kit's page can offer their names."""

import re
from collections.abc import Iterable

from foldlab import Study
from foldlab.findings import Finding
from foldlab_analysis.output.rounding import brief, in_full

PLACEHOLDER = re.compile(r"<([\w-]+) (\w+)( size)?>")


class Quote(str):
    """One number of a summary, as it is printed."""

    setting: Study
    method: str
    measure: str

    def reading(self, text: str) -> Quote:
        """The same number in other digits."""
        return _quote(text, self.setting, self.method, self.measure)


class Prose(str):
    parts: list[str]  # words and quotes


def cell(finding: Finding, method: str, measure: str) -> str:
    """The number in full, or nothing if the summary lacks it."""
    if not finding.get(method, measure):
        return ""
    return _quote(in_full(finding, method, measure).both, finding.setting, method, measure)


def quoted(finding: Finding, method: str, measure: str, size: bool = False) -> Quote:
    """The number in brief; with `size`, without its sign."""
    estimate, full = finding.summary[method][measure], in_full(finding, method, measure)
    text = full.value if estimate.value.is_integer() and "±" not in full.both else brief(estimate)
    return _quote(text.removeprefix("-") if size else text, finding.setting, method, measure)


def says(finding: Finding, *sentences: str) -> Prose:
    """Fill in each <method measure>, and each <method measure size>. Never give it a user's words."""
    text, parts, done = " ".join(filter(None, sentences)), [], 0
    for place in PLACEHOLDER.finditer(text):
        parts += [text[done : place.start()], quoted(finding, place[1], place[2], bool(place[3]))]
        done = place.end()
    return prose_of([*parts, text[done:]])


def joined(*sentences: str) -> Prose:
    """With spaces between those that are not empty."""
    parts = [part for sentence in sentences if sentence for part in (" ", sentence)]
    return prose_of(parts[1:])


def prose_of(pieces: Iterable[str]) -> Prose:
    parts = [part for piece in pieces for part in parts_of(piece)]
    prose = Prose("".join(parts))
    prose.parts = parts
    return prose


def parts_of(text: str) -> list[str]:
    return text.parts if isinstance(text, Prose) else [text]


def _quote(text: str, setting: Study, method: str, measure: str) -> Quote:
    quote = Quote(text)
    quote.setting, quote.method, quote.measure = setting, method, measure
    return quote
