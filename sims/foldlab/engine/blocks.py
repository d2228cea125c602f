"""A block of work: one seed, one task and one file."""

import hashlib
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Values
from foldlab.study import Computation


class Block(NamedTuple):
    setting: Computation
    seed: int
    number: int
    size: int  # its rows of values; a run's last block may not be full

    def compute(self) -> Values:
        return self.setting.compute(self.seed, self.number, self.size)

    def expected_seconds(self) -> float | None:
        each = self.setting.expected_seconds()
        return each and each * self.size


def blocks_of(setting: Computation, seed: int, replicates: int) -> list[Block]:
    return [Block(setting, seed, number, size) for number, size in enumerate(setting.block_sizes(replicates))]


def generator(study: str, seed: int, number: int) -> np.random.Generator:
    study_key = int.from_bytes(hashlib.sha256(study.encode()).digest()[:4])
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(study_key, number))))
