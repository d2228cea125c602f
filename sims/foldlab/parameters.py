"""Checked parameters: one pydantic base class, with errors and help that state each range."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, Self, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from foldlab.errors import InputError, refusal, unknown

BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


class Parameters(BaseModel):
    """A frozen set of named values, each with a type and a range."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Build from what a user typed, or raise `InputError`."""
        for name in values:
            if name not in cls.model_fields:
                raise unknown("parameter", name, cls.model_fields)
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
                raise cause from None
            if not first["loc"]:
                raise
            name = str(first["loc"][0])
            allowed = cls.allowed(name)
            reason = f"it must be {allowed}" if allowed else first["msg"]
            raise refusal(name, values.get(name, "nothing"), reason) from None

    @classmethod
    def allowed(cls, name: str) -> str:
        """A number's range or a word's choices; empty for other types."""
        kind, extra = cls._number_type(name), cls.model_fields[name].json_schema_extra
        if isinstance(extra, dict) and "allowed" in extra:
            return str(extra["allowed"])
        if kind is None:
            annotation = cls.model_fields[name].annotation
            return " or ".join(map(str, get_args(annotation))) if get_origin(annotation) is Literal else ""
        bounds = [
            f"{words} {getattr(rule, key):,}"
            for key, words in BOUNDS.items()
            for rule in cls.model_fields[name].metadata
            if hasattr(rule, key)
        ]
        return ", ".join(filter(None, ["a whole number" if kind is int else "a number", " and ".join(bounds)]))

    @classmethod
    def _number_type(cls, name: str) -> type | None:
        annotation = cls.model_fields[name].annotation
        return next((kind for kind in (int, float) if annotation in (kind, kind | None)), None)

    @field_validator("*", mode="before")
    @classmethod
    def _read_number(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls._number_type(info.field_name or "")
        if kind and isinstance(value, bool):
            raise ValueError("not a number")
        if kind is int and isinstance(value, str) and "e" in value.lower():
            with suppress(ValueError):
                return float(value)  # as in --replicates 1e6
        return value


def defaults_of(parameters: type[Parameters]) -> dict[str, Any]:
    return {name: field.default for name, field in parameters.model_fields.items()}


def per_setting[Derive: Callable[..., Any]](derive: Derive) -> Derive:
    """Keep a method's result for the settings used last. Callers must not change it."""
    return cast(Derive, lru_cache(maxsize=128)(derive))


class Labelled(str):
    """An object as a parameter's value. It stands in tables as its label, and its digest tells it from a namesake."""

    thing: Any
    digest: str

    def __new__(cls, label: str, thing: Any, digest: str) -> Self:
        labelled = super().__new__(cls, label)
        labelled.thing, labelled.digest = thing, digest
        return labelled

    def __reduce__(self) -> tuple[Any, ...]:
        return Labelled, (str(self), self.thing, self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Labelled) and (str(self), self.digest) == (str(other), other.digest)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.digest)


def show(value: object) -> str:
    """A parameter's value as one would type it."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def describe(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in values.items())
