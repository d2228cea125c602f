"""Worker processes that all visitors share fairly."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

from foldlab.engine.workers import follow_parent
from foldlab.errors import RunError

MOST_SECONDS = 60  # for one task; far more than any takes, unless it has kernels to compile
MOST_EACH = 2  # a visitor's running tasks, so that one that was just left does not hold up the next


class Urgency(IntEnum):
    AWAITED = 0  # somebody is looking at an empty place
    SHARPENING = 1
    REHEARSING = 2


class Turn(NamedTuple):
    urgency: Urgency
    since: float  # among equally urgent tasks, the lowest goes first
    visitor: int


@dataclass(eq=False)
class Task:
    turn: Turn
    call: Callable[[], Any]
    outcome: asyncio.Future[Any]  # cancelled if nobody wants it any more

    def succeed(self, value: object) -> None:
        if not self.outcome.cancelled():
            self.outcome.set_result(value)

    def fail(self, error: Exception) -> None:
        if not self.outcome.cancelled():
            self.outcome.set_exception(error)


class Pool:
    """There is one worker more than cores. Only awaited tasks get that one, so sharpening never delays them."""

    def __init__(self, cores: int, warm_up: Callable[[], None]) -> None:
        self._cores, self._warm_up = cores, warm_up
        self._workers: set[ProcessPoolExecutor] = set()
        self.size = cores + 1
        self._idle = [self._new_worker() for _ in range(self.size)]  # they take turns
        self._waiting: list[Task] = []
        self._running: dict[Task, asyncio.Task[None]] = {}

    async def run[Value](self, turn: Turn, function: Callable[..., Value], *arguments: Any) -> Value:
        """If the caller is cancelled, a task that has not begun never does."""
        task = Task(turn, partial(function, *arguments), asyncio.get_running_loop().create_future())
        self._waiting.append(task)
        self._start_tasks()
        return await task.outcome

    def close(self) -> None:
        self._waiting.clear()
        for running in self._running.values():
            running.cancel()
        for worker in self._workers:
            worker.kill_workers()

    def _start_tasks(self) -> None:
        self._waiting = sorted((task for task in self._waiting if not task.outcome.done()), key=lambda task: task.turn)
        for task in list(self._waiting):
            if self._idle and self._may_start(task.turn):
                self._waiting.remove(task)
                self._running[task] = asyncio.create_task(self._carry_out(task, self._idle.pop(0)))

    def _may_start(self, turn: Turn) -> bool:
        if turn.urgency > Urgency.AWAITED and len(self._running) >= self._cores:
            return False
        return sum(task.turn.visitor == turn.visitor for task in self._running) < MOST_EACH

    async def _carry_out(self, task: Task, worker: ProcessPoolExecutor) -> None:
        try:
            task.succeed(await asyncio.wait_for(asyncio.wrap_future(worker.submit(task.call)), MOST_SECONDS))
        except TimeoutError, BrokenProcessPool:
            task.fail(RunError("This setting took too much time or memory for this page."))
            worker.kill_workers()
            self._workers.remove(worker)
            worker = self._new_worker()
        except Exception as error:
            task.fail(error)
        del self._running[task]
        self._idle.append(worker)
        self._start_tasks()

    def _new_worker(self) -> ProcessPoolExecutor:
        """Each has an executor of its own, so that it can be stopped alone."""
        worker = ProcessPoolExecutor(1, get_context("spawn"), follow_parent, (os.getpid(),))
        worker.submit(self._warm_up)
        self._workers.add(worker)
        return worker
