"""A block of replicates: one seed, one task and one file."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from foldlab.arrays import Data, Values
from foldlab.errors import RunError
from foldlab.parameters import describe
from foldlab.study import Simulation

BLOCK_SECONDS = 0.1


class Block(NamedTuple):
    setting: Simulation
    seed: int
    number: int
    replicates: int  # below the block size in a run's last block


def block_size(setting: Simulation) -> int:
    batch = setting.batch_size()
    return batch * max(1, round(BLOCK_SECONDS / (batch * setting.seconds_per_replicate())))


def blocks_of(setting: Simulation, seed: int, replicates: int) -> list[Block]:
    size = block_size(setting)
    starts = range(0, replicates, size)
    return [Block(setting, seed, number, min(size, replicates - start)) for number, start in enumerate(starts)]


def generator(study: str, seed: int, number: int) -> np.random.Generator:
    study_key = int.from_bytes(hashlib.sha256(study.encode()).digest()[:4])
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(study_key, number))))


def compute(block: Block) -> Values:
    """Score whole batches and cut off the excess, so that a replicate never depends on the total."""
    setting = block.setting
    batch = setting.batch_size()
    batches = -(-block.replicates // batch)
    # `map` lets go of one batch's data before it draws the next.
    scores = list(map(setting.score, islice(_batches(setting, block.seed, block.number), batches)))
    values = {}
    for name in scores[0]:
        column = np.concatenate([np.ravel(score[name]) for score in scores], dtype=float)
        where = f"{setting.name} ({describe(dict(setting))})"
        if column.size != batches * batch:
            raise RunError(f"{where} must give one number a replicate for {name!r}.")
        values[name] = column[: block.replicates]
        if (broken := np.flatnonzero(~np.isfinite(values[name]))).size:
            replicate = block.number * block_size(setting) + broken[0]
            raise RunError(f"{where} gave {column[broken[0]]} for {name!r} in replicate {replicate}.")
    return values


def replicate_of(setting: Simulation, seed: int, number: int, place: int) -> tuple[dict[str, Any], dict[str, float]]:
    """Draw and score one replicate of a block again."""
    batch, index = divmod(place, setting.batch_size())
    data = next(islice(_batches(setting, seed, number), batch, None))
    picked = setting.pick(data, index)
    return picked, {name: float(np.ravel(values)[index]) for name, values in setting.score(data).items()}


def _batches(setting: Simulation, seed: int, number: int) -> Iterator[Data]:
    rng = generator(setting.name, seed, number)
    while True:
        yield setting.draw(rng)
