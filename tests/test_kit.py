import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from foldlab.measures import Estimate
from foldlab_analysis.drawing import rendering
from foldlab_analysis.kit import latex
from foldlab_analysis.kit.numbers import named_numbers
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.saved import load_run
from foldlab_analysis.output.tables import Table
from foldlab_analysis.views.sentences import sentence
from helpers import ENVIRONMENT, ROOT, contents, finish, run, start

SWEEP = "nested-cv --max-k 1,9 --shift 0,0.5 --replicates 300 --seed 3"


def need(found, what):
    """CI installs every tool, so there a missing one is a failure."""
    if not found:
        (pytest.fail if os.environ.get("FOLDLAB_ALL_TOOLS") else pytest.skip)(f"needs {what}")
    return found


def compile_latex(body):
    Path("test.tex").write_text(body, encoding="utf-8")
    command = [need(shutil.which("pdflatex"), "pdflatex"), "-halt-on-error", "-interaction=batchmode", "test.tex"]
    return subprocess.run(command, capture_output=True).returncode, Path("test.log").read_text(errors="replace")


def document(body):
    packages = r"\usepackage{booktabs,graphicx,longtable}\usepackage[margin=2cm]{geometry}"
    return rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """The reference run's."""
    folder = tmp_path_factory.mktemp("reference") / "kit"
    finish(start(f"export results --out {folder}", cwd=ROOT))
    return folder


@pytest.fixture
def page(kit):
    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with need(_importable("playwright.sync_api"), "playwright").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        opened, faults = browser.new_context(offline=True).new_page(), []
        opened.on("pageerror", faults.append)
        opened.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        opened.goto(Path(shutil.copy(kit / "index.html", Path.cwd())).as_uri())  # alone, without the rest of the kit
        yield opened
        assert not faults


def _importable(name):
    try:
        return __import__(name, fromlist=["_"])
    except ImportError:
        return None


def test_a_saved_run_reads_back_as_it_was(cli):
    cli(f"{SWEEP} --out run")
    assert (
        load_run(Path("run")).results["nested-cv"].rows()
        == run("nested-cv", max_k=[1, 9], shift=[0, 0.5], replicates=300, seed=3).rows()
    )


def test_every_figure_has_two_sizes_three_formats_a_caption_and_alt_text(kit):
    captions = list(csv.DictReader((kit / "figures/captions.csv").read_text(encoding="utf-8").splitlines()))
    assert len(captions) == len(list((ROOT / "results").rglob("*.svg")))
    assert all(row["caption"] and re.search("Across|Categories", row["alt"]) for row in captions)
    expected = {
        f"{size}/{row['figure']}.{suffix}"
        for row in captions
        for size in ("print", "slide")
        for suffix in ("svg", "pdf", "png")
    }
    assert set(contents(kit / "figures")) == expected | {"captions.csv"}


def test_named_numbers_are_the_summarys(kit):
    variables = yaml.safe_load((kit / "_variables.yml").read_text(encoding="utf-8"))
    summary = pd.read_csv(ROOT / "results/nested-cv/summary.csv")
    summary = summary.query("model == 'knn' and n == 100 and max_k == 39 and method == 'flat'")
    for name, shift in (("nested-cv_flat_mean", 0), ("nested-cv_flat_mean_shift-0p25", 0.25)):
        (row,) = summary[(summary["shift"] == shift) & (summary["measure"] == "mean")].itertuples()
        assert variables[name]["pm"] == rounded(Estimate(row.value, row.mcse, row.replicates))
        assert f"{{{name}}}{{{variables[name]['value']}}}{{{variables[name]['error']}}}" in (
            kit / "numbers.tex"
        ).read_text(encoding="utf-8")
    assert re.search(r"version \S+, seed 0 .*nested-cv, up to 200,000 replicates", variables["foldlab-citation"])


def test_a_settings_name_does_not_depend_on_what_else_was_run():
    alone, swept = (named_numbers([run("test-error-bar", accuracy=0.6, **more)]) for more in ({}, {"m": [50, 500]}))
    name = "test-error-bar_wald_coverage"
    assert alone[name] == alone[f"{name}_accuracy-0p6"] == swept[f"{name}_accuracy-0p6"]
    assert swept[f"{name}_accuracy-0p6_m-500"] == alone[name] != swept[f"{name}_accuracy-0p6_m-50"]


def test_exporting_is_repeatable_and_draws_only_what_changed(cli, monkeypatch):
    drawn, render = [], rendering.render
    monkeypatch.setattr(rendering, "render", lambda order: drawn.append(order.plot.name) or render(order))
    monkeypatch.setattr("foldlab.engine.workers.Workers._backend", None)
    for line in ("empty-fold --n 50,60", "test-error-bar --m 50,60"):
        cli(f"{line} --out run")
    cli("export run --out first")
    cli("export run --out second")
    assert contents("first") == contents("second")
    cli("empty-fold --n 50,70 --out run")
    drawn.clear()
    cli("export run --out first")
    assert drawn == ["by-n", "by-n"]


