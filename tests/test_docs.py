import re

import pytest

from foldlab_analysis.cli.parameter_page import parameter_page
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_parameter_page_is_current():
    assert read("docs/parameters.md") == parameter_page() + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", read(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readmes_numbers_are_the_committed_ones():
    numbers = re.findall(r"-?\d\.\d+ ± \d\.\d+", read("README.md"))
    assert numbers
    assert [number for number in numbers if number not in read("results/README.md")] == []


@pytest.mark.filterwarnings("ignore:The correlation is left out")
def test_the_python_examples_run():
    scope = {}
    for page in ("usage", "audit", "models"):
        exec(re.search("```python\n(.*?)```", read(f"docs/{page}.md"), re.S)[1], scope)
    assert scope["data"]["x"].shape == (40, 20)
    assert set(scope["result"].to_frame()["model"]) == {"LDA", "naive Bayes"}
    assert scope["found"].nested > scope["found"].baseline
