"""What identifies the code behind a number."""

import hashlib
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from foldlab.engine.fingerprint import fingerprint
from foldlab.study import Study

PACKAGE = Path(__file__).parents[1]
NUMERIC_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")


def source_digest(*packages: Path) -> str:
    digest = hashlib.sha256()
    for package in packages:
        files = {path.relative_to(package).as_posix(): path for path in package.rglob("[!.]*")}
        for name in sorted(name for name in files if name.endswith((".py", ".toml", ".html", ".bib"))):
            digest.update(f"{name}\0{files[name].read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()


def library_versions(*names: str) -> dict[str, str]:
    """The versions of those that are installed."""
    versions = {}
    for name in names:
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            continue
    return versions


@cache
def engine_digest() -> str:
    """Changes with any source file of this package, and with the libraries that draw and compute."""
    return hashlib.sha256(f"{source_digest(PACKAGE)}{library_versions(*NUMERIC_LIBRARIES)}".encode()).hexdigest()


def is_built_in(study: type[Study]) -> bool:
    return study.__module__.startswith("foldlab.")


def study_digest(study: type[Study]) -> str:
    """`engine_digest`, and for a user's study also its own code and all that this names."""
    return engine_digest() + ("" if is_built_in(study) else fingerprint(study))
