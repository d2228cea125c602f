"""Reads a finished run back from its folder."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any

from foldlab import Result, Study
from foldlab.auditing.study import Account, Audit
from foldlab.engine.plan import Effort, Request, grid_of
from foldlab.engine.settings_file import renamed_since_format_1
from foldlab.engine.store import Store
from foldlab.errors import InputError
from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab.parameters import Labelled
from foldlab.result import ROW_COLUMNS
from foldlab.studies import find_study
from foldlab.study import OfCandidate, Summary
from foldlab_analysis.output.folder import MANIFEST, read_verified
from foldlab_analysis.output.stand_in import stand_in, with_tuples
from foldlab_analysis.output.tables import as_typed


@dataclass(frozen=True)
class SavedRun:
    manifest: dict[str, Any]
    results: dict[str, Result]
    claims: list[dict[str, str]]  # the rows of claims.csv, if the run has a ledger


def load_run(folder: Path) -> SavedRun:
    manifest, files = read_verified(folder)
    if not manifest["parameters"]:
        raise InputError(f"{folder / MANIFEST} lists no study; give the folder of a run, such as results.")
    try:
        results = {name: _result(name, manifest, files, folder) for name in manifest["parameters"]}
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{folder / MANIFEST} is not as foldlab wrote it ({error!r}); run its command again."
        ) from None
    return SavedRun(manifest, results, _rows(files.get("claims.csv", b"")))


def _result(name: str, manifest: dict[str, Any], files: dict[str, bytes], folder: Path) -> Result:
    origin = manifest["parts"][name]
    study = _study(name, origin)
    parameter_cells = slice(-len(ROW_COLUMNS) - study.has_candidates)
    by_setting = groupby(_rows(files[f"{name}/summary.csv"]), lambda row: [*row.values()][parameter_cells])
    findings: dict[Study, Finding] = {}
    for data, (_, rows) in zip(json.loads(files[f"{name}/figure_data.json"]), by_setting, strict=True):
        summary: Summary = {}
        for row in rows:
            estimate = Estimate(float(row["value"]), float(row["mcse"]), int(row["replicates"]))
            method, measure = as_typed(row["method"]), as_typed(row["measure"])
            if study.has_candidates and row["candidate"]:
                method = OfCandidate(method, as_typed(row["candidate"]))
            summary.setdefault(method, {})[measure] = estimate
        setting = _setting(study, renamed_since_format_1(name, data.pop("setting")), origin.get("labels", ()))
        if study is Audit and "protocol" not in data:
            data = _account_of_format_1(dict(setting), summary, data)
        findings[setting] = Finding(setting, summary, data, 0)
    described = zip(manifest["parameters"][name], origin["requests"], strict=True)
    requests = [_request(study, asked, details, list(findings)) for asked, details in described]
    return Result(requests, origin["seed"], findings, folder, Store(folder, study, origin["seed"]))


def _study(name: str, origin: dict[str, Any]) -> type[Study]:
    if "study" in origin:  # a user's own
        return stand_in(name, origin["study"])
    return Audit if name == Audit.name else find_study(name)


def _setting(study: type[Study], values: dict[str, Any], labels: Sequence[str]) -> Study:
    values = {name: with_tuples(value) for name, value in values.items()}
    if not labels:
        return study.parse(values)
    # A user's estimator is not saved, so nothing can be checked against it.
    return study.model_construct(None, **values | {name: Labelled(values[name], None, "") for name in labels})


def _account_of_format_1(setting: dict[str, Any], summary: Summary, data: dict[str, Any]) -> dict[str, Any]:
    """Such an audit left nothing out, and its interval had another method, which the reader must be told."""
    warning = (
        "This run is from an earlier foldlab. Its score is the mean of the folds' scores, and its interval, which lies "
        f"around the pooled score of {summary['nested']['pooled'].value:.4g}, is too narrow. Run the audit again."
    )
    protocol = f"nested cross-validation of {data['rows']:,} rows (folds = {setting['folds']})"
    score = f"{setting['metric']} of {setting['model']}"
    grid: list[dict[str, float | str]] = [{"candidate": label} for label in data["candidates"]]
    return Account(score, protocol, [warning, *data["notes"]], [], data["candidates"], grid, data["rows"])._asdict()


def _request(study: type[Study], asked: dict[str, Any], details: dict[str, Any], saved: list[Study]) -> Request:
    asked = renamed_since_format_1(study.name, asked)
    names = [name for name in asked if name in study.model_fields]
    if "settings" not in details:  # a study's part of a folder stays in format 1 until that study runs again
        combinations = product(*(asked[name] for name in names))
        wanted = [study.parse(dict(zip(names, values, strict=True))) for values in combinations]
        numbers = {setting: number for number, setting in enumerate(saved)}
        details = {
            "given": renamed_since_format_1(study.name, details["given"]),
            "notes": details["left_out"],
            "settings": [numbers[setting] for setting in wanted if setting in numbers],
        }
    settings = [saved[number] for number in details["settings"]]
    effort = Effort.parse({key: value for key, value in asked.items() if key not in names})
    grid = grid_of(settings, names)
    return Request(study, grid, settings, effort, details["notes"], {name: grid[name] for name in details["given"]})


def _rows(content: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))
