"""Where blocks are computed: local threads, local processes or a Dask cluster, all through joblib."""

import copyreg
import operator
import os
import signal
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from types import LazyImportType
from typing import Any

lazy import psutil
lazy from joblib import Parallel, cpu_count, delayed, parallel_config
lazy from threadpoolctl import ThreadpoolController

from foldlab.arrays import Values
from foldlab.engine.blocks import Block
from foldlab.engine.memory import collect_rarely
from foldlab.engine.plan import Options
from foldlab.engine.provenance import engine_digest
from foldlab.errors import RunError, refusal

CONNECT_SECONDS = 10
OTHER_CODE = "a worker has another version of foldlab or of a numeric library; install the same on all and restart it"
SECONDS_FOR_PROCESSES = 4  # for each core; threads start at once, but lose a fifth or more in waiting for the GIL

# Catching warnings is not thread-safe, so scikit-learn's fits take turns on a cluster's worker with several threads.
_ONE_AT_A_TIME = threading.RLock()

# A user's study travels to the workers with what it names, and pickle does not know a lazy import.
copyreg.pickle(LazyImportType, lambda lazy: (operator.getitem, ([lazy.resolve()], 0)))


@dataclass
class Workers:
    jobs: int | None = None
    client: Any = None  # a Dask client, if there is a cluster
    _has_processes: bool = False

    def cores(self) -> int:
        return int(sum(self.client.nthreads().values()) if self.client else self.jobs or cpu_count())

    @contextmanager
    def computing(self, blocks: Sequence[Block]) -> Iterator[Iterator[tuple[Block, Values]]]:
        """The blocks with their values, about in their order. The work starts at once."""
        if not blocks:
            yield iter(())
            return

        tasks = _tasks(blocks)
        calls = (delayed(_compute_with_same_code)(task, engine_digest()) for task in tasks)
        with parallel_config(**self._backend(blocks)), warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning)  # cancelled by Ctrl-C or an error
            warnings.filterwarnings("ignore", "A worker stopped while", UserWarning)  # joblib renews one that has grown
            with closing(Parallel(return_as="generator", batch_size=1)(calls)) as results:
                yield zip(chain.from_iterable(tasks), chain.from_iterable(results), strict=True)

    def _backend(self, blocks: Sequence[Block]) -> dict[str, Any]:
        if self.client:
            return {"backend": "dask", "client": self.client, "n_jobs": -1}
        jobs = self.cores() if len(blocks) > 1 else 1
        is_short = sum(block.expected_seconds() or 0.1 for block in blocks) < SECONDS_FOR_PROCESSES * min(jobs, 4)
        suit_threads = all(setting.suits_threads() for setting in {block.setting for block in blocks})
        if jobs == 1 or (suit_threads and is_short and not self._has_processes):
            return {"backend": "threading", "n_jobs": jobs}
        self._has_processes = True
        return process_backend(jobs)


def _tasks(blocks: Sequence[Block]) -> list[list[Block]]:
    """First a task for each model, with one block of each study that uses it; then a task for each other block.

    So the workers compile different kernels side by side, and later find the others' on disk.
    """
    firsts: dict[str, dict[tuple[str, str], Block]] = defaultdict(dict)
    for block in blocks:
        model = str(getattr(block.setting, "rival", None) or getattr(block.setting, "model", ""))
        if model:
            family = model.partition(":")[0]  # without its fixed parameters
            firsts[family].setdefault((block.setting.name, model), block)
    tasks = [list(by_study.values()) for by_study in firsts.values()]
    taken = {block for task in tasks for block in task}
    return tasks + [[block] for block in blocks if block not in taken]


def process_backend(jobs: int) -> dict[str, Any]:
    """joblib's settings for worker processes. Calls with the same settings share the processes."""
    start = {"initializer": follow_parent, "initargs": (os.getpid(),)}
    return {"backend": "loky", "n_jobs": jobs, "inner_max_num_threads": 1, **start}


def follow_parent(pid: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):  # the parent draws the figures, which must not be left for the end
        os.nice(3)
    collect_rarely()
    threading.Thread(target=_end_with, args=(pid,), daemon=True).start()


def _end_with(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


@contextmanager
def start_workers(options: Options) -> Iterator[Workers]:
    with ExitStack() as stack:
        client = _connect(stack, options.cluster) if options.cluster else None
        stack.enter_context(_one_thread_each())
        yield Workers(options.jobs, client)


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Hold the numeric libraries to one thread. Those that are loaded only later learn that from the environment."""
    loaded, asked = ThreadpoolController(), os.environ.get("OMP_NUM_THREADS")
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        with loaded.limit(limits=1):
            yield
    finally:
        if asked is None:
            del os.environ["OMP_NUM_THREADS"]
        else:
            os.environ["OMP_NUM_THREADS"] = asked
        known = {library.filepath for library in loaded.lib_controllers}
        for library in ThreadpoolController().lib_controllers:
            if library.filepath not in known:
                library.set_num_threads(int(asked) if asked and asked.isdecimal() else cpu_count())


def _connect(stack: ExitStack, address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        reason = 'Dask is not installed; in foldlab\'s folder, run: python -m pip install ".[cluster]"'
        raise refusal("cluster", address, reason) from None
    try:
        client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise refusal("cluster", address, f"no Dask scheduler answers there ({error})") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise refusal("cluster", address, f"it has no workers; start one with: dask worker {address}") from None
    try:
        digests = client.run(engine_digest)
    except ImportError:
        raise refusal("cluster", address, "foldlab must be installed on the scheduler and every worker") from None
    if set(digests.values()) != {engine_digest()}:
        raise refusal("cluster", address, OTHER_CODE)
    return client


def _compute_with_same_code(blocks: list[Block], digest: str) -> list[Values]:
    if digest != engine_digest():  # a worker can join after the start
        raise RunError(f"{OTHER_CODE}.")
    with nullcontext() if all(block.setting.suits_threads() for block in blocks) else _ONE_AT_A_TIME:
        return [block.compute() for block in blocks]
