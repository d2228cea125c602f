"""The command line, which joins simulation and analysis."""

import io
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from foldlab import Result
from foldlab.engine.plan import Options
from foldlab.engine.workers import start_workers
from foldlab.errors import InputError, RunError
from foldlab.studies import STUDIES
from foldlab_analysis.cli.arguments import Address, parse
from foldlab_analysis.cli.job import Job, make_job
from foldlab_analysis.output.folder import FIGURES, LOCK, publish
from foldlab_analysis.output.places import kit_place
lazy from foldlab.replay import SCRIPT_SEED, replay
lazy from foldlab_analysis.kit.export import kit_files
lazy from foldlab_analysis.kit.style_file import read_style
lazy from foldlab_analysis.live.server import serve
lazy from foldlab_analysis.output.display import as_text
lazy from foldlab_analysis.output.manifest import provenance
lazy from foldlab_analysis.output.report import Report
lazy from foldlab_analysis.output.saved import load_run
lazy from foldlab_analysis.output.style import Style
lazy from foldlab_analysis.output.tables import Table, wrapped

LIVE_LIBRARIES = ("starlette", "uvicorn", "websockets")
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
        elif command == "serve":
            _serve(given)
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

    replay_seed = {"replay": job.options.seed, "all": SCRIPT_SEED}.get(job.kind)
    studies = [] if job.kind == "replay" else list(results.values())
    printed, headline = [], None
    for result in studies:
        report.add_study(result)
        if job.kind != "all":
            figure = report.main_figure(result.study.name)
            printed.append(as_text(result, figure and str(job.folder / figure), most_rows=None))
    if replay_seed is not None:
        replayed = replay(replay_seed)
        printed = [report.add_replay(replayed, results, replay_seed).text()]
        if job.kind == "all":
            headline = report.add_claims(results, replayed)
            printed = [_where_to_look(job.folder, *headline)]
    if job.kind in ("all", "config"):
        report.add_front_page(studies, headline)
    _publish(job.folder, report.files, provenance(job.command, job.options.seed, studies, replay_seed), job.blocks)
    print(*printed, sep="\n\n\n")
    print(f"\n{job.folder}", flush=True)


def _where_to_look(folder: Path, headline: Table, tally: str) -> str:
    places = {
        "Each study, with its figures and tables:": folder / "README.md",
        "A verdict on each claim:": folder / "claims.md",
        "For a page, slides and LaTeX, run:": shlex.join(["foldlab", "export", str(folder)]),
    }
    listed = "\n".join(f"{what:42}{where}" for what, where in places.items())
    return f"{headline.text()}\n\n{wrapped(tally)}\n\n{listed}"


def _export(given: dict[str, Any]) -> None:
    style = read_style(Path(given["style"])) if "style" in given else Style()
    options, run = Options.parse({"jobs": given.get("jobs")}), load_run(Path(given["run"]))
    folder, blocks = kit_place(Path(given["run"]), given.get("out"))
    files = kit_files(run, style, blocks / FIGURES, options.jobs)
    _publish(folder, files, provenance(run.manifest["command"], run.manifest["seed"], [], None), blocks)
    print(folder)


def _serve(given: dict[str, Any]) -> None:
    options, address = Options.parse({"jobs": given.pop("jobs", None)}), Address.parse(given)
    if not all(map(find_spec, LIVE_LIBRARIES)):
        raise InputError('the live page needs an extra; in foldlab\'s folder, run: python -m pip install ".[live]"')
    with start_workers(options) as workers:
        serve(address.host, address.port, workers.cores())


def _publish(folder: Path, files: dict[str, bytes], origin: dict[str, Any], blocks: Path) -> None:
    for path in publish(folder, files, origin, blocks / LOCK):
        print(f"foldlab: a file had been edited; that version is kept as {path}", file=sys.stderr)


def _simulate_and_draw(job: Job) -> tuple[dict[str, Result], Report]:
    """While the workers compute, this process loads matplotlib and draws the studies that are finished."""

    @cache
    def report() -> Report:
        return Report(job.formats, job.command)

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
