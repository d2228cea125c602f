"""Finished blocks on disk. docs/files.md describes the format."""

import hashlib
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foldlab.arrays import Floats, Values
from foldlab.engine.blocks import Block
from foldlab.engine.provenance import study_digest
from foldlab.study import Computation, Study

FORMAT = 2
CHECKSUM_BYTES = 32


class Store:
    """One study's blocks for one seed. A block that this code did not make is never seen."""

    def __init__(self, root: Path, study: type[Study], seed: int) -> None:
        self.seed = seed
        self._root = root / f"v{FORMAT}" / study.name
        self._identity = f"{FORMAT} {study.name} {seed} {study_digest(study)}"
        self._listings: dict[Computation, dict[int, set[int]]] = {}

    def has(self, block: Block) -> bool:
        return bool(self._sufficient_sizes(block))

    def load(self, block: Block) -> Values | None:
        """The block's values, or None if no sound file holds them."""
        for size in self._sufficient_sizes(block):
            path = self._path(block._replace(size=size))
            try:
                content = path.read_bytes()
            except FileNotFoundError:
                continue
            checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if checksum == _checksum(path, payload):
                names, _, columns = payload.partition(b"\n")
                values = np.frombuffer(columns, "<f8").reshape(-1, size)
                return dict(zip(json.loads(names), values[:, : block.size], strict=True))
        return None

    def save(self, block: Block, values: Values) -> None:
        columns = [np.ascontiguousarray(column, "<f8").data for column in values.values()]
        path, names = self._path(block), json.dumps(list(values)).encode() + b"\n"
        write_whole(path, _checksum(path, names, *columns), names, *columns)
        self._listing(block.setting)[block.number].add(block.size)

    def drop_if_stale(self, blocks: Sequence[Block]) -> None:
        """Compute the first saved one of a setting's blocks again, and delete them all if it comes out differently.

        That notices what no digest of the code can, such as a change in a file that the study reads.
        """
        for block in blocks:
            if saved := self.load(block):
                again = block.compute()
                if again.keys() != saved.keys() or not all(_same(again[name], saved[name]) for name in saved):
                    for path in self._folder(block.setting).glob("*.block"):
                        path.unlink(missing_ok=True)
                    del self._listings[block.setting]
                return

    def _sufficient_sizes(self, block: Block) -> list[int]:
        return sorted(size for size in self._listing(block.setting)[block.number] if size >= block.size)

    def _listing(self, setting: Computation) -> dict[int, set[int]]:
        """The saved sizes of each block."""
        if setting not in self._listings:
            sizes = self._listings[setting] = defaultdict(set)
            for path in self._folder(setting).glob("*.block"):
                number, _, size = path.stem.partition("-")
                if number.isdecimal() and size.isdecimal():
                    sizes[int(number)].add(int(size))
        return self._listings[setting]

    def _folder(self, setting: Computation) -> Path:
        return self._root / hashlib.sha256(f"{self._identity} {setting.key()}".encode()).hexdigest()[:24]

    def _path(self, block: Block) -> Path:
        return self._folder(block.setting) / f"{block.number}-{block.size}.block"


def write_whole(path: Path, *parts: bytes | memoryview) -> None:
    """Write all of it or nothing, even while another run writes the same file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _same(first: Floats, second: Floats) -> bool:
    """Up to rounding, which can differ between the machines of a cluster."""
    return bool(np.abs(first - second).max() <= 1e-12 * np.abs(second).max())


def _checksum(path: Path, *payload: bytes | memoryview) -> bytes:
    """Covers the file's place too, so that a sound block under another's name counts as damaged."""
    digest = hashlib.sha256(f"{path.parent.name}/{path.name}".encode())
    for part in payload:
        digest.update(part)
    return digest.digest()
