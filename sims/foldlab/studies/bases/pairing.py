"""Which model, population and metric go together, when a user names only some of them."""

from collections.abc import Mapping
from typing import Any

from foldlab.errors import InputError, refusal, unknown
from foldlab.models.choice import ModelChoice, able_models
from foldlab.models.populations.tables import BUNDLED
from foldlab.parameters import Labelled
from foldlab.studies.bases.fields import POPULATIONS
from foldlab.validation.metrics import METRICS, find_metric, metrics_for

# By whether the target is classes
KINDS = {True: "classes", False: "numbers"}
USUAL_MODELS = {True: "centroid", False: "ols"}
USUAL_POPULATIONS = {True: "gaussians", False: "linear"}
USUAL_METRICS = {True: "error", False: "mse"}


def completed(typed: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """What was typed, with a model, population and metric that fit it: the study's own defaults where they can."""
    values = {name: value for name, value in typed.items() if value is not None or name not in ("population", "data")}
    if "metric" in values:
        values["metric"] = find_metric(values["metric"])
    if "population" in values:
        values["population"] = _find_population(values["population"])
    if "data" in values:
        if "population" in values:
            raise InputError("population and data both say where the rows come from; give only one of them.")
        values["population"] = None
    classifies = _classifies(values, preferred=METRICS[defaults["metric"]].classifies)
    if "model" not in values and not ModelChoice.of(defaults["model"]).can(classifies):
        values["model"] = USUAL_MODELS[classifies]
    if "model" not in typed and values.get("population") == "sine" and values.get("model", defaults["model"]) == "ols":
        values["model"] = "polynomial"
    values.setdefault("population", usual_population(values.get("model", defaults["model"]), defaults, classifies))
    values.setdefault("metric", usual_metric(defaults, classifies))
    if values["population"] == "rings" and defaults["shift"] == 0:  # without a shift there would be no rings
        values.setdefault("shift", 1)
    if values["population"] == "sine":
        values["d"] = 1
    elif values["population"] in BUNDLED:
        values["d"] = BUNDLED[values["population"]].features
    elif isinstance(values.get("data"), Labelled):
        values["d"] = values["data"].thing.x.shape[1]
    return values


def usual_population(model: str, defaults: Mapping[str, Any], classifies: bool | None = None) -> str:
    choice, default = ModelChoice.of(model), defaults["population"]
    if classifies is None:
        classifies = POPULATIONS[default] if choice.can(POPULATIONS[default]) else not POPULATIONS[default]
    fitting = default if POPULATIONS[default] == classifies else USUAL_POPULATIONS[classifies]
    return str(choice.entry.population or fitting)


def usual_metric(defaults: Mapping[str, Any], classifies: bool) -> str:
    default: str = defaults["metric"]
    return default if METRICS[default].classifies == classifies else USUAL_METRICS[classifies]


def _find_population(name: object) -> str:
    key = str(name).strip().lower().replace("_", "-").replace(" ", "-")
    if key not in POPULATIONS:
        raise unknown("population", str(name), POPULATIONS)
    return key


def _classifies(values: Mapping[str, Any], preferred: bool) -> bool:
    """Whether the target is classes. The rows, the model and the metric each narrow that down."""
    kinds, source = [preferred, not preferred], ""
    if values.get("population"):
        kinds, source = [POPULATIONS[values["population"]]], f"the population {values['population']}"
    elif isinstance(values.get("data"), Labelled):
        kinds, source = values["data"].thing.classifies, f"the target of {values['data'].thing.name}"
    if isinstance(model := values.get("model"), str):
        able = [kind for kind in kinds if ModelChoice.of(model).can(kind)]
        if not able:
            others = ", ".join(name for name, kind in POPULATIONS.items() if kind != kinds[0])
            reason = f"{source} has {KINDS[kinds[0]]}, which these models predict: {able_models(kinds[0])}"
            raise refusal("model", model, f"{reason}. This one takes the populations {others}")
        kinds, source = able, source if able == kinds else f"the model {model}"
    if "metric" in values:
        if METRICS[values["metric"]].classifies not in kinds:
            fitting = metrics_for(kinds[0])
            raise refusal(
                "metric", values["metric"], f"{source} is for {KINDS[kinds[0]]}, so it must be one of {fitting}"
            )
        return METRICS[values["metric"]].classifies
    return kinds[0]
