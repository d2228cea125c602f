"""The command line, which joins simulation and analysis."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldlab import Result
from foldlab.engine.plan import Options
from foldlab.engine.workers import start_workers
from foldlab.errors import InputError, RunError
from foldlab.studies import STUDIES
from foldlab_analysis.cli.arguments import parse
from foldlab_analysis.cli.job import Job, kit_place, make_job
from foldlab_analysis.output.folder import publish

if TYPE_CHECKING:
    from foldlab_analysis.output.report import Report

FIGURES = "figures"  # within the blocks' folder
RESUME = "Finished blocks are saved; the same command goes on from there."


def run_command(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        command, given = parse(arguments)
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
    except MemoryError:
        return _fail(1, f"the memory ran out; try fewer --jobs. {RESUME}")
    return 0


def _carry_out(job: Job) -> None:
    results, report = _simulate_and_draw(job)

    from foldlab.replay import SCRIPT_SEED, replay
    from foldlab_analysis.output.manifest import provenance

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


def _simulate_and_draw(job: Job) -> tuple[dict[str, Result], "Report"]:
    """While the workers compute, this process loads matplotlib and draws the studies that are finished."""

    @cache
    def report() -> "Report":
        from foldlab_analysis.output.report import Report

        return Report(job.formats)

    for request in job.requests:
        for note in request.notes:
            print(note, file=sys.stderr)
    names, results = list(dict.fromkeys(request.study.name for request in job.requests)), {}
    with (
        start_workers(job.options) as workers,
        closing(Result.each(job.requests, job.options.seed, job.blocks, workers, True, meanwhile=report)) as finished,
    ):
        for result in finished:
            results[result.study.name] = result
            if job.kind != "replay" and len(results) < len(names):
                report().add_figures(result, job.blocks / FIGURES, jobs=1)
    if job.kind != "replay":
        report().add_figures(result, job.blocks / FIGURES, job.options.jobs)  # the last has the workers to itself
    return {name: results[name] for name in names}, report()


def _fail(status: int, message: str) -> int:
    print(f"foldlab: {message}", file=sys.stderr)
    return status
