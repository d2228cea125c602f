"""Where a run or a kit goes, and in which formats."""

import hashlib
import os
import re
from pathlib import Path

from foldlab.errors import refusal
from foldlab_analysis.output.folder import BLOCKS, KIT_PAGE, check_writable

RESULTS, RUNS = Path("results"), Path("runs")
FORMATS = ("svg", "pdf", "png")
MAX_NAME = 80


def kit_place(run: Path, out: str | None) -> tuple[Path, Path]:
    """The kit's folder and that of its saved drawings."""
    folder, blocks = place_of(out, ["kit", run.resolve().name], "")
    check_writable(folder, [KIT_PAGE, "numbers.tex", "_variables.yml", "references.bib", "style.toml", "_quarto.yml"])
    return folder, blocks


def formats_of(text: str) -> list[str]:
    formats = list(dict.fromkeys(part.strip() for part in text.lower().split(",")))
    if not set(formats) <= set(FORMATS):
        raise refusal("formats", text, f"it must be one or more of {','.join(FORMATS)}")
    return formats


def place_of(out: str | None, words: list[str], fingerprint: str) -> tuple[Path, Path]:
    """The run's folder and that of its blocks. Without words, it is the reference run."""
    if out is None:
        return RUNS / _folder_name(words, fingerprint) if words else RESULTS, RUNS / BLOCKS
    if not out:
        raise refusal("out", out, "it must name a folder")
    folder = Path(os.path.expanduser(out))
    if not any(_holds_reference(place) for place in (folder.resolve(), *folder.resolve().parents)):
        return folder, folder / BLOCKS
    if words or not _holds_reference(folder.resolve()):
        raise refusal("out", out, "only the unchanged reference run writes to results/; choose another folder")
    return folder, RUNS / BLOCKS


def _holds_reference(folder: Path) -> bool:
    """This working folder's results/, or another checkout's."""
    elsewhere = folder.name == RESULTS.name and (folder.parent / "run_all.py").exists()
    return folder == RESULTS.resolve() or elsewhere


def _folder_name(words: list[str], fingerprint: str) -> str:
    """Such as nested-cv_n-60."""
    name = "".join(f"_{word[2:]}" if word.startswith("--") else f"-{word}" for word in words)
    name = re.sub(r"[^\w.-]+", "-", name).lstrip("_-")
    if fingerprint or len(name) > MAX_NAME:
        return f"{name[:MAX_NAME]}_{hashlib.sha256(f'{name}{fingerprint}'.encode()).hexdigest()[:8]}"
    return name
