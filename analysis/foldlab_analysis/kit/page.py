"""What index.html says, ready for its template."""

import base64
import shlex
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.errors import flag
from foldlab.measures import Estimate
from foldlab.parameters import describe, show
from foldlab.studies import STUDIES
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.drawing.rendering import Rendered
from foldlab_analysis.output.claims import LEDGER_HEADER, VERDICTS, ledger_cells
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.saved import SavedRun
from foldlab_analysis.output.sections import featured, tables_of, view_of
from foldlab_analysis.views.sentences import sentence

LEADING = ("nested-cv", "risk-estimates", "error-bars", "feature-selection", "group-splits", "selection-remedies")


def index_html(run: SavedRun, figures: Mapping[str, Sequence[tuple[Plot, Rendered]]], citation: str) -> str:
    studies = {name: _study(result, run.manifest["parts"][name], figures[name]) for name, result in run.results.items()}
    leading = [name for name in dict.fromkeys([*LEADING, *studies]) if name in studies][: len(LEADING)]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(files(__package__).joinpath("index.html").read_text(encoding="utf-8")).render(
        studies=studies,
        leading=leading,
        claims=[{**row, "cells": ledger_cells(row)} for row in run.claims],
        ledger_header=LEDGER_HEADER,
        verdicts=VERDICTS,
        citation=citation,
    )


def command_of(request: Request, origin: Mapping[str, Any]) -> str:
    if request.study.name not in STUDIES:
        return str(origin["command"])
    options = {name: ",".join(map(show, values)) for name, values in request.given.items()}
    if "data" in options:  # its label adds a digest to the file's name
        options["data"] = options["data"].rpartition(" (")[0]
    options |= {name: show(value) for name, value in request.effort.model_dump(exclude_none=True).items()}
    options |= {"seed": str(origin["seed"])} if origin["seed"] else {}
    switches = {name for name, values in request.given.items() if values[0] is True}
    words = ["foldlab", request.study.name]
    for name, value in options.items():
        words += [flag(name)] if name in switches else [flag(name), value]
    return shlex.join(words)


def _study(result: Result, origin: Mapping[str, Any], figures: Sequence[tuple[Plot, Rendered]]) -> dict[str, Any]:
    shown = featured(result)
    return {
        "question": result.study.question,
        "finding": sentence(result.findings[shown]),
        "setting": describe(shown.shown_parameters()),
        "figures": [
            {"plot": plot, "alt": drawn.alt, "svg": base64.b64encode(drawn.files["svg"]).decode()}
            for plot, drawn in figures
        ],
        "runs": [
            {
                "command": command_of(request, origin),
                "tables": tables_of(result, request),
                "sliders": {name: list(map(show, request.grid[name])) for name in request.swept},
                "stops": _stops(result, request) if request.swept else [],
            }
            for request in result.requests
        ],
    }


def _stops(result: Result, request: Request) -> list[dict[str, Any]]:
    """What the sliders show at each setting: its finding, and bars on one scale for the whole sweep."""
    view, findings = view_of(result, request), [result.findings[setting] for setting in request.settings]
    lines = (
        view.charts[0].lines if view.charts else {label: (one, "mean") for one, label in view.tables[0].methods.items()}
    )
    bars = [{label: found for label, line in lines.items() if (found := finding.get(*line))} for finding in findings]
    values = [0, *(estimate.value for own in bars for estimate in own.values())]
    low, span = min(values), max(values) - min(values) or 1

    def bar(label: str, estimate: Estimate) -> dict[str, Any]:
        left, width = (min(0, estimate.value) - low) / span, abs(estimate.value) / span
        return {"label": label, "text": rounded(estimate), "left": f"{100 * left:.2f}", "width": f"{100 * width:.2f}"}

    return [
        {
            "key": " ".join(str(request.grid[name].index(getattr(finding.setting, name))) for name in request.swept),
            "finding": sentence(finding),
            "quantity": view.charts[0].label if view.charts else view.tables[0].measures["mean"],
            "bars": [bar(*entry) for entry in own.items()],
        }
        for finding, own in zip(findings, bars, strict=True)
    ]
