"""A real scheduler and two worker processes on the loopback address."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from foldlab.engine import workers
from helpers import ENVIRONMENT, contents, finish, run, saved_blocks, start, wait_until

distributed = pytest.importorskip("distributed")
LINE = "nested-cv --replicates 100000"


@pytest.fixture
def cluster():
    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        process = stack.enter_context(subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        file = Path("scheduler.json")
        scheduler = dask("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"), scheduler)
        address = json.loads(file.read_text())["address"]
        processes = [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, client, processes


def test_a_cluster_gives_the_local_digits_even_if_a_worker_is_killed(cluster):
    address, client, processes = cluster
    finish(start(f"{LINE} --out local"))
    finish(start(f"{LINE} --cluster {address} --out whole"))
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2
    assert min(executed.values()) > 0
    assert sum(executed.values()) >= len(saved_blocks("whole"))
    process = start(f"{LINE} --cluster {address} --out wounded")
    wait_until(lambda: len(saved_blocks("wounded")) >= 3, process)
    processes[0].kill()
    assert len(saved_blocks("wounded")) < len(saved_blocks("whole"))
    finish(process)
    assert contents("whole") == contents("wounded") == contents("local")


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("foldlab.engine.provenance.source_digest", lambda *packages: "other")
    workers.engine_digest.cache_clear()
    try:
        with pytest.raises(ValueError, match="another version"):
            run("nested-cv", replicates=10, cluster=cluster[0])
    finally:
        workers.engine_digest.cache_clear()


def test_an_address_without_a_scheduler_is_refused(cli, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert "no Dask scheduler" in cli(f"{LINE} --cluster 127.0.0.1:{reserved.getsockname()[1]}", status=2)
