"""What the worker processes do for a visitor. Each function is one short task."""

import base64
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldlab import Result, Simulation, Study
from foldlab.arrays import Floats, Values
from foldlab.engine.blocks import Block
from foldlab.engine.plan import Effort, Options, Request, plan
from foldlab.engine.runner import finding_of
from foldlab.engine.store import Store
from foldlab.findings import Finding
from foldlab.parameters import show
from foldlab.study import Computation
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.drawing.rendering import Order, render
from foldlab_analysis.live.controls import starting_values
from foldlab_analysis.live.markup import TEMPLATES
from foldlab_analysis.output.naming import departures
from foldlab_analysis.output.one_dataset import OneDataset, quantiles_of
from foldlab_analysis.output.rerun import command_of, typed_command
from foldlab_analysis.output.story import tell
from foldlab_analysis.output.study_plots import plots_of
from foldlab_analysis.output.study_tables import tables_of
from foldlab_analysis.views.registry import view_of

# Times are those that a study expects for one core. They follow from the parameters alone.
FIRST_SECONDS, LONGEST_FIRST_SECONDS, LAST_SECONDS = 0.025, 0.4, 6
WITHOUT_KERNEL = 3  # scikit-learn's fits can take this many times as long as expected
FEWEST_REPLICATES, MOST_REPLICATES = 20, 100_000
GROWTH = 5  # from one answer's replicates to the next one's


class Question(NamedTuple):
    """A checked setting."""

    request: Request
    seed: int
    key: str
    counts: list[int]  # the replicates of each answer in turn: 0 if it is exact, and none if it is too slow
    block_size: int
    command: str  # without a count
    values: dict[str, str]  # of all parameters, after defaults have given way
    ignored: dict[str, str]

    def file_stem(self) -> str:
        return "_".join([self.request.study.name, *departures(self.request.study, self.request.fixed)])

    def blocks(self, count: int) -> list[Block]:
        setting = self.request.settings[0]
        if not isinstance(setting, Simulation):
            return []
        starts = range(0, count, self.block_size)
        return [Block(setting, self.seed, number, min(self.block_size, count - at)) for number, at in enumerate(starts)]


class Answer(NamedTuple):
    finding: Finding
    quantiles: dict[str, Floats]  # of the values that one dataset is placed among
    html: str
    sentence: str
    command: str


def prepare(study: type[Study], typed: Mapping[str, str]) -> Question:
    """Raise `InputError`, as the command line would."""
    given = {**starting_values(study), **typed}
    seed = Options.parse({"seed": given.pop("seed", 0)}).seed
    request = plan(study, given, Effort())
    (setting,) = request.settings
    values = {name: "" if value is None else show(value) for name, value in setting}
    block_size = setting.block_size() if isinstance(setting, Simulation) else 0
    key, command = f"{study.name} {seed} {request.given}", typed_command(request, seed)
    return Question(request, seed, key, _counts(setting), block_size, command, values, setting.ignored())


def answer(question: Question, parts: list[Values]) -> Answer:
    """`parts` holds the values of the first blocks."""
    (setting,) = question.request.settings
    values = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    count = max(map(len, values.values()), default=0)
    finding = finding_of(setting, values, question.seed, count)
    result = _result(question, finding)
    (request,) = result.requests
    story, plot, table = tell(result), plots_of(result)[0], tables_of(result, request)[0]
    html = TEMPLATES.get_template("answer.html").render(story=story, plot=plot, table=table, **_picture(plot))
    glimpse = view_of(result).glimpse
    quantiles = quantiles_of(glimpse(setting), values) if glimpse else {}
    command = command_of(result, request, {"command": "foldlab", "seed": question.seed})
    return Answer(finding, quantiles, html, str(story.answer), command)


def slide(question: Question, found: Answer, suffix: str) -> str:
    """The main figure as a slide's file, in base 64."""
    plot = plots_of(_result(question, found.finding))[0]
    return base64.b64encode(render(Order(plot, [suffix], slide=True)).files[suffix]).decode()


def dataset(question: Question, found: Answer, index: int) -> str:
    """One replicate of the answer, as HTML."""
    one = OneDataset.of(_result(question, found.finding), index, found.quantiles)
    plot = one.plot()
    return TEMPLATES.get_template("dataset.html").render(plot=plot, table=one.table(), **_picture(plot))


def rehearse(study: type[Study], typed: Mapping[str, str], draw: bool = False) -> None:
    """Compile or load a setting's kernels before a visitor needs them."""
    question = prepare(study, typed)
    if question.counts:
        parts = [block.compute() for block in question.blocks(min(question.counts[0], FEWEST_REPLICATES))]
        if draw:
            answer(question, parts)


def _counts(setting: Study) -> list[int]:
    if not isinstance(setting, Simulation):
        return [] if isinstance(setting, Computation) else [0]
    each = setting.seconds_per_replicate() * (1 if setting.suits_threads() else WITHOUT_KERNEL)
    if each * max(FEWEST_REPLICATES, setting.batch_size()) > LONGEST_FIRST_SECONDS:
        return []
    last = min(setting.default_replicates, MOST_REPLICATES, _round(LAST_SECONDS / each))
    counts = [max(FEWEST_REPLICATES, min(_round(FIRST_SECONDS / each), last // GROWTH))]
    while 2 * GROWTH * counts[-1] <= last:
        counts.append(GROWTH * counts[-1])
    return [*counts, last]


def _round(count: float) -> int:
    return int(float(f"{count:.1g}"))


def _result(question: Question, finding: Finding) -> Result:
    """It has no saved blocks, since a visit leaves nothing on disk."""
    request = replace(question.request, effort=Effort(replicates=finding.replicates or None))
    nowhere = Path()
    return Result(
        [request], question.seed, {finding.setting: finding}, nowhere, Store(nowhere, request.study, question.seed)
    )


def _picture(plot: Plot) -> dict[str, str]:
    drawn = render(Order(plot, ["svg"]))
    return {"alt": drawn.alt, "svg": base64.b64encode(drawn.files["svg"]).decode()}
