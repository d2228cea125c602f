"""The style file: reading a teacher's, and writing the one that each kit holds."""

import json
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager

from foldlab.engine.settings_file import read_toml
from foldlab.errors import InputError, unknown
from foldlab_analysis.drawing.plots import PALETTE
from foldlab_analysis.output.style import ANY_NUMBER, Style, labels_in

KEYS = ("digits", "decimal", "labels", "matplotlib")
MARKS = (".", ",", "·")
MOST_DIGITS, MOST_LABELS = 12, 5000
LIMITS = {"savefig.dpi": 1200, "figure.dpi": 1200}
# The first would run labels as LaTeX or as formulas, and the others are no matter of style.
FIXED = ("text.usetex", "text.parse_math", "axes.formatter.use_mathtext", "backend", "interactive", "svg.hashsalt")
TOP = """\
# Edit a copy of this file, then run: foldlab export RUN --style FILE

# The most significant digits of any number
{digits}

# The decimal mark
decimal = {decimal}

# Any of matplotlib's rcParams, such as "font.family" = "serif".
# The first six colours go to lines and points in turn. The next two are the grey and the ink.
[matplotlib]
{matplotlib}

# Our text on the left, and yours on the right; {{}} stands for a number.
# A word or phrase of your own on the left is replaced wherever it stands.
[labels]
"""


def read_style(path: Path) -> Style:
    """Raise `InputError` for anything that cannot work."""
    document = read_toml("style", path)
    try:
        return _style(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def style_toml(style: Style, texts: Iterable[str]) -> str:
    """The style, with every label of these texts."""
    listed = sorted(_labels_of(texts), key=lambda label: (len(label) > 40, label.casefold(), label))
    settings = {"axes.prop_cycle": list(PALETTE), **style.matplotlib}
    top = TOP.format(
        digits=f"digits = {style.digits}" if style.digits else "# digits = 3",
        decimal=_toml(style.decimal),
        matplotlib=_lines(settings),
    )
    return f"{top}{_lines({**dict(zip(listed, listed, strict=True)), **style.labels})}\n"


def check_labels(style: Style, texts: Iterable[str]) -> list[str]:
    """Refuse a label that looks misspelt. Return the other unused ones, which may be for another run's kit."""
    texts = list(texts)
    unused, unlisted = style.unused_labels(texts), _labels_of(texts) - style.labels.keys()
    for label in unused:
        if nearest := get_close_matches(label, unlisted, n=1, cutoff=0.75 if len(label) < 10 else 0.9):
            raise InputError(f"the style's label {label!r} is not in this kit. Did you mean {nearest[0]!r}?")
    return unused


def _style(document: Mapping[str, Any]) -> Style:
    given = {key.lower(): value for key, value in document.items()}
    for key in given:
        if key not in KEYS:
            raise unknown("key", key, KEYS)
    digits, decimal = given.get("digits"), given.get("decimal", ".")
    if digits is not None and not (type(digits) is int and 1 <= digits <= MOST_DIGITS):
        raise InputError(f"digits = {digits!r} is not allowed: it must be a whole number from 1 to {MOST_DIGITS}.")
    if decimal not in MARKS:
        raise InputError(f"decimal = {decimal!r} is not allowed: it must be one of {', '.join(map(repr, MARKS))}.")
    for section in ("labels", "matplotlib"):
        if not isinstance(given.get(section, {}), dict):
            raise InputError(f"{section} must be a section that begins with [{section}].")
    return Style(digits, decimal, _labels(given.get("labels", {})), _rc_params(given.get("matplotlib", {})))


def _labels(section: Mapping[str, Any]) -> dict[str, str]:
    if len(section) > MOST_LABELS:
        raise InputError(f"there are {len(section):,} labels; the limit is {MOST_LABELS:,}.")
    for label, new in section.items():
        if label in ("digits", "decimal") and new != label:
            raise InputError(f"{label} stands under [labels]; move it above the first section.")
        if not isinstance(new, str) or not label.replace(ANY_NUMBER, "").strip():
            raise InputError(f'the label {label!r} must have a text on each side, as in "Bias" = "Sesgo".')
        if ANY_NUMBER in label and new.count(ANY_NUMBER) != label.count(ANY_NUMBER):
            raise InputError(f"the label {label!r} and its replacement must have equally many {ANY_NUMBER}.")
    return {" ".join(label.split()): " ".join(new.split()) for label, new in section.items()}


def _rc_params(section: Mapping[str, Any]) -> dict[str, Any]:
    settings = _flattened(section)
    for name, value in settings.items():
        if name in ("digits", "decimal"):
            raise InputError(f"{name} stands under [matplotlib]; move it above the first section.")
        if name not in matplotlib.rcParams:
            nearest = get_close_matches(name, list(matplotlib.rcParams), n=1, cutoff=0)
            raise InputError(f"unknown matplotlib setting {name!r}. Did you mean {nearest[0]}?")
        if name in FIXED:
            raise InputError(f"the matplotlib setting {name} cannot be changed in a kit.")
        try:
            checked: Any = matplotlib.RcParams(Style(matplotlib={name: value}).rc_params())
        except (ValueError, TypeError) as error:
            raise InputError(f"{name} = {value!r} is not allowed: {error}") from None
        if name in LIMITS and checked[name] != "figure" and not 10 <= checked[name] <= LIMITS[name]:
            raise InputError(f"{name} = {value!r} is not allowed: it must be from 10 to {LIMITS[name]}.")
        if name == "font.family":
            settings[name] = _installed(checked[name])
    return settings


def _installed(families: list[str]) -> list[str]:
    """For each missing one, matplotlib would print a warning for each text and then use its own font."""
    known = [*font_manager.get_font_names(), *font_manager.font_family_aliases]
    if found := [family for family in families if family.lower() in map(str.lower, known)]:
        return found
    nearest = get_close_matches(" ".join(families), known, n=1, cutoff=0)
    raise InputError(f"the font {' or '.join(families)!r} is not installed. Did you mean {nearest[0]!r}?")


def _flattened(section: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads font.size without quotes as a table font with the key size."""
    settings: dict[str, Any] = {}
    for key, value in section.items():
        settings |= _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return settings


def _labels_of(texts: Iterable[str]) -> set[str]:
    return {label for text in set(texts) for label in labels_in(text)}


def _lines(entries: Mapping[str, Any]) -> str:
    return "\n".join(f"{_toml(key)} = {_toml(value)}" for key, value in entries.items())


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are valid TOML."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
