"""Puts a run's files into its folder, without harm to anything else there."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

lazy from filelock import FileLock

from foldlab.errors import InputError, refusal

FORMAT = 2
MANIFEST = "manifest.json"
BLOCKS = ".blocks"
LOCK, FIGURES = "publish.lock", "figures"  # within the blocks' folder
KIT_PAGE = "index.html"
OVERVIEW = {"README", "claims"}  # parts that speak of the studies, and go stale with any of them


def read_manifest(folder: Path) -> dict[str, Any]:
    """The folder's manifest, or nothing if there is none yet."""
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        version, paths = manifest["foldlab_format"], [*manifest["outputs"], *manifest.get("unfinished", {})]
    except ValueError:
        if not b'{\n "foldlab_format"'.startswith(path.read_bytes()[:19]):
            raise _not_ours(path) from None
        raise InputError(
            f"{path} is cut short, so foldlab cannot tell its own files in {folder} from yours. Move yours out, "
            f"delete the rest but keep any folder {BLOCKS}, and run the command again; or use another --out."
        ) from None
    except OSError, KeyError, TypeError:
        raise _not_ours(path) from None
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {version} and this foldlab knows up to {FORMAT}; upgrade, or use another --out."
        )
    if not all((folder / one).resolve().is_relative_to(folder.resolve()) for one in paths):
        raise InputError(f"{path} lists files outside its folder; use another --out.")
    return dict(manifest)


def read_verified(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """A finished folder's manifest and outputs, each of which must be as it was written."""
    manifest, files = read_manifest(folder), {}
    if not manifest:
        raise InputError(f"{folder / MANIFEST} is missing; give the folder that a finished run printed last.")
    if "unfinished" in manifest:
        raise InputError(f"{folder / MANIFEST} says that the run is unfinished; run its command again.")
    for path, digest in manifest["outputs"].items():
        if not (folder / path).is_file():
            raise InputError(f"{folder / path} is missing; run the command of {MANIFEST} again.")
        files[path] = (folder / path).read_bytes()
        if _digest(files[path]) != digest:
            raise InputError(f"{folder / path} no longer matches {MANIFEST}; run its command again.")
    return manifest, files


def check_writable(folder: Path, paths: Iterable[str]) -> None:
    """Refuse unless each of these paths is free or foldlab's own."""
    manifest, paths = read_manifest(folder), list(paths)
    known = _known_digests(manifest)
    if known and (KIT_PAGE in known) != (KIT_PAGE in paths):
        raise refusal("out", folder, "a run and a course kit cannot share a folder")
    for relative in paths:
        path = folder / relative
        parent = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise refusal("out", folder, f"{parent} is not a folder that can be written to")
        if os.path.lexists(path) and (relative not in known or not path.is_file()):
            raise _not_ours(path)


def publish(folder: Path, files: Mapping[str, bytes], provenance: Mapping[str, Any], lock: Path) -> list[Path]:
    """Replace the parts that `files` belong to and keep the others. Return the edited files that were set aside.

    Everything is written before anything is replaced, so a full disk leaves the folder as it was.
    """
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        check_writable(folder, files)
        old = read_manifest(folder)
        known = _known_digests(old)
        parts = {_part(path) for path in files}
        parts |= OVERVIEW if parts - {"replay"} else set()
        digests = {path: _digest(content) for path, content in files.items()}
        kept = {path: digest for path, digest in old.get("outputs", {}).items() if _part(path) not in parts}
        manifest = {"foldlab_format": FORMAT, **provenance, "outputs": dict(sorted((kept | digests).items()))}
        for key in ("parameters", "parts"):
            manifest[key] = old.get(key, {}) | provenance[key]
        present = {
            path: _digest((folder / path).read_bytes())
            for path in known
            if _part(path) in parts and (folder / path).is_file()
        }
        changed = {path: content for path, content in files.items() if present.get(path) != digests[path]}
        # Should the renames be cut short, this interim manifest still owns both the old and the new files.
        unfinished = {
            path: sorted({*known.get(path, ()), *filter(None, [digests.get(path)])}) for path in known | digests
        }
        interim = (old or manifest | {"outputs": {}}) | {"unfinished": unfinished}
        drafts = _write_drafts(folder, changed | {"interim": _json(interim), MANIFEST: _json(manifest)})
        os.replace(drafts.pop("interim"), folder / MANIFEST)
        edited = [path for path, digest in present.items() if digest not in known[path] and digest != digests.get(path)]
        aside = [_set_aside(folder / path, present[path]) for path in edited]
        for path in present.keys() - files.keys():
            (folder / path).unlink(missing_ok=True)
        for path, draft in drafts.items():
            os.replace(draft, folder / path)
    return aside


def _known_digests(manifest: Mapping[str, Any]) -> dict[str, list[str]]:
    return {
        **{path: [digest] for path, digest in manifest.get("outputs", {}).items()},
        **manifest.get("unfinished", {}),
    }


def _write_drafts(folder: Path, files: Mapping[str, bytes]) -> dict[str, Path]:
    drafts = {path: (folder / path).with_name(f".{PurePosixPath(path).name}.foldlab-draft") for path in files}
    try:
        for path, draft in drafts.items():
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(files[path])
    except BaseException:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
        raise
    return drafts


def _set_aside(path: Path, digest: str) -> Path:
    aside = path.with_stem(f"{path.stem}.edited-{digest[:8]}")
    if aside.exists():  # it may hold later edits
        return _set_aside(path, _digest(digest.encode()))
    return path.rename(aside)


def _part(path: str) -> str:
    return PurePosixPath(path).parts[0].partition(".")[0]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _json(manifest: Mapping[str, Any]) -> bytes:
    return (json.dumps(manifest, indent=1) + "\n").encode()


def _not_ours(path: Path) -> InputError:
    return InputError(f"{path} is in the way and foldlab did not write it; move it, or use another --out.")
