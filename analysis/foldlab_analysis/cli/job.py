"""A command line, checked and turned into work and a place for its output."""

import hashlib
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldlab.engine.plan import Effort, Options, Request, plan, with_counts
from foldlab.engine.reference import quick_request, reference_requests
from foldlab.engine.settings_file import read_config
from foldlab.errors import InputError, flag, refusal
from foldlab.studies import STUDIES
from foldlab.studies.bases.sampling import READING
from foldlab_analysis.output.folder import BLOCKS, KIT_PAGE, check_writable
lazy from foldlab.auditing.from_file import request_from_file

RESULTS, RUNS = Path("results"), Path("runs")
FORMATS = ("svg", "pdf", "png")
SCRIPT_STUDIES = ("test-error-bar", "empty-fold", "learning-curves")  # the exact part of the note's script
UNRECORDED = ("jobs", "cluster", "out")  # they change no result
UNSWEPT = ("data", "grid", *READING)  # their commas make no list
PROGRAM = "foldlab"
MAX_NAME = 80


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


def kit_place(run: Path, out: str | None) -> tuple[Path, Path]:
    """The kit's folder and that of its saved drawings."""
    folder, blocks = place_of(out, ["kit", run.resolve().name], "")
    check_writable(folder, [KIT_PAGE, "numbers.tex", "_variables.yml", "references.bib", "style.toml", "_quarto.yml"])
    return folder, blocks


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


def formats_of(text: str) -> list[str]:
    formats = list(dict.fromkeys(_split(text.lower())))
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


def _certain_files(job: Job) -> list[str]:
    """The files whose names are known before the work. The rest are checked when they are written."""
    replay = ["replay.csv", "replay.md"]
    if job.kind == "replay":
        return replay
    studies = [f"{one.study.name}/{name}" for one in job.requests for name in ("summary.csv", "README.md")]
    front = {"study": [], "config": ["README.md"], "all": ["README.md", "claims.csv", "claims.md", *replay]}
    return studies + front[job.kind]
