"""Time whole commands, with their peak memory. Needs Linux and two cores."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import foldlab

RUN_ALL = Path(__file__).resolve().parent.parent / "run_all.py"


def command(line, compile_anew=False):
    """Seconds and peak megabytes, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if compile_anew else {})
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, RUN_ALL, *line.split()], cwd=folder, env=environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"run_all.py {line} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def api(study, **options):
    def once():
        start = time.perf_counter()
        foldlab.run(study, progress=False, **options)
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def row(what, result):
    print(f"| {what} | {result} |", flush=True)


if __name__ == "__main__":
    print("| What | Result |\n|---|---|")
    row("Reference run, compilation included", "{:.1f} s, {:.0f} MB".format(*command("", compile_anew=True)))
    for line in ("--help", "list", "--quick", "risk-estimates --replicates 10000"):
        row(f"`{line}`", "{:.2f} s, {:.0f} MB".format(*min(command(line) for _ in range(3))))
    for count in (1_000_000, 5_000_000, 10_000_000):
        row(
            f"risk-estimates, {count:,} replicates",
            "{:.1f} s, {:.0f} MB".format(*command(f"risk-estimates --replicates {count}")),
        )
    for study, count in (("risk-estimates", 2_000_000), ("nested-cv", 200_000)):
        one, two = (api(study, replicates=count, jobs=jobs) for jobs in (1, 2))
        row(f"{study}, two cores against one", f"{one / two:.2f} times as fast")
    shifts = [step / 50 for step in range(100)]
    for each in (10_000, 1000):
        ratio = api("risk-estimates", shift=shifts, replicates=each) / api("risk-estimates", replicates=100 * each)
        row(f"100 settings of {each:,} replicates against one of {100 * each:,}", f"{ratio:.2f} times as long")
