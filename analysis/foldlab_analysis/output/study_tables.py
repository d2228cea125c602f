"""A result's tables."""

from foldlab import Result, Simulation
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab.parameters import describe, show
from foldlab_analysis.output.prose import cell
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.layout import Columns
from foldlab_analysis.views.registry import view_of
from foldlab_analysis.views.words import about_the_truth, credits, extent


def tables_of(result: Result, request: Request) -> list[Table]:
    view = view_of(result, request)
    # Between models, or beside a baseline, the sizes in a later table matter as much as the first one's errors.
    has_baseline = any("baseline" in result.findings[setting].summary for setting in request.settings)
    whole = not request.swept or has_baseline or {"model", "population", "metric"} & {*request.swept}
    layouts = view.tables if whole else view.sweep_tables
    tables = [_table(result, request, columns, view.flattering) for columns in layouts]
    extras = () if request.swept else view.setting_tables(result.findings[request.settings[0]])
    return [*(table for table in tables if table.rows), *extras]


def _table(result: Result, request: Request, columns: Columns, flattering: str) -> Table:
    findings = [result.findings[setting] for setting in request.settings]
    measures = [
        measure
        for measure in columns.measures
        if any(finding.get(method, measure) for finding in findings for method in columns.methods)
    ]
    shared, following = request.shown()
    names_methods = len(columns.methods) > 1
    counts_differ = issubclass(result.study, Simulation) and len(_counts(findings)) > 1
    header = [*request.swept, *following]
    if names_methods:
        header.append("Method")
    header += [columns.measures[measure] for measure in measures]
    if counts_differ:
        header.append("Replicates")
    rows = []
    for finding in findings:
        parameters = [show(getattr(finding.setting, name)) for name in request.swept]
        parameters += [show(finding.setting.shown_parameters().get(name, "")) for name in following]
        count = [f"{finding.most_replicates():,}"] if counts_differ else []
        for method, label in columns.methods.items():
            if method in finding.summary:
                numbers = [cell(finding, method, measure) for measure in measures]
                rows.append([*parameters, *([label] if names_methods else []), *numbers, *count])
    notes = [
        f"Setting: {describe(shared)}." if shared else "",
        _basis(findings, result.seed, request.is_shortened),
        columns.note,
        f"A {flattering} bias flatters." if flattering and "bias" in measures else "",
        *about_the_truth(findings),
        *credits(request.settings),
        *request.notes,
    ]
    title = columns.title + (f", by {' and '.join(request.swept)}" if request.swept else "")
    return Table(title, header, rows, " ".join(filter(None, notes)))


def _counts(findings: list[Finding]) -> list[int]:
    return sorted({finding.most_replicates() for finding in findings} - {0})


def _basis(findings: list[Finding], seed: int, is_shortened: bool) -> str:
    if not (counts := _counts(findings)):
        return "Exact."
    replicates = extent(f"{counts[0]:,}", f"{counts[-1]:,}")
    basis = f"{replicates} replicates, seed {seed}; ± is one Monte Carlo standard error."
    return f"{basis} For more digits, ask for more replicates or a precision." if is_shortened else basis
