"""Who gets the live page's workers. Tasks wait for a file, so that no test depends on a clock."""

import asyncio
import os
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from foldlab.errors import RunError
from foldlab.studies import STUDIES
from foldlab_analysis.live.pool import Pool, Turn, Urgency
from foldlab_analysis.live.server import _rehearse_all
from helpers import wait_until


def held(name):
    Path(name).touch()
    wait_until(Path("go").exists)


def with_pool(scenario, cores=2):
    async def main():
        pool = Pool(cores, int)
        try:
            await asyncio.wait_for(scenario(pool), 120)
        finally:
            pool.close()

    asyncio.run(main())


def begin(pool, name, visitor, urgency=Urgency.AWAITED):
    return asyncio.create_task(pool.run(Turn(urgency, 0, visitor), held, name))


async def files_appear(count):
    while len(os.listdir()) < count:
        await asyncio.sleep(0.01)


@pytest.mark.parametrize(("visitors", "urgency"), [([1, 1, 1, 1], Urgency.AWAITED), ([1, 2, 3, 4], Urgency.SHARPENING)])
def test_neither_one_visitor_nor_sharpening_takes_the_last_worker(visitors, urgency):
    async def scenario(pool):
        tasks = [begin(pool, f"task {place}", visitor, urgency) for place, visitor in enumerate(visitors)]
        await files_appear(2)
        assert await pool.run(Turn(Urgency.AWAITED, 1, 9), abs, -3) == 3
        assert sorted(os.listdir()) == ["task 0", "task 1"]
        Path("go").touch()
        await asyncio.gather(*tasks)

    with_pool(scenario)


def test_a_task_that_nobody_wants_never_begins():
    async def scenario(pool):
        first, second, unwanted, last = (begin(pool, name, visitor=1) for name in "abcd")
        await files_appear(2)
        unwanted.cancel()
        Path("go").touch()
        await asyncio.gather(first, second, last)
        assert sorted(os.listdir()) == ["a", "b", "d", "go"]

    with_pool(scenario)


def test_a_worker_that_dies_is_replaced():
    async def scenario(pool):
        for _ in range(3):  # more than there are workers
            with pytest.raises(RunError, match="too much time or memory"):
                await pool.run(Turn(Urgency.AWAITED, 0, 1), os._exit, 1)
        assert await pool.run(Turn(Urgency.AWAITED, 0, 1), abs, -3) == 3

    with_pool(scenario, cores=1)


def test_a_task_that_never_ends_is_stopped(monkeypatch):
    async def scenario(pool):
        with pytest.raises(RunError, match="too much time"):
            await begin(pool, "endless", visitor=1)

    monkeypatch.setattr("foldlab_analysis.live.pool.MOST_SECONDS", 0.1)
    with_pool(scenario, cores=1)


def test_compiling_goes_on_after_a_task_that_was_stopped():
    pool = AsyncMock(Pool, size=3)
    pool.run.side_effect = RunError("too much time")
    asyncio.run(_rehearse_all(pool))
    assert pool.run.await_count > pool.size * len(STUDIES)
