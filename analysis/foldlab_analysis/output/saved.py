"""Reads a finished run back from its folder."""

import csv
import json
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any

from foldlab import Result, Study
from foldlab.auditing.study import Audit
from foldlab.engine.plan import Effort, Request
from foldlab.engine.store import Store
from foldlab.errors import InputError
from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab.result import ROW_COLUMNS
from foldlab.studies import find_study
from foldlab.study import Summary
from foldlab_analysis.output.folder import MANIFEST, read_verified


@dataclass(frozen=True)
class SavedRun:
    manifest: dict[str, Any]
    results: dict[str, Result]
    claims: list[dict[str, str]]  # the rows of claims.csv, if the run has a ledger


def load_run(folder: Path) -> SavedRun:
    manifest, files = read_verified(folder)
    if not manifest["parameters"]:
        raise InputError(f"{folder / MANIFEST} lists no study; give the folder of a run, such as results.")
    results = {name: _result(name, manifest, files, folder) for name in manifest["parameters"]}
    return SavedRun(manifest, results, _rows(files.get("claims.csv", b"")))


def _result(name: str, manifest: dict[str, Any], files: dict[str, bytes], folder: Path) -> Result:
    study, origin = Audit if name == Audit.name else find_study(name), manifest["parts"][name]
    by_setting = groupby(_rows(files[f"{name}/summary.csv"]), lambda row: [*row.values()][: -len(ROW_COLUMNS)])
    findings: dict[Study, Finding] = {}
    for data, (_, rows) in zip(json.loads(files[f"{name}/figure_data.json"]), by_setting, strict=True):
        summary: Summary = {}
        for row in rows:
            estimate = Estimate(float(row["value"]), float(row["mcse"]), int(row["replicates"]))
            summary.setdefault(row["method"], {})[row["measure"]] = estimate
        setting = study.parse(data.pop("setting"))
        findings[setting] = Finding(setting, summary, data, 0)
    requests = []
    for asked, details in zip(manifest["parameters"][name], origin["requests"], strict=True):
        grid = {key: values for key, values in asked.items() if key in study.model_fields}
        settings = [study.parse(dict(zip(grid, values, strict=True))) for values in product(*grid.values())]
        effort = Effort.parse({key: value for key, value in asked.items() if key not in grid})
        existing = [one for one in settings if one in findings]
        requests.append(Request(study, grid, existing, effort, details["left_out"], details["given"]))
    return Result(requests, origin["seed"], findings, folder, Store(folder, study, origin["seed"]))


def _rows(content: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(content.decode().splitlines()))
