"""A digest of a user's code and of everything that it names, the same in every process."""

import dis
import hashlib
import inspect
import pickle
import site
import sys
import sysconfig
import uuid
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, ModuleType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
LIBRARY_FOLDERS = [Path(folder).resolve() for folder in INSTALLED]
KNOWN_PACKAGES = sys.stdlib_module_names | {"foldlab", "foldlab_analysis"}  # ours have digests of their own
TRANSPARENT_WRAPPERS = ("_lru_cache_wrapper", "CPUDispatcher")  # a cache and Numba change no result
# What Python and pydantic put into a class by themselves
BOOKKEEPING = (
    "_abc_impl",
    "model_config",
    "model_fields",
    "model_computed_fields",
    "__annotate_func__",
    "__annotate__",
)


def fingerprint(thing: object) -> str:
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update)).dump(thing)
    except pickle.PicklingError, TypeError, ValueError, RecursionError:
        return uuid.uuid4().hex  # what cannot be described never matches, so nothing stale is reused
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Pickles the user's functions, classes and modules by content, and libraries' by name and version."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # without a memo, equal objects give equal bytes
        self._seen: dict[int, tuple[int, object]] = {}

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, LazyImportType):  # the same before its first use as after
            return self.persistent_id(thing.resolve()) or [thing.resolve()]
        if isinstance(thing, set | frozenset):
            return ["set", *sorted(thing, key=repr)]
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames, thing.co_exceptiontable]
        if isinstance(thing, property | cached_property):
            return [thing.fget if isinstance(thing, property) else thing.func]
        if isinstance(thing, type | ModuleType | FunctionType):
            return self._named(thing)
        if isinstance(thing, staticmethod | classmethod) or type(thing).__name__ in TRANSPARENT_WRAPPERS:
            return [thing.__wrapped__]
        return None

    def _named(self, thing: Any) -> list[Any]:
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
        if _is_library(module) and not getattr(thing, "__closure__", None):
            return [module, getattr(thing, "__qualname__", ""), _version(module.partition(".")[0])]
        if id(thing) in self._seen:
            return ["seen", self._seen[id(thing)][0]]
        self._seen[id(thing)] = len(self._seen), thing
        if isinstance(thing, FunctionType):
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            named = {} if _is_library(module) else _globals_named(thing.__code__, thing.__globals__)
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, named, vars(thing)]
        members = {
            name: member
            for name, member in vars(thing).items()
            if name not in BOOKKEEPING and (not name.startswith("__") or inspect.isfunction(member))
        }
        if isinstance(thing, type) and issubclass(thing, BaseModel):
            fields: dict[str, Any] = {**thing.model_fields, **thing.__private_attributes__}
            for name, field in fields.items():
                members[name] = [field.default, field.default_factory]
        return [getattr(thing, "__bases__", ()), members]


def _version(package: str) -> str:
    return "" if package in sys.stdlib_module_names else str(getattr(sys.modules[package], "__version__", ""))


def _is_library(name: str) -> bool:
    if name.partition(".")[0] in KNOWN_PACKAGES and name in sys.modules:
        return True
    file = getattr(sys.modules.get(name), "__file__", None)
    return bool(file and name != "__main__" and _is_installed(file))


@cache
def _is_installed(file: str) -> bool:
    return any(map(Path(file).resolve().is_relative_to, LIBRARY_FOLDERS))


def _globals_named(code: CodeType, scope: dict[str, object]) -> dict[str, object]:
    """Only true reads of a global count; an attribute of the same name does not."""
    return {name: scope[name] for name in _names_read(code) if name in scope}


@lru_cache(maxsize=4096)
def _names_read(code: CodeType) -> list[str]:
    instructions = dis.get_instructions(code)
    names = [instruction.argval for instruction in instructions if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    return names + [name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names_read(inner)]
