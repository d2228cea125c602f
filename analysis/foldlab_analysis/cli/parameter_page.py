"""Prints docs/parameters.md from the studies' classes."""

from foldlab import Simulation
from foldlab.errors import flag
from foldlab.studies import STUDIES
from foldlab_analysis.cli.arguments import parameter_help
from foldlab_analysis.output.tables import Table

INTRODUCTION = (
    "Each takes one value or a list, except `--grid`, `--data` and the flags that say how to read that table. "
    "[Models and data](models.md) explains the models, populations and metrics. This page is generated from the code."
)


def parameter_page() -> str:
    parts = ["# Parameters", INTRODUCTION]
    for name, study in STUDIES.items():
        rows = [[flag(parameter), *parameter_help(study, parameter)] for parameter in study.model_fields]
        effort = (
            f"{study.default_replicates:,} replicates at the default setting."
            if issubclass(study, Simulation)
            else "Exact."
        )
        note = f"{effort} Headline measures: {', '.join(study.headline)}."
        parts += [f"## {name}", Table(study.question, ["Flag", "Meaning", "Range", "Default"], rows, note).markdown()]
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(parameter_page())
