import doctest
import inspect
from importlib import import_module
from operator import attrgetter

import pytest

import foldlab

MODULES = [
    "foldlab.api",
    "foldlab.result",
    "foldlab.auditing.result",
    "foldlab.simulation",
    "foldlab.errors",
    "foldlab.measures",
    "foldlab.intervals",
    "foldlab_analysis",
]
CLASSES = ["Result", "AuditResult", "Simulation", "InputError"]
FUNCTIONS = [
    "run",
    "audit",
    "Result.to_frame",
    "Result.rows",
    "Result.values",
    "Result.replicate",
    "AuditResult.outer_splits",
    "AuditResult.inner_splits",
    "intervals.naive_z",
    "intervals.naive_t",
    "intervals.per_point",
    "intervals.corrected_t",
    "intervals.conservative_z",
    "intervals.bates",
    "measures.exact",
    "measures.mean",
    "measures.share",
    "measures.sd",
    "measures.rms",
    "measures.correlation",
    "measures.coverage",
    "measures.against_truth",
    "measures.sd_difference",
    "measures.rms_difference",
]


def section(thing, title):
    """A docstring from this section's heading on, or nothing if it has no such section."""
    return inspect.cleandoc(thing.__doc__).partition(f"\n{title}\n{'-' * len(title)}\n")[2]


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_give_what_they_show(module):
    # An example gets none of its module's names, so it also runs where a reader pastes it.
    failed, _ = doctest.testmod(import_module(module), globs={}, verbose=False, report=False)
    assert failed == 0


@pytest.mark.parametrize("name", CLASSES + FUNCTIONS)
def test_a_public_name_has_an_example(name):
    assert ">>> " in section(attrgetter(name)(foldlab), "Examples")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_says_what_it_takes_and_returns(name):
    function = attrgetter(name)(foldlab)
    assert section(function, "Returns")
    lines = section(function, "Parameters").partition("\n\n")[0].splitlines()
    headings = [line.partition(" : ")[0] for line in lines if not line.startswith(" ")]
    described = [parameter.lstrip("*") for heading in headings for parameter in heading.split(", ")]
    assert described == [parameter for parameter in inspect.signature(function).parameters if parameter != "self"]
