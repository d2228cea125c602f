"""What an audit did, in words."""

from numbers import Real
from typing import Any

import numpy as np

from foldlab.auditing.choices import Choices, is_listed, is_splitter
from foldlab.auditing.leaks import Leaks
from foldlab.auditing.problem import Problem
from foldlab.auditing.rows import Rows
from foldlab.auditing.study import Account

FEW_CLASSES = 5


def account_of(problem: Problem, rows: Rows, choices: Choices, leaks: Leaks, notes: list[str]) -> Account:
    candidates, judge, loops = problem.candidates, problem.judge, problem.loops
    notes = list(notes)
    if problem.classifies and problem.classes.size > FEW_CLASSES and problem.y.dtype.kind == "i":
        notes.append(f"The target is taken as {problem.classes.size} classes; to predict a number, use the metric r2.")
    if loops.repeats < choices.repeats:
        notes.append(f"Using repeats = {loops.repeats}: no more different partitions were found.")
    if choices.positive is not None and judge.positive is None:
        notes.append(f"positive changes nothing with the metric {judge.name}.")
    score = f"{judge.metric.noun} of {_model_name(candidates.estimator)}"
    score += "" if judge.positive is None else f" for the class {judge.positive!r}"
    scope = "the next block of time" if loops.in_time else "new rows" if rows.groups is None else "new groups"
    if rows.sample_weight is not None:
        score = f"weighted {score}"
    return Account(
        score=f"{score} on {scope}",
        protocol=_protocol(problem, rows, choices.folds),
        adjustments=[*leaks.notes, *rows.adjustments, *_about_copies(problem, leaks)],
        notes=notes,
        candidates=[candidates.label(candidate) for candidate in range(len(candidates))],
        grid=[{name: _plain(value) for name, value in parameters.items()} for parameters in candidates.parameters],
        rows=loops.nesting.n,
        too_few=problem.estimates([]).too_few(),
    )


def _model_name(estimator: Any) -> str:
    if hasattr(estimator, "steps"):
        return f"a pipeline with {type(estimator.steps[-1][1]).__name__}"
    return type(estimator).__name__


def _protocol(problem: Problem, rows: Rows, folds: Any) -> str:
    loops, candidates = problem.loops, len(problem.candidates)
    count, data = len(loops.by_repeat()[0]), f"{loops.nesting.n:,} rows"
    if rows.groups is not None:
        data += f" from {rows.groups.max() + 1:,} groups"
    if is_splitter(folds):
        outer = f"in {count} given split{'s' * (count > 1)}"
        if not is_listed(folds):
            outer += f" ({type(folds).__name__})"
    elif loops.in_time:
        outer = f"in {count} blocks of time, each predicted from its past"
    elif folds == "loo":
        outer = f"leaving out one {'row' if rows.groups is None else 'group'} at a time"
    elif rows.groups is not None:
        outer = f"in {count} folds of whole groups"
    else:
        outer = f"in {count} {'stratified' if problem.classifies else 'random'} folds"
    if loops.repeats > 1:
        outer += f", repeated {loops.repeats} times"
    if candidates == 1:
        return f"cross-validation of {data} {outer}"
    inner = f"{len(loops.nesting.inner[0])} inner folds to choose among {candidates:,} candidates"
    return f"nested cross-validation of {data} {outer}, with {inner}"


def _about_copies(problem: Problem, leaks: Leaks) -> list[str]:
    if leaks.copies is None:
        return []
    copies, nesting = leaks.copies, problem.loops.nesting
    found = f"copies of another row's features make up {copies.size - copies.max() - 1:,} of the rows"
    if any(np.isin(copies[scored], copies[training]).any() for training, scored in map(nesting.split, nesting.outer)):
        return [f"Not kept together: {found}, and these splits part them. That flatters the score."]
    return [f"Kept together: {found}. Each stays in one fold with its original."]


def _plain(value: Any) -> float | str:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and np.isfinite(float(value))
    return float(value) if is_number else " ".join(str(value).split())
