"""The claims ledger for people: the rows of claims.csv, and the tables made from them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from foldlab import Result
from foldlab.measures import Estimate
from foldlab_analysis.output.claims import CREDIT, Entry, claims_by_id, row_named
from foldlab_analysis.output.prose import cell
from foldlab_analysis.output.rounding import rounded, significant
from foldlab_analysis.output.tables import Markup, Table, escape

SOURCES = {"note": "Validation and overfitting", "post": "Nested cross-validation"}
VERDICTS = {
    "reproduced": "the replay or an exact value rounds to the printed digits",
    "consistent": "the printed number is within two standard errors of ours, or the statement holds",
    "differs": "neither; the row says why",
    "cited": "a result of others that no simulation can check",
}
TERMS = {
    "Printed": "The source's own number.",
    "Replayed": "What foldlab gets from the same random numbers as the source. It checks the source's arithmetic, "
    "and has the chance error of its short run.",
    "Our value": "An exact value, or a long run with its Monte Carlo error. This is the one to quote.",
}
HEADER = ("Claim", "Printed", "Replayed", "Our value", "Verdict", "Why")
HEADLINES = {
    "flat": "Best cross-validated accuracy on pure noise",
    "nested": "Nested accuracy on pure noise",
    "naive-se": "Naive error bar of 5-fold cross-validation",
    "kfold-spread": "Real spread of 5-fold cross-validation",
}

Row = Mapping[str, str]


def rows_of(entries: Sequence[Entry]) -> list[Row]:
    return [
        {
            "id": claim.id,
            "source": SOURCES[claim.source],
            "claim": claim.claim,
            "printed": claim.printed,
            "replayed": "" if replayed is None else f"{replayed:.12g}",
            "value": f"{best.value:.12g}" if best else "",
            "mcse": f"{best.mcse:.12g}" if best else "",
            "verdict": verdict,
            "reason": " ".join(filter(None, [reason, claim.remark])),
        }
        for claim, replayed, best, verdict, reason in entries
    ]


def study_of(row: Row) -> str:
    claim = claims_by_id().get(row["id"])
    return claim.study if claim else ""


def cells_of(row: Row) -> list[str]:
    """Under `HEADER`."""
    claim = claims_by_id().get(row["id"])
    ours = f"{_our_value(row)} ({claim.ours})" if claim and claim.ours else _our_value(row)
    replayed = significant(float(row["replayed"]), 5) if row["replayed"] else ""
    return [row["claim"], row["printed"], replayed, ours, row["verdict"], row["reason"]]


def tables(rows: Sequence[Row]) -> list[Table]:
    return [_table(source, HEADER, [cells_of(row) for row in _from(source, rows)]) for source in SOURCES]


def markdown_tables(rows: Sequence[Row]) -> list[str]:
    """The same with a link to each claim's study."""

    def link(study: str) -> str:
        return Markup(f"[{escape(study)}]({study}/README.md)") if study else ""

    texts = []
    for source in SOURCES:
        if cells := [[*cells_of(row), link(study_of(row))] for row in _from(source, rows)]:
            texts.append(_table(source, [*HEADER, "Study"], cells).markdown())
    return texts


def headline_table(rows: Sequence[Row], results: Mapping[str, Result]) -> Table:
    by_id, cells = {row["id"]: row for row in rows}, []
    for key, label in HEADLINES.items():
        row, printed = by_id[key], by_id[key]["printed"]
        if in_prose := by_id.get(f"{key}-prose"):
            printed = f"{in_prose['printed']} (prose), {printed} (script)"
        decimals = len(row["printed"].partition(".")[2])
        replayed = significant(round(float(row["replayed"]), decimals))
        cells.append([label, printed, replayed, cell(*row_named(claims_by_id()[key].value, results))])
    note = (
        "On pure noise every model's true accuracy is 0.5. The replay uses the note's own random numbers, and so "
        "shares the chance error of its short run. ± is one Monte Carlo standard error."
    )
    header = ["Number", "The note prints", "Its random stream, replayed", "foldlab's long run"]
    return Table("Printed against regenerated numbers", header, cells, note)


def verdict_table(rows: Sequence[Row], left_out: int) -> Table:
    counts = Counter(row["verdict"] for row in rows)
    cells = [[verdict, str(counts[verdict]), meaning] for verdict, meaning in VERDICTS.items()]
    note = f"{left_out} more claims need fits that this run left out." if left_out else ""
    return Table("Verdicts on the sources' claims", ["Verdict", "Claims", "Meaning"], cells, note)


def tally(rows: Sequence[Row]) -> str:
    counts = Counter(row["verdict"] for row in rows)
    return (
        f"Of {len(rows)} claims in the two sources, {counts['reproduced']} are reproduced to the digit, "
        f"{counts['consistent']} are consistent with our results, {counts['differs']} differ, "
        f"and {counts['cited']} are only cited."
    )


def _our_value(row: Row) -> str:
    if not row["value"]:
        return ""
    value, mcse = float(row["value"]), float(row["mcse"])
    return rounded(Estimate(value, mcse, replicates=1 if mcse else 0))  # rounding only asks whether it is simulated


def _from(source: str, rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row["source"] == SOURCES[source]]


def _table(source: str, header: Sequence[str], cells: list[list[str]]) -> Table:
    return Table(f'Claims in "{SOURCES[source]}"', header, cells, CREDIT if source == "post" else "")
