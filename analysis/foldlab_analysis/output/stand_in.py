"""A user's own study in a saved run. Its class is not there to read it back, so the manifest describes it."""

from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, Field, create_model

from foldlab import Simulation, Study
from foldlab.arrays import Values
from foldlab.errors import InputError
from foldlab.study import Summary


class Saved(Study):
    def summarise(self, values: Values) -> Summary:
        raise InputError(f"{self.name} is read from a saved run; run your own class to compute more.")


class SavedSimulation(Saved, Simulation):
    def draw(self, rng: Any) -> Any:
        return self.summarise({})

    def score(self, data: Any) -> Any:
        return self.summarise({})


def description_of(study: type) -> str:
    """The first paragraph of the class's own docstring."""
    return " ".join((study.__doc__ or "").strip().partition("\n\n")[0].split())


def described(study: type[Study]) -> dict[str, Any]:
    fields = {}
    for name, field in study.model_fields.items():
        default = {} if field.is_required() else {"default": field.get_default(call_default_factory=True)}
        fields[name] = {"description": field.description, **default}
    return {
        "title": study.model_config.get("title"),
        "description": description_of(study),
        "simulates": issubclass(study, Simulation),
        "fields": fields,
        "members": {name: getattr(study, name) for name in ("question", "headline", "has_candidates")},
        "default_sweep": list(study.default_sweep),
    }


def stand_in(name: str, description: Mapping[str, Any]) -> type[Study]:
    base = SavedSimulation if description["simulates"] else Saved
    members: dict[str, Any] = {
        "name": name,
        "model_config": ConfigDict(title=description["title"]),
        "__module__": __name__,
    }
    fields: dict[str, Any] = {
        parameter: (Any, Field(with_tuples(field.get("default", ...)), description=field["description"]))
        for parameter, field in description["fields"].items()
    }
    members["default_sweep"] = dict.fromkeys(description["default_sweep"], ())
    parent = type("Described", (base,), members | description["members"])
    return create_model("OwnStudy", __base__=parent, __doc__=description["description"], **fields)


def with_tuples(value: Any) -> Any:
    """JSON has made lists of them."""
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value