def test_the_pages_command_regenerates_the_run(cli):
    cli(f"{SWEEP} --out run")
    kit = Path(cli("export run").strip())
    (command,) = re.findall("<code>foldlab (.*?)</code>", (kit / "index.html").read_text(encoding="utf-8"))
    cli(f"{command} --out again")
    assert contents("again/nested-cv") == contents("run/nested-cv")


@pytest.mark.parametrize(
    ("spoil", "name"),
    [
        (lambda: Path("run/empty-fold/summary.csv").write_text("edited"), "summary.csv"),
        (Path("run/empty-fold/figure_data.json").unlink, "figure_data.json"),
        (Path("run/manifest.json").unlink, "manifest.json"),
        (
            lambda: (path := Path("run/manifest.json")).write_text(
                json.dumps(json.loads(path.read_text()) | {"unfinished": {}})
            ),
            "manifest.json",
        ),
    ],
)
def test_a_spoilt_run_is_refused_by_the_files_name(cli, spoil, name):
    cli("empty-fold --out run")
    spoil()
    assert name in cli("export run --out kit", status=2)
    assert not Path("kit").exists()


def test_a_kit_never_goes_into_a_run(cli):
    cli("empty-fold --out run")
    assert "cannot share a folder" in cli("export run --out run", status=2)
    assert "out = results" in cli("export run --out results", status=2)


@pytest.mark.parametrize(
    ("study", "true_at", "false_at", "words"),
    [
        ("nested-cv", {}, {"max_k": 1}, "flatters"),
        ("risk-estimates", {}, {"n": 10, "balance": 0.2}, "too short"),
        ("group-splits", {}, {"group_effect": 0}, "recognises"),
        ("time-splits", {}, {"drift": 0}, "future"),
        ("test-reuse", {}, {"models": 1}, "lucky"),
        ("paired-comparison", {"agreement": 0.9}, {"agreement": 0.74}, "helps"),
        ("empty-fold", {}, {"positives": 2}, "helps"),
    ],
)
def test_a_sentence_that_a_setting_makes_false_is_not_printed(study, true_at, false_at, words):
    true, false = (sentence(*run(study, replicates=2000, **one).findings.values()) for one in (true_at, false_at))
    assert words in true
    assert words not in false


def test_a_users_text_stays_text(cli):
    names = ["=1+1", "<b>", "50%_a", "\\input{x}"]
    table = pd.DataFrame({name: range(30) for name in names} | {"y": np.arange(30) % 2})
    table.to_csv("<i>.csv", index=False)
    cli("audit <i>.csv --target y --model knn --jobs 1 --out run")
    cli("export run --out kit")
    html = Path("kit/index.html").read_text(encoding="utf-8")
    assert "&#39;&lt;b&gt;&#39;" in html
    assert "<i>.csv" not in html
    tex = Path("kit/tables/audit_audit.tex").read_text(encoding="utf-8")
    assert r"50\%\_a" in tex
    assert compile_latex(document(tex + latex.table(Table("", ["[a]"], [["*#$&~^{"], ["[1]"]]))))[0] == 0


def test_the_handout_and_every_table_compile(kit):
    shutil.copytree(kit, "kit")
    assert compile_latex((ROOT / "docs/handout.tex").read_text(encoding="utf-8"))[0] == 0
    tables = "".join(rf"\input{{{path.as_posix()}}}\par " for path in sorted(Path("kit/tables").glob("*.tex")))
    assert compile_latex(document(tables + r"\nocite{*}\bibliographystyle{plain}\bibliography{kit/references}"))[0] == 0
    assert "Overfull \\hbox" not in Path("test.log").read_text(errors="replace")
    assert subprocess.run(["bibtex", "test"], capture_output=True).returncode == 0


def test_a_misspelt_name_is_a_latex_error(kit):
    shutil.copy(kit / "numbers.tex", ".")
    status, log = compile_latex(document(r"\input{numbers}\foldlab{nested-cv_flat_meen}"))
    assert status
    assert "no number named nested-cv_flat_meen" in log


def test_the_ledger_filters(page):
    page.select_option("#verdict", "differs")
    assert page.locator("#ledger tbody tr:visible").count() == 2
    page.select_option("#source", "Nested cross-validation")
    assert "logistic regression" in page.locator("#ledger tbody tr:visible").inner_text()


def test_a_slider_moves_between_settings(page):
    explorer = page.locator("#nested-cv .explorer").first
    assert "flatters" not in explorer.locator(".stop:visible").inner_text()
    explorer.locator("input").fill("5")
    assert "max_k = 39" in explorer.inner_text()
    assert (
        page.locator("#headlines li")
        .first.inner_text()
        .startswith(explorer.locator(".stop:visible p").last.inner_text())
    )


@pytest.mark.parametrize("width", [360, 1920])
def test_the_page_fits_and_its_figures_load_offline(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.images.length && [...document.images].every(one => one.naturalWidth && one.alt)")


def test_the_notebook_runs():
    need(_importable("ipykernel"), "ipykernel")
    client, nbformat = need(_importable("nbclient"), "nbclient"), _importable("nbformat")
    notebook = client.NotebookClient(nbformat.read(ROOT / "docs/walkthrough.ipynb", 4)).execute(env=ENVIRONMENT)
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())]
    assert shown.count("image/png") == 2
    assert "text/html" in shown
