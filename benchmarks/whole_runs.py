"""Time whole commands, with the peak memory of all their processes together. Needs Linux and two cores."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import foldlab

RUN_ALL = Path(__file__).resolve().parent.parent / "run_all.py"


def megabytes(pid):
    """Resident memory of a process and its children. What they share counts once."""
    with suppress(OSError):
        kilobytes = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
        children = [one for file in Path(f"/proc/{pid}/task").glob("*/children") for one in file.read_text().split()]
        return sum(map(int, kilobytes)) * 1024 / 1e6 + sum(map(megabytes, children))
    return 0


def command(line, folder=None, compile_anew=False):
    """Seconds and peak megabytes, by default in an empty folder."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if compile_anew else {})
        options = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            "env": environment,
            "cwd": folder or empty,
        }
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen([sys.executable, RUN_ALL, *line.split()], **options)
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            with suppress(subprocess.TimeoutExpired):  # looking often would slow a long run by a tenth
                process.wait(0.1 if time.perf_counter() - start < 3 else 1)
        if process.returncode:
            sys.exit(f"run_all.py {line} failed")
        return time.perf_counter() - start, peak


def api(study, **options):
    def once():
        start = time.perf_counter()
        foldlab.run(study, progress=False, **options)
        return time.perf_counter() - start

    return min(once() for _ in range(2))


def row(what, measured):
    print(f"| {what} | {measured[0]:.1f} s, {measured[1]:,.0f} MB |", flush=True)


if __name__ == "__main__":
    print("| What | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        row("Reference run, compilation included", command("", folder, compile_anew=True))
        row("The same with nothing new to compute", command("", folder))
        row("`export results`", command("export results", folder))
        row("The same with nothing changed", command("export results", folder))
    for line in (
        *("--help", "list", "--quick", "breast-cancer --part scaled-nested"),
        *(f"{study} --replicates 10000" for study in ("risk-estimates", "nested-cv", "error-bars")),
        *(f"risk-estimates --replicates {count}" for count in ("1e6", "5e6", "1e7")),
    ):
        row(f"`{line}`", command(line))
    shifts = [step / 50 for step in range(100)]
    for each in (10_000, 1000):
        ratio = api("risk-estimates", shift=shifts, replicates=each) / api("risk-estimates", replicates=100 * each)
        print(f"| 100 settings of {each:,} replicates against one of {100 * each:,} | {ratio:.2f} times as long |")
    for study, count in (("risk-estimates", 1_000_000), ("risk-estimates", 4_000_000), ("nested-cv", 250_000)):
        one, two = (api(study, replicates=count, jobs=jobs) for jobs in (1, 2))
        print(f"| Two cores against one, {count:,} of {study} | {one / two:.2f} times as fast |", flush=True)
