"""A teacher's own digits, decimal mark, words and colours."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from matplotlib.colors import is_color_like
from matplotlib.rcsetup import cycler, validate_cycler

from foldlab_analysis.drawing.plots import PALETTE
from foldlab_analysis.output.prose import Quote, parts_of, prose_of
from foldlab_analysis.output.tables import THIN_SPACE, Table

ANY_NUMBER = "{}"  # in a label
QUOTE = "\ue000"  # a private character, which holds a quote's place while the words around it change
NUMBER = re.compile(rf"{QUOTE}|(?<![\w.])[-−]?\d+(?:,\d{{3}})*(?:\.\d+)?(?:e[-+]?\d+)?(?!\w)")
# Not a number that is typed, as in C=0.1,1.5, and not one within a name, a version, a licence or a DOI
WRITTEN_NUMBER = re.compile(
    r"(?<![\w./=])(?<!\d,)(?<!CC BY )(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?=e[-+]?\d|[^\w/.,]|[.,](?!\w)|$)"
)


@dataclass(frozen=True)
class Style:
    digits: int | None = None  # the most significant ones
    decimal: str = "."
    labels: Mapping[str, str] = field(default_factory=dict)
    matplotlib: Mapping[str, Any] = field(default_factory=dict)  # rcParams

    def changes_text(self) -> bool:
        return self.decimal != "." or bool(self._replacements)

    def text(self, text: str) -> str:
        """In the teacher's words and decimal mark. Quotes keep their names."""
        if not self.changes_text():
            return text
        if isinstance(text, Quote):
            return text.reading(self.text(str(text)))
        parts = parts_of(text)
        quotes = [part.reading(self.number(part)) for part in parts if isinstance(part, Quote)]
        words = "".join(QUOTE if isinstance(part, Quote) else part.replace(QUOTE, "") for part in parts)
        between = self.number(self._relabelled(words)).split(QUOTE)
        return prose_of(_woven(between, quotes)) if quotes else between[0]

    def number(self, text: str) -> str:
        """With the decimal mark. Beside a comma, a thin space groups the thousands."""
        marks = str.maketrans({".": self.decimal} | ({",": THIN_SPACE} if self.decimal == "," else {}))
        return WRITTEN_NUMBER.sub(lambda found: found[0].translate(marks), text)

    def table(self, table: Table) -> Table:
        return replace(
            table,
            title=self.text(table.title),
            header=list(map(self.text, table.header)),
            rows=[list(map(self.text, row)) for row in table.rows],
            note=self.text(table.note),
            lead=list(map(self.text, table.lead)),
        )

    def rc_params(self) -> dict[str, Any]:
        """The teacher's colours take the first places of the palette."""
        if (given := self.matplotlib.get("axes.prop_cycle")) is None:
            return dict(self.matplotlib)
        if isinstance(given, str) and is_color_like(given):
            given = [given]
        colours = validate_cycler(cycler(color=given) if isinstance(given, list) else given).by_key().get("color", [])
        return {**self.matplotlib, "axes.prop_cycle": cycler(color=[*colours, *PALETTE[len(colours) :]])}

    def unused_labels(self, texts: Iterable[str]) -> list[str]:
        """Those of the changed labels that none of these texts has."""
        everything = "\n".join({" ".join(text.split()) for text in texts})
        return [label for label in self._replacements if not re.search(_pattern(label), everything)]

    @cached_property
    def _replacements(self) -> dict[str, str]:
        """The longest first, so that a phrase goes before a word within it."""
        changed = [label for label, new in self.labels.items() if new != label]
        return {label: self.labels[label] for label in sorted(changed, key=len, reverse=True)}

    @cached_property
    def _any_label(self) -> re.Pattern[str]:
        return re.compile("|".join(f"({_pattern(label)})" for label in self._replacements))

    def _relabelled(self, text: str) -> str:
        pairs = list(self._replacements.items())

        def replaced(found: re.Match[str]) -> str:
            label, new = pairs[(found.lastindex or 1) - 1]
            numbers = re.fullmatch(_pattern(label, capture=True), found[0])
            between = new.split(ANY_NUMBER, label.count(ANY_NUMBER))
            return "".join(_woven(between, numbers.groups() if numbers else ()))

        return self._any_label.sub(replaced, text) if pairs else text


def labels_in(text: str) -> list[str]:
    """A text's sentences, as a style file lists them. Those without a word, and parameters, are left out."""
    sentences = re.split(r"(?<=[.?])(?<! al\.) (?=[A-Z])|\n(?=[A-Z])", text)
    labels = (NUMBER.sub(ANY_NUMBER, " ".join(sentence.split())) for sentence in sentences)
    lists = ("Setting: ", "Fixed: ")
    return [label.partition(" ")[0] if label.startswith(lists) else label for label in labels if _has_word(label)]


def _woven(words: Sequence[str], numbers: Sequence[str]) -> list[str]:
    """The words, with a number between each two."""
    pieces = [words[0]]
    for number, after in zip(numbers, words[1:], strict=True):
        pieces += [number, after]
    return pieces


def _has_word(label: str) -> bool:
    return bool(re.search(r"[^\W\d_]", label)) and not re.fullmatch(r"\S+=\S+", label)


def _pattern(label: str, capture: bool = False) -> str:
    """The label as whole words."""
    number = f"({NUMBER.pattern})" if capture else f"(?:{NUMBER.pattern})"
    return rf"(?<![\w-]){number.join(map(re.escape, label.split(ANY_NUMBER)))}(?![\w-])"
