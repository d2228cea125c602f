"""Verdicts on what the sources print, against the replay and our best values."""

import math
import operator
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from foldlab import Result
from foldlab.findings import Finding
from foldlab.measures import Estimate, exact
from foldlab.models.populations.tables import BUNDLED
from foldlab.studies import STUDIES
from foldlab_analysis.output.rounding import brief, rounded, significant

CREDIT = f"Data: {BUNDLED['breast-cancer'].credit}."
REPLAYED = "The source's own random numbers give its digits. Ours differ from them by the chance error of that run."
COMPARISONS = {"<": operator.lt, ">": operator.gt}
ARITHMETIC = {"-": operator.sub, "/": operator.truediv}


class Check(NamedTuple):
    test: str
    says: str


class Claim(BaseModel):
    """One entry of claims.toml, which explains these fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str
    source: str
    claim: str
    printed: str = ""
    value: str = ""
    replay: str = ""
    error: str = ""
    ours: str = ""
    holds: list[Check] = []
    remark: str = ""
    cited: bool = False

    @property
    def study(self) -> str:
        """That of its value."""
        return next((word for word in self.value.split() if word in STUDIES), "")


class SettingNotRun(LookupError):
    pass


class Entry(NamedTuple):
    claim: Claim
    replayed: float | None
    best: Estimate | None
    verdict: str
    reason: str


@cache
def load_claims() -> list[Claim]:
    document = tomllib.loads(files(__package__).joinpath("claims.toml").read_text(encoding="utf-8"))
    return [Claim(id=key, source=source, **fields) for source in document for key, fields in document[source].items()]


@cache
def claims_by_id() -> dict[str, Claim]:
    return {claim.id: claim for claim in load_claims()}


def judge(claim: Claim, results: Mapping[str, Result], replayed: Mapping[str, Estimate]) -> Entry:
    if claim.cited:
        return Entry(claim, None, None, "cited", "")
    best = _evaluate(claim.value, results)
    if claim.holds:
        checks = [_inequality(check, results) for check in claim.holds]
        verdict = "consistent" if all(holds for holds, _ in checks) else "differs"
        return Entry(claim, None, best, verdict, " ".join(reason for _, reason in checks))
    as_in_source = None  # what the source's own recipe gives
    if claim.replay:
        as_in_source = replayed[claim.replay]
    elif not best.replicates:
        as_in_source = best
    replay_value = as_in_source.value if as_in_source else None
    printed = Decimal(claim.printed)
    if as_in_source and Decimal(as_in_source.value).quantize(printed) == printed:
        reason = REPLAYED if claim.replay and Decimal(best.value).quantize(printed) != printed else ""
        return Entry(claim, replay_value, best, "reproduced", reason)
    run_error = as_in_source.mcse if as_in_source else 0
    printed_error = _evaluate(claim.error, results).value if claim.error else run_error
    error = math.hypot(printed_error, best.mcse)
    if not error:
        return Entry(claim, replay_value, best, "differs", "The exact value does not round to the printed digits.")
    distance = abs(float(printed) - best.value) / error
    reason = f"The printed value is {distance:.1f} standard errors of {significant(error, 2)} from ours."
    return Entry(claim, replay_value, best, "consistent" if distance <= 2 else "differs", reason)


def judge_all(results: Mapping[str, Result], replayed: Mapping[str, Estimate]) -> tuple[list[Entry], int]:
    """The verdicts, and the number of claims whose setting this run left out."""
    entries, claims = [], load_claims()
    for claim in claims:
        with suppress(SettingNotRun):
            entries.append(judge(claim, results, replayed))
    return entries, len(claims) - len(entries)


def row_named(text: str, results: Mapping[str, Result]) -> tuple[Finding, str, str]:
    """The finding, method and measure of "study method measure parameter=value ..."."""
    study, method, measure, *changes = text.split()
    result = results[study]
    changed: dict[str, Any] = dict(change.split("=") for change in changes)
    if (setting := result.study.parse(changed)) not in result.findings:
        raise SettingNotRun(text)
    return result.findings[setting], method, measure


def _inequality(check: Check, results: Mapping[str, Result]) -> tuple[bool, str]:
    sign = next(sign for sign in COMPARISONS if f" {sign} " in check.test)
    left, right = (_evaluate(side, results) for side in check.test.split(f" {sign} "))
    holds = bool(COMPARISONS[sign](left.value, right.value))
    shown = rounded if brief(left) == brief(right) else brief
    says = check.says.format(left=shown(left), right=shown(right))
    return holds, f"It holds that {says}." if holds else f"It is not true that {says}."


def _evaluate(text: str, results: Mapping[str, Result]) -> Estimate:
    """A number, a summary row, a multiple of one, or the difference or ratio of two exact ones."""
    for sign, combine in ARITHMETIC.items():
        if f" {sign} " in text:
            left, right = (_evaluate(side, results) for side in text.split(f" {sign} "))
            if left.replicates or right.replicates:
                raise ValueError(f"{text!r} needs a paired Monte Carlo error, so its study must report it")
            return exact(combine(left.value, right.value))
    if " * " in text:
        factor, row = text.split(" * ")
        value, mcse, replicates = _evaluate(row, results)
        return Estimate(float(factor) * value, abs(float(factor)) * mcse, replicates)
    if " " not in text:
        return exact(float(text))
    finding, method, measure = row_named(text, results)
    return finding.summary[method][measure]
