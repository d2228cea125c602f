"""Settings files: several studies and settings in one TOML file."""

import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from foldlab.engine.plan import Effort, Options, Request, plan
from foldlab.errors import InputError, refusal, unknown
from foldlab.simulation import Simulation
from foldlab.studies import find_study

FORMAT = 2
TOP_LEVEL_KEYS = ("format", "seed", *Effort.model_fields, "run")


def read_config(path: Path, override: Effort) -> tuple[list[Request], int]:
    """The file's requests and its seed. An effort given in `override` replaces all of the file's."""
    given = read_toml("config", path)
    try:
        document = _normalised(given)
        return _requests(document, override, path.parent), Options.parse(_take(document, ["seed"])).seed
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_toml(option: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise refusal(option, path, f"it cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: this is not valid TOML. {error}") from None


def _requests(document: dict[str, Any], override: Effort, folder: Path) -> list[Request]:
    for key in document:
        if key not in TOP_LEVEL_KEYS:
            raise InputError(f"{unknown('key', key, TOP_LEVEL_KEYS)} A study and its parameters go under [[run]].")
    version = str(document.get("format", ""))
    if version not in ("", "1", str(FORMAT)):
        raise refusal("format", version, f"this foldlab reads the formats 1 and {FORMAT}")
    runs = document.get("run")
    if not runs or not isinstance(runs, list) or not all(isinstance(run, dict) for run in runs):
        raise InputError("there is nothing to run; begin each study with the line [[run]], in double brackets.")
    shared = _take(document, Effort.model_fields)
    Effort.parse(shared)
    requests = []
    for number, run in enumerate(runs, start=1):
        try:
            requests.append(_request(_normalised(run), shared, override, version, folder))
        except InputError as error:
            raise InputError(f"run {number}: {error}") from None
    return requests


def _request(run: dict[str, Any], shared: Mapping[str, Any], override: Effort, version: str, folder: Path) -> Request:
    if "study" not in run:
        for key in get_close_matches("study", run, n=1):
            raise unknown("key", key, ["study"])
        raise InputError('it needs a line such as study = "risk-estimates".')
    if "seed" in run:
        raise InputError("seed belongs at the top of the file, above the first [[run]]: all runs share it.")
    for key in ("jobs", "cluster", "out", "formats"):
        if key in run:
            raise InputError(f"{key} belongs on the command line, as --{key}.")
    study = find_study(str(run.pop("study")))
    effort = Effort.parse(_take(run, Effort.model_fields) or shared)
    effort = effort if override == Effort() else override
    if version == "1" and effort == Effort() and issubclass(study, Simulation):
        effort = Effort(replicates=study.default_replicates)  # format 1 gave that count to every setting
    if version != str(FORMAT):  # files of format 1 did not have to say so
        run = renamed_since_format_1(study.name, run)
    if isinstance(run.get("data"), str):
        run["data"] = folder / Path(run["data"]).expanduser()
    return plan(study, run, effort)


def renamed_since_format_1(study: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by parameter, under today's names."""
    if study != "selection-remedies" or "model" in values:
        return dict(values)
    return {"model" if name == "learner" else name: value for name, value in values.items()}


def _normalised(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys may be spelt as the flags are, and in any letter case."""
    result = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name in result:
            raise InputError(f"{name} is given twice.")
        result[name] = value
    return result


def _take(table: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: table.pop(key) for key in keys if key in table}
