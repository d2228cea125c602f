"""The live page's templates. It shares its look with the kit's page."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader(f"foldlab_analysis.{part}", "page_files") for part in ("live", "kit")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
