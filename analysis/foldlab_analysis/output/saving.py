"""Writes a result that was made in Python as a run's folder."""

import re
from collections.abc import Sequence
from pathlib import Path

from foldlab import Result
from foldlab.errors import InputError, refusal
from foldlab_analysis.output.folder import BLOCKS, FIGURES, LOCK, check_writable, publish
from foldlab_analysis.output.manifest import provenance
from foldlab_analysis.output.places import formats_of, place_of
from foldlab_analysis.output.report import Report

TAKEN = ("readme", "claims", "replay", "manifest", "overview")  # by a run's or a kit's other files


def save_result(result: Result, folder: str, formats: Sequence[str]) -> Path:
    if not isinstance(result, Result):
        raise InputError(f"save takes what foldlab.run or foldlab.audit returns, not a {type(result).__name__}.")
    name = result.study.name
    if not re.fullmatch(r"\w[\w-]{0,79}", name) or name.lower() in TAKEN:
        reason = f"a study's name becomes a folder's, so use letters, digits and hyphens, and not {', '.join(TAKEN)}"
        raise refusal("name", name, reason)
    place, _ = place_of(folder, [name], "")
    check_writable(place, [f"{name}/summary.csv", f"{name}/README.md"])
    report = Report(formats_of(formats if isinstance(formats, str) else ",".join(formats)), command="")
    report.add_figures(result, place / BLOCKS / FIGURES, jobs=1)
    report.add_study(result)
    publish(place, report.files, provenance("", result.seed, [result], None), place / BLOCKS / LOCK)
    return place
