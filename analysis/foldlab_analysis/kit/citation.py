"""How to cite a run."""

from importlib.resources import files

from foldlab import Simulation
from foldlab_analysis.output.naming import featured
from foldlab_analysis.output.saved import SavedRun

YEAR = 2027  # of every release so far


def citation_of(run: SavedRun) -> str:
    """One line. A folder can hold studies from several runs, with their own versions and seeds."""
    origins = [run.manifest["parts"][name] for name in run.results]
    details = []
    for key in ("version", "seed"):
        values = list(dict.fromkeys(str(origin[key]) for origin in origins))
        details.append(f"{key}{'s' * (len(values) > 1)} {' and '.join(values)}")
    first, *others = run.results.values()
    if not others and issubclass(first.study, Simulation):
        details.append(f"{first.findings[featured(first)].most_replicates():,} replicates")
    return f"The foldlab developers ({YEAR}). foldlab, {', '.join(details)}."


def bibliography(run: SavedRun) -> str:
    text = files(__package__).joinpath("references.bib").read_text(encoding="utf-8")
    return text.replace("VERSION", run.manifest["version"]).replace("YEAR", str(YEAR))
