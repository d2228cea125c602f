"""Finished blocks on disk. docs/files.md describes the format."""

import hashlib
import io
import os
import uuid
from collections import defaultdict
from pathlib import Path

import numpy as np

from foldlab.arrays import Values
from foldlab.engine.blocks import Block
from foldlab.engine.provenance import study_digest
from foldlab.study import Computation, Study

FORMAT = 1
CHECKSUM_BYTES = 32


class Store:
    """One study's blocks for one seed. A block that this code did not make is never seen."""

    def __init__(self, root: Path, study: type[Study], seed: int) -> None:
        self.seed, self.code = seed, study_digest(study)
        self._root = root / f"v{FORMAT}" / study.name
        self._identity = f"{FORMAT} {study.name} {seed} {self.code}"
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
                with np.load(io.BytesIO(payload)) as saved:
                    return dict(zip(saved["names"].tolist(), saved["values"][:, : block.size], strict=True))
        return None

    def save(self, block: Block, values: Values) -> None:
        payload = io.BytesIO()
        np.savez(payload, names=list(values), values=np.stack(list(values.values())))
        path = self._path(block)
        write_whole(path, _checksum(path, payload.getvalue()) + payload.getvalue())
        self._listing(block.setting)[block.number].add(block.size)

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


def write_whole(path: Path, content: bytes) -> None:
    """Write all of it or nothing, even while another run writes the same file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _checksum(path: Path, payload: bytes) -> bytes:
    """Covers the file's place too, so that a sound block under another's name counts as damaged."""
    digest = hashlib.sha256(f"{path.parent.name}/{path.name}".encode())
    digest.update(payload)
    return digest.digest()
