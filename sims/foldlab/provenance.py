"""What identifies the code behind a number."""

import hashlib
import inspect
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import CodeType

from foldlab.study import Study

PACKAGE = Path(__file__).parent
NUMERIC_LIBRARIES = ("numpy", "scipy", "numba")


def source_digest(*packages: Path) -> str:
    digest = hashlib.sha256()
    for package in packages:
        files = {path.relative_to(package).as_posix(): path for path in package.rglob("[!.]*")}
        for name in sorted(name for name in files if name.endswith((".py", ".toml"))):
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


def study_digest(study: type[Study]) -> str:
    """`engine_digest`, and for a user's study its own code, the objects that code names, and scikit-learn."""
    digest = hashlib.sha256(engine_digest().encode())
    for cls in study.__mro__:
        if issubclass(cls, Study) and not cls.__module__.startswith("foldlab."):
            digest.update(_own_code(cls))
    return digest.hexdigest()


def _own_code(cls: type[Study]) -> bytes:
    import cloudpickle

    members = {name: member for name, member in vars(cls).items() if not name.startswith(("__", "_abc", "model_"))}
    # An importable function is pickled by name alone, so add its code and the globals that it reads.
    functions = [member for member in members.values() if inspect.isfunction(member)]
    named = [(function.__code__, _globals_read_by(function.__code__, function.__globals__)) for function in functions]
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    source = Path(file).read_bytes() if file and Path(file).is_file() else b""
    return bytes(cloudpickle.dumps((members, named, source, library_versions("scikit-learn"))))


def _globals_read_by(code: CodeType, scope: dict[str, object]) -> dict[str, object]:
    found = {name: scope[name] for name in code.co_names if name in scope}
    for constant in code.co_consts:
        if inspect.iscode(constant):
            found |= _globals_read_by(constant, scope)
    return found
