"""Saved blocks, with real processes wherever one must die."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, contents, finish, run, saved_blocks, start, wait_until

LONG = "risk-estimates --replicates 600000"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    finish(start(f"{LONG} --out out", cwd=folder))
    return contents(folder / "out")


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_goes_on_from_its_last_block(unbroken, name, status):
    process = start(f"{LONG} --jobs 2 --out out", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: len(saved_blocks("out")) >= 2, process)
    process.send_signal(getattr(signal, name))
    finish(process, status)
    before = saved_blocks("out")
    assert not contents("out")
    finish(start(f"{LONG} --jobs 1 --out out"))
    assert before.items() < saved_blocks("out").items()
    assert contents("out") == unbroken


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_worker_processes_end_with_their_parent(name, status):
    line = "risk-estimates --replicates 1e7 --jobs 2 --out out"
    process = start(line, start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: len(saved_blocks("out")) >= 6, process)
    (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))  # a terminal signals the group
    finish(process, status)  # it returns once every process has closed the pipes


@posix
def test_a_full_disk_loses_nothing(unbroken):
    import resource

    finish(start("risk-estimates --replicates 100000 --out out"))
    blocks, files = saved_blocks("out"), contents("out")
    full = start(f"{LONG} --out out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)))
    assert "the same command goes on" in finish(full, status=1)
    assert (saved_blocks("out"), contents("out")) == (blocks, files)
    assert not list(Path("out").rglob("*.draft"))
    finish(start(f"{LONG} --out out"))
    assert blocks.items() < saved_blocks("out").items()
    assert contents("out") == unbroken


def test_two_runs_in_one_folder(unbroken):
    for process in [start(f"{line} --out out") for line in (LONG, LONG, "nested-cv --replicates 30000")]:
        finish(process)
    files = contents("out")
    assert all(files[path] == unbroken[path] for path in unbroken if path != "manifest.json")
    assert all(f'"{path}"'.encode() in files["manifest.json"] for path in files if path != "manifest.json")
    assert "nested-cv/summary.csv" in files


def test_changed_code_reuses_nothing():
    for name in ("sims", "analysis"):
        shutil.copytree(ROOT / name, name)
    command = [sys.executable, shutil.copy(ROOT / "run_all.py", "."), "risk-estimates", "--replicates", "100"]
    before = subprocess.run(command, capture_output=True, check=True).stdout
    kernel = Path("sims/foldlab/kernels/centroid.py")
    kernel.write_text(kernel.read_text().replace("gap[r] * (2 * x", "gap[r] * (3 * x"))
    assert subprocess.run(command, capture_output=True, check=True).stdout != before


def test_only_what_is_new_is_computed(cli):
    def new_blocks(line):
        before = saved_blocks("runs/.blocks")
        cli(f"risk-estimates {line}")
        return len(saved_blocks("runs/.blocks").items() - before.items())

    assert new_blocks("--replicates 60000") == 3
    assert new_blocks("--replicates 60000 --formats pdf") == 0
    assert new_blocks("--replicates 40000") == 0
    assert new_blocks("--replicates 100000") == 2  # the unfilled third block, and a fourth
    assert new_blocks("--replicates 1000 --n 20,40") == 1
    assert new_blocks("--replicates 1000 --n 20,40,60 --shift 1.0") == 1
    assert new_blocks("--replicates 1000 --seed 1") == 1
    assert new_blocks("--replicates 1000 --holdout 0.3") == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[: len(own) // 2],
        lambda own, other: own[:9999] + bytes([own[9999] ^ 1]) + own[10_000:],
        lambda own, other: other,
    ],
    ids=["empty", "cut", "one bit", "another block"],
)
def test_a_damaged_block_is_computed_again(damage):
    sound = run("risk-estimates", replicates=60_000, blocks="blocks").rows()
    before = saved_blocks("blocks")
    first, second, _ = sorted(before)
    first.write_bytes(damage(first.read_bytes(), second.read_bytes()))
    assert run("risk-estimates", replicates=60_000, blocks="blocks").rows() == sound
    assert [path for path, _ in saved_blocks("blocks").items() - before.items()] == [first]
