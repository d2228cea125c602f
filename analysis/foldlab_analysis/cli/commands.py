"""The command line, which joins simulation and analysis."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foldlab import Result
from foldlab.engine.plan import Options, Request
from foldlab.engine.workers import start_workers
from foldlab.errors import InputError, RunError
from foldlab.studies import STUDIES
from foldlab_analysis.cli.arguments import parse
from foldlab_analysis.cli.job import Job, kit_place, make_job
from foldlab_analysis.output.folder import publish

FIGURES = "figures"  # within the blocks' folder
RESUME = "Finished blocks are saved; the same command goes on from there."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input, 1 for a failed run, 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        command, given = parse(sys.argv[1:] if arguments is None else arguments)
        if command == "list":
            width = max(map(len, STUDIES))
            print("\n".join(f"{name:{width}}  {study.question}" for name, study in STUDIES.items()))
        elif command == "export":
            _export(given)
        else:
            _carry_out(make_job(command, given))
    except InputError as error:
        return _fail(2, str(error))
    except BrokenPipeError:  # the reader of the tables has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except RunError as error:
        return _fail(1, str(error))
    except OSError as error:
        return _fail(1, f"{str(error).rstrip('.')}. {RESUME}")
    except KeyboardInterrupt:
        return _fail(130, f"interrupted. {RESUME}")
    return 0


def _carry_out(job: Job) -> None:
    results = _simulate(job)

    from foldlab.replay import SCRIPT_SEED, replay
    from foldlab_analysis.output.manifest import provenance
    from foldlab_analysis.output.report import Report

    report = Report(job.formats)
    replay_seed = {"replay": job.options.seed, "all": SCRIPT_SEED}.get(job.kind)
    studies = [] if job.kind == "replay" else list(results.values())
    for result in studies:
        report.add_study(result, print_sweeps=job.kind != "all")
    lead: list[str] = []
    if replay_seed is not None:
        replayed = replay(replay_seed)
        table = report.add_replay(replayed, results, replay_seed)
        if job.kind == "replay":
            report.printed.append(table)
        else:
            lead = report.add_claims(results, replayed)
    if job.kind in ("all", "config"):
        report.add_front_page(studies, job.command, lead)
    origin = provenance(job.command, job.options.seed, studies, replay_seed)
    report.draw(job.blocks / FIGURES, job.options.jobs)
    _publish(job.folder, report.files, origin, job.blocks)
    print(*(table.text() for table in report.printed), sep="\n\n\n")
    print(f"\n{job.folder}", flush=True)


def _export(given: dict[str, Any]) -> None:
    from foldlab_analysis.kit.export import kit_files
    from foldlab_analysis.output.manifest import provenance
    from foldlab_analysis.output.saved import load_run

    options, run = Options.parse({"jobs": given.get("jobs")}), load_run(Path(given["run"]))
    folder, blocks = kit_place(Path(given["run"]), given.get("out"))
    files = kit_files(run, blocks / FIGURES, options.jobs)
    _publish(folder, files, provenance(run.manifest["command"], run.manifest["seed"], [], None), blocks)
    print(folder)


def _publish(folder: Path, files: dict[str, bytes], origin: dict[str, Any], blocks: Path) -> None:
    for path in publish(folder, files, origin, blocks / "publish.lock"):
        print(f"foldlab: a file had been edited; that version is kept as {path}", file=sys.stderr)


def _simulate(job: Job) -> dict[str, Result]:
    by_study: dict[str, list[Request]] = {}
    for request in job.requests:
        by_study.setdefault(request.study.name, []).append(request)
        for note in request.notes:
            print(note, file=sys.stderr)
    with start_workers(job.options) as workers:
        return {
            name: Result.of(requests, job.options.seed, job.blocks, workers, progress=True)
            for name, requests in by_study.items()
        }


def _fail(status: int, message: str) -> int:
    print(f"foldlab: {message}", file=sys.stderr)
    return status
