"""The claims ledger: what the sources print, against the replay and our best values."""

import math
import operator
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from importlib.resources import files
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from foldlab import Result
from foldlab.measures import Estimate, exact
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.breast_cancer import CREDIT

SOURCES = {"note": "Validation and overfitting", "post": "Nested cross-validation"}
VERDICTS = {
    "reproduced": "the replay or an exact value rounds to the printed digits",
    "consistent": "within two standard errors of the source's own run, or its inequality holds",
    "differs": "neither; the ledger says why",
    "cited": "a result of others that no simulation can check",
}
LEDGER_HEADER = ("Claim", "Printed", "Replayed", "Our value", "Verdict", "Why")
COMPARISONS = {"<": operator.lt, ">": operator.gt}
ARITHMETIC = {"-": operator.sub, "/": operator.truediv}

Row = Mapping[str, str]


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
    holds: list[str] = []
    remark: str = ""
    cited: bool = False


class SettingNotRun(LookupError):
    pass


class Entry(NamedTuple):
    claim: Claim
    replayed: float | None
    best: Estimate | None
    verdict: str
    reason: str


def load_claims() -> list[Claim]:
    document = tomllib.loads(files(__package__).joinpath("claims.toml").read_text(encoding="utf-8"))
    return [Claim(id=key, source=source, **one) for source, own in document.items() for key, one in own.items()]


def judge(claim: Claim, results: Mapping[str, Result], replayed: Mapping[str, Estimate]) -> Entry:
    if claim.cited:
        return Entry(claim, None, None, "cited", "")
    best = _evaluate(claim.value, results)
    if claim.holds:
        checks = [_inequality(text, results) for text in claim.holds]
        verdict = "consistent" if all(holds for holds, _ in checks) else "differs"
        return Entry(claim, None, best, verdict, " ".join(reason for _, reason in checks))
    own_run = replayed[claim.replay] if claim.replay else best if not best.replicates else None
    replay_value = own_run.value if own_run else None
    printed = Decimal(claim.printed)
    if own_run and Decimal(own_run.value).quantize(printed) == printed:
        return Entry(claim, replay_value, best, "reproduced", "")
    its_error = _evaluate(claim.error, results).value if claim.error else own_run.mcse if own_run else 0
    error = math.hypot(its_error, best.mcse)
    if not error:
        return Entry(claim, replay_value, best, "differs", "The exact value does not round to the printed digits.")
    distance = abs(float(printed) - best.value) / error
    reason = f"The printed value is {distance:.1f} standard errors of {error:.2g} from ours."
    return Entry(claim, replay_value, best, "consistent" if distance <= 2 else "differs", reason)


def judge_all(results: Mapping[str, Result], replayed: Mapping[str, Estimate]) -> tuple[list[Entry], int]:
    """The verdicts, and the number of claims whose setting this run left out."""
    entries, claims = [], load_claims()
    for claim in claims:
        with suppress(SettingNotRun):
            entries.append(judge(claim, results, replayed))
    return entries, len(claims) - len(entries)


def ledger_rows(entries: Sequence[Entry]) -> list[Row]:
    """The rows of claims.csv."""
    return [
        {
            **{"id": claim.id, "source": SOURCES[claim.source], "claim": claim.claim, "printed": claim.printed},
            "replayed": "" if replayed is None else f"{replayed:.12g}",
            **{"value": f"{best.value:.12g}" if best else "", "mcse": f"{best.mcse:.12g}" if best else ""},
            **{"verdict": verdict, "reason": " ".join(filter(None, [claim.remark, reason]))},
        }
        for claim, replayed, best, verdict, reason in entries
    ]


def ledger_cells(row: Row) -> list[str]:
    """One row for people, under `LEDGER_HEADER`."""
    best = Estimate(float(row["value"]), float(row["mcse"]), int(float(row["mcse"]) > 0)) if row["value"] else None
    replayed = f"{float(row['replayed']):.5g}" if row["replayed"] else ""
    return [row["claim"], row["printed"], replayed, rounded(best) if best else "", row["verdict"], row["reason"]]


def ledger_tables(rows: Sequence[Row]) -> list[Table]:
    return [
        Table(
            f'Claims in "{title}"',
            LEDGER_HEADER,
            [ledger_cells(row) for row in rows if row["source"] == title],
            CREDIT if source == "post" else "",
        )
        for source, title in SOURCES.items()
    ]


def verdict_table(rows: Sequence[Row], left_out: int) -> Table:
    counts = Counter(row["verdict"] for row in rows)
    cells = [[verdict, str(counts[verdict]), meaning] for verdict, meaning in VERDICTS.items()]
    note = f"{left_out} more claims need fits that this run left out." if left_out else ""
    return Table("Verdicts on the sources' claims", ["Verdict", "Claims", "Meaning"], cells, note)


def _inequality(text: str, results: Mapping[str, Result]) -> tuple[bool, str]:
    sign = next(sign for sign in COMPARISONS if f" {sign} " in text)
    left, right = (_evaluate(side, results) for side in text.split(f" {sign} "))
    holds = bool(COMPARISONS[sign](left.value, right.value))
    return holds, f"{'Holds' if holds else 'Fails'}: {rounded(left)} {sign} {rounded(right)}."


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
    study, method, measure, *changes = text.split()
    result = results[study]
    changed: dict[str, Any] = dict(change.split("=") for change in changes)
    if (setting := result.study.parse(changed)) not in result.findings:
        raise SettingNotRun(text)
    return result.findings[setting].summary[method][measure]
