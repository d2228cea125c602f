"""What a run says, and how it treats the machine."""

import io
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

import foldlab
from foldlab.engine import memory, progress, workers
from foldlab.engine.blocks import blocks_of
from foldlab.engine.plan import Effort, plan
from foldlab.studies import STUDIES
from foldlab_analysis.cli import main
from helpers import ENVIRONMENT, audit, finish, saved_blocks, start, wait_until

TWO_STUDIES = 'replicates = 300\n[[run]]\nstudy = "risk-estimates"\nn = [20, 30]\n[[run]]\nstudy = "time-splits"\n'


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_log_gets_the_plan_and_a_line_a_study(capsys):
    Path("two.toml").write_text(TWO_STUDIES)
    assert main(["--config", "two.toml", "--jobs", "1"]) == 0
    first, *others = capsys.readouterr().err.splitlines()
    assert first.startswith("Running 2 studies (3 settings, 900 replicates): about 2 seconds on 1 core")
    assert [line.partition(":")[0] for line in others] == ["risk-estimates", "time-splits"]


def test_a_terminal_gets_one_bar_for_all_studies(monkeypatch):
    Path("two.toml").write_text(TWO_STUDIES)
    monkeypatch.setattr(sys, "stderr", Terminal())
    assert main(["--config", "two.toml"]) == 0
    shown = sys.stderr.getvalue()
    assert shown.count("  0%|") == 1
    assert "done after" not in shown


def test_a_study_that_cannot_guess_its_cost_tells_its_pace(capsys, monkeypatch):
    monkeypatch.setattr(progress, "PACE_KNOWN_AFTER", 0)
    foldlab.audit(Unconverged(), {}, np.arange(40.0)[:, None] % 7.5, np.arange(40) % 2, jobs=1)
    assert [line[:13] for line in capsys.readouterr().err.splitlines()[:2]] == ["Running audit", "At this pace,"]


@pytest.mark.parametrize(
    ("seconds", "words"), [(0.01, "1 second"), (87, "90 seconds"), (400, "7 minutes"), (8000, "2 hours")]
)
def test_durations_are_rounded(seconds, words):
    assert progress.about(seconds) == f"about {words}"


def test_the_expected_time_follows_the_parameters():
    small, large = (
        plan(STUDIES["selection-remedies"], {"model": "tree", "shift": 1, **size}, Effort()).settings[0]
        for size in ({}, {"n": 5000, "d": 100})
    )
    assert large.expected_seconds() > 100 * small.expected_seconds()
    assert blocks_of(large, 0, 100)[0].expected_seconds() < 1


def test_replicates_beyond_the_containers_memory_are_refused(cli, monkeypatch):
    Path("limit").write_text("6000000000\n")
    monkeypatch.setattr(memory, "CONTAINER_LIMIT", Path("limit"))
    assert "need 9.2 GB" in cli("error-bars --replicates 5e7 --jobs 1", status=2)
    assert len(saved_blocks("runs")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_replicates_beyond_the_processs_memory_are_refused():
    import resource

    limited = start(
        "error-bars --replicates 5e7", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)
    )
    assert "GB of memory" in finish(limited, status=2)


def test_libraries_that_a_study_loads_get_one_thread_until_it_ends():
    script = """
import foldlab, joblib, threadpoolctl

def threads():
    import sklearn.cluster
    return max(library["num_threads"] for library in threadpoolctl.threadpool_info() if library["user_api"] == "openmp")

class Late(foldlab.Simulation):
    name = "late"
    def draw(self, rng): return {}
    def score(self, data): return {"threads": threads()}

print(foldlab.run(Late, replicates=2, jobs=1).values()["threads"].max(), threads() == joblib.cpu_count())
"""
    free = {name: value for name, value in ENVIRONMENT.items() if name != "OMP_NUM_THREADS"}
    assert (
        subprocess.run([sys.executable, "-c", script], env=free, capture_output=True, text=True).stdout == "1.0 True\n"
    )


class Unconverged(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.classes_ = np.unique(y)
        time.sleep(0.002)  # so that another thread gets its turn
        warnings.warn("not there yet", ConvergenceWarning, stacklevel=1)
        return self

    def predict(self, x):
        return np.zeros(len(x), int)


def test_threads_of_one_worker_count_their_own_unconverged_fits():
    (setting,) = audit(Unconverged(), {}, np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2).findings
    blocks = blocks_of(setting, 0, 0)
    with ThreadPoolExecutor(3) as threads:
        found = threads.map(lambda block: workers._compute_with_same_code([block], workers.engine_digest()), blocks)
        assert [values["unconverged"].sum() for (values,) in found] == [1] * len(blocks)


def test_a_worker_watches_its_parent_without_asking_who_that_is():
    """On Windows a process keeps its parent's number after the parent has died."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        script = (
            "import pathlib, time; from foldlab.engine.workers import follow_parent; "
            f"follow_parent({parent.pid}); pathlib.Path('ready').touch(); time.sleep(600)"
        )
        with subprocess.Popen([sys.executable, "-c", script], env=ENVIRONMENT) as worker:
            wait_until(lambda: os.path.exists("ready"), parent, worker)
            parent.kill()
            assert worker.wait(timeout=120) == 1


def test_ctrl_c_while_loading_gives_status_130():
    script = """
import sys

class Interrupting:
    def find_spec(self, name, *rest):
        if name == "numpy":
            raise KeyboardInterrupt

sys.meta_path.insert(0, Interrupting())
from foldlab_analysis.cli import main
sys.exit(main(["list"]))
"""
    done = subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "foldlab: interrupted.\n")


@pytest.mark.parametrize("kept", [0, 10, 300])
def test_a_manifest_that_is_cut_short_says_how_to_go_on(cli, kept):
    cli("empty-fold --out out")
    manifest = Path("out/manifest.json")
    manifest.write_bytes(manifest.read_bytes()[:kept])
    assert "cut short" in cli("empty-fold --out out", status=2)


def test_a_flag_of_other_studies_gets_no_far_fetched_suggestion(cli):
    message = cli("time-splits --metric auc", status=2)
    assert "Did you mean" not in message
    assert "risk-estimates" in message
    assert "Did you mean" not in cli("time-splits --verbose", status=2)
