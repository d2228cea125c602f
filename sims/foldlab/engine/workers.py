"""Where blocks are computed: local threads, local processes or a Dask cluster, all through joblib."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from foldlab.arrays import Values
from foldlab.engine.blocks import Block
from foldlab.engine.plan import Options
from foldlab.engine.provenance import engine_digest
from foldlab.errors import RunError, refusal

CONNECT_SECONDS = 10
OTHER_CODE = "a worker has another version of foldlab or of a numeric library; install the same on all and restart it"
FEWEST_FOR_PROCESSES = 100  # blocks; threads start at once, but lose a tenth or more in waiting for the GIL


@dataclass
class Workers:
    jobs: int | None = None
    client: Any = None  # a Dask client, if there is a cluster
    _has_processes: bool = False

    @contextmanager
    def computing(self, blocks: Sequence[Block]) -> Iterator[Iterator[Values]]:
        """The values of one study's blocks, in their order."""
        if not blocks:
            yield iter(())
            return
        from joblib import Parallel, cpu_count, delayed, parallel_config

        jobs = (self.jobs or cpu_count()) if len(blocks) > 1 else 1
        worth_processes = self._has_processes or len(blocks) >= FEWEST_FOR_PROCESSES
        samples = {block.setting: block._replace(size=1) for block in blocks}
        if self.client:
            backend = {"backend": "dask", "client": self.client, "n_jobs": -1}
        elif jobs == 1 or (all(setting.suits_threads() for setting in samples) and not worth_processes):
            backend = {"backend": "threading", "n_jobs": jobs}
        else:
            _compile_kernels(samples.values(), apart=not self._has_processes)
            backend, self._has_processes = process_backend(jobs), True
        tasks = (delayed(_compute_with_same_code)(block, engine_digest()) for block in blocks)
        with parallel_config(**backend), warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning)  # cancelled by Ctrl-C or an error
            with closing(Parallel(return_as="generator", batch_size=1)(tasks)) as results:
                yield results


def _compile_kernels(samples: Iterable[Block], apart: bool) -> None:
    """Compute a block of each model once, so that the workers find its kernels on disk.

    Compiling several models takes some 200 MB that are never freed, so that is left to a process which then ends.
    """
    from joblib.externals.loky import ProcessPoolExecutor

    kernels = [block for block in samples if block.setting.suits_threads()]
    by_model = {tuple(map(dict(block.setting).get, ("model", "rival"))): block for block in kernels}
    if not apart or len(by_model) < 2:
        for block in by_model.values():
            block.compute()
        return
    compiler = ProcessPoolExecutor(1, initializer=_follow_parent)
    try:
        list(compiler.map(Block.compute, by_model.values()))
    finally:
        compiler.shutdown(kill_workers=True)


def process_backend(jobs: int) -> dict[str, Any]:
    """joblib's settings for worker processes. Calls with the same settings share the processes."""
    return {"backend": "loky", "n_jobs": jobs, "inner_max_num_threads": 1, "initializer": _follow_parent}


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


@contextmanager
def start_workers(options: Options) -> Iterator[Workers]:
    import scipy.linalg  # noqa: F401  # kernels call its BLAS, whose threads can be limited only once it is loaded
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        client = _connect(stack, options.cluster) if options.cluster else None
        stack.enter_context(threadpool_limits(1))
        yield Workers(options.jobs, client)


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


def _compute_with_same_code(block: Block, digest: str) -> Values:
    if digest != engine_digest():  # a worker can join after the start
        raise RunError(f"{OTHER_CODE}.")
    return block.compute()
