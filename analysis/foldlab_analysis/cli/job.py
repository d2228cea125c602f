"""A command line, checked and turned into work and a place for its output."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldlab.engine.plan import Effort, Options, Request, plan, with_counts
from foldlab.engine.reference import quick_request, reference_requests
from foldlab.engine.settings_file import read_config
from foldlab.errors import InputError, flag
from foldlab.studies import STUDIES
from foldlab.studies.bases.sampling import READING
from foldlab_analysis.output.folder import check_writable
from foldlab_analysis.output.places import formats_of, place_of
lazy from foldlab.auditing.from_file import request_from_file

SCRIPT_STUDIES = ("test-error-bar", "empty-fold", "learning-curves")  # the exact part of the note's script
UNRECORDED = ("jobs", "cluster", "out")  # they change no result
UNSWEPT = ("data", "grid", *READING)  # their commas make no list
PROGRAM = "foldlab"


@dataclass(frozen=True)
class Job:
    kind: str  # "all", "config", "replay" or "study"
    command: str
    requests: list[Request]
    options: Options
    formats: list[str]
    folder: Path
    blocks: Path


def make_job(command: str, given: dict[str, Any]) -> Job:
    """Raise `InputError` for anything that can be seen to be wrong before work starts."""
    options = Options.parse({name: given[name] for name in Options.model_fields if name in given})
    asked = {name: given[name] for name in Effort.model_fields if name in given}
    counts = _split(asked["replicates"]) if command in STUDIES and "," in asked.get("replicates", "") else []
    effort = Effort.parse(asked | ({"replicates": counts[0]} if counts else {}))
    if "quick" in given and (clash := given.keys() & {"config", *Effort.model_fields}):
        raise InputError(f"--quick and {flag(min(clash))} both set the replicates; give only one of them.")
    formats = formats_of(given.get("formats", "svg"))
    recorded = {name: value for name, value in given.items() if name not in UNRECORDED}
    fingerprint = ""
    if "config" in given:
        kind, path = "config", Path(given["config"])
        requests, seed = read_config(path, effort)
        options = options if "seed" in given else options.model_copy(update={"seed": seed})
        recorded["config"] = path.name
        fingerprint = repr([options.seed, *((one.study.name, one.grid, one.effort) for one in requests)])
    elif command == "audit":
        kind, requests = "study", [request_from_file(given, options.seed)]
        recorded["file"], fingerprint = Path(given["file"]).name, requests[0].settings[0].key()
    elif command == "replay":
        kind, requests = "replay", [plan(STUDIES[name], {}, effort) for name in SCRIPT_STUDIES]
    elif command:
        kind, study = "study", STUDIES[command]
        values = {
            name: text if name in UNSWEPT else _split(text)
            for name, text in given.items()
            if name in study.model_fields
        }
        requests = [quick_request(study, values) if "quick" in given else plan(study, values, effort)]
        if counts:
            requests = [with_counts(requests[0], counts)]
        if "data" in given:
            recorded["data"], fingerprint = Path(given["data"]).name, requests[0].grid["data"][0]
        elif any(re.search(r"[:=]", "".join(given.get(name, ""))) for name in ("model", "rival", "grid")):
            fingerprint = repr(recorded)  # a folder's name drops the signs between their parts
    else:
        kind, requests = "all", reference_requests(effort, "quick" in given)
        if options.seed == 0:
            recorded.pop("seed", None)
        if formats == ["svg"]:
            recorded.pop("formats", None)
    words = _words(command, recorded)
    folder, blocks = place_of(given.get("out"), words, fingerprint)
    job = Job(kind, shlex.join([PROGRAM, *words]), requests, options, formats, folder, blocks)
    check_writable(folder, _certain_files(job))
    return job


def _words(command: str, options: dict[str, Any]) -> list[str]:
    """As they would be typed."""
    words = [command] if command else []
    for name, value in options.items():
        if name == "file":
            words.append(value)
        elif value is True:
            words.append(flag(name))
        else:
            for one in value if isinstance(value, list) else [value]:  # --grid can be repeated
                words += [flag(name), one]
    return words


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _certain_files(job: Job) -> list[str]:
    """The files whose names are known before the work. The rest are checked when they are written."""
    replay = ["replay.csv", "replay.md"]
    if job.kind == "replay":
        return replay
    studies = [f"{one.study.name}/{name}" for one in job.requests for name in ("summary.csv", "README.md")]
    front = {"study": [], "config": ["README.md"], "all": ["README.md", "claims.csv", "claims.md", *replay]}
    return studies + front[job.kind]
