"""A kit within LaTeX and Quarto documents, and the notebook."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from foldlab_analysis.kit import latex
from foldlab_analysis.output.tables import Table
from helpers import ENVIRONMENT, ROOT, module, program, read, variables_of


def compile_latex(source):
    Path("test.tex").write_text(source, encoding="utf-8")
    done = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "test.tex"], capture_output=True
    )
    return done.returncode, Path("test.log").read_text(errors="replace").replace("\n", "")


def document(body, preamble=""):
    packages = r"\usepackage{booktabs,graphicx,longtable}\usepackage[margin=2cm]{geometry}"
    return rf"\documentclass{{article}}{packages}{preamble}\begin{{document}}{body}\end{{document}}"


def typeset(body, preamble=""):
    """The text that a reader of the PDF sees."""
    status, log = compile_latex(document(body, preamble))
    assert status == 0, log
    return subprocess.run([program("pdftotext"), "test.pdf", "-"], capture_output=True, encoding="utf-8").stdout


@pytest.fixture
def two_kits(cli):
    for kit, rows in (("first", 50), ("second", 70)):
        cli(f"empty-fold --n {rows} --out run")
        cli(f"export run --out {kit}")


def test_the_handout_and_every_table_compile(kit):
    shutil.copytree(kit, "kit")
    assert compile_latex(read(ROOT / "docs/handout.tex"))[0] == 0
    tables = "".join(rf"\input{{{path.as_posix()}}}\par " for path in sorted(Path("kit/tables").glob("*.tex")))
    status, log = compile_latex(document(tables + r"\nocite{*}\bibliographystyle{plain}\bibliography{kit/references}"))
    assert status == 0
    assert "Overfull \\hbox" not in log
    assert subprocess.run(["bibtex", "test"], capture_output=True).returncode == 0
    assert "Validation and overfitting" in typeset(r"\input{test.bbl}")


def test_a_misspelt_name_is_a_latex_error(kit):
    shutil.copy(kit / "numbers.tex", ".")
    status, log = compile_latex(document(r"\input{numbers}\foldlab{nested-cv_flat_meen}"))
    assert status
    assert "no number named nested-cv_flat_meen" in log


@pytest.mark.usefixtures("two_kits")
def test_two_kits_share_a_document():
    named = r"\input{first/numbers}\def\foldlabkit{b}\input{second/numbers}"
    assert "50 and 70" in typeset(r"\section{\foldlab{empty-fold_n} and \foldlab[b]{empty-fold_n}}", named)
    in_turn = r"\input{first/numbers}\foldlab{empty-fold_n} then \input{second/numbers}\foldlab{empty-fold_n}"
    assert typeset(in_turn).split()[:3] == ["50", "then", "70"]


@pytest.mark.usefixtures("two_kits")
def test_a_name_with_two_values_is_a_latex_error():
    unnamed = r"\input{first/numbers}\input{second/numbers}"
    assert "5 folds" in typeset(r"\foldlab{empty-fold_folds} folds", unnamed)
    assert "Two kits give empty-fold_n" in compile_latex(document(r"\foldlab{empty-fold_n}", unnamed))[1]


def test_a_users_column_names_stay_text(cli):
    names = ["=1+1", "<b>", "50%_a", "\\input{x}"]
    table = pd.DataFrame({name: range(30) for name in names} | {"y": np.arange(30) % 2})
    table.to_csv("<i>.csv", index=False)
    cli("audit <i>.csv --target y --model knn --jobs 1 --out run")
    cli("export run --out kit")
    assert "&#39;&lt;b&gt;&#39;" in read("kit/index.html")
    assert "<i>.csv" not in read("kit/index.html")
    signs = latex.table(Table("", ["[a]"], [["*#$&~^{"], ["[1] δ ≤ √Ω"]]))
    assert "\\input{x}" in typeset(read("kit/tables/audit_audit.tex") + signs)


def test_the_quarto_handout_quotes_the_kit(kit):
    shutil.copytree(kit, "kit")
    shutil.copy(ROOT / "docs/handout.qmd", "kit")
    done = subprocess.run([program("quarto"), "render", "kit/handout.qmd"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    page, variables = BeautifulSoup(read("kit/handout.html"), "html.parser"), variables_of(kit)
    assert "?var" not in page.text
    assert f"averages {variables['nested-cv_flat_mean']['pm']}" in page.text
    assert f"has {variables['nested-cv_n']['value']} rows" in page.text
    assert variables["error-bars_bates_coverage"]["pm"] in page.table.text
    assert Path("kit", page.img["src"]).exists()


def test_the_notebook_runs():
    module("ipykernel")
    notebook = module("nbformat").read(ROOT / "docs/walkthrough.ipynb", 4)
    module("nbclient").NotebookClient(notebook).execute(env=ENVIRONMENT)
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())]
    assert "image/png" in shown
    assert "text/html" in shown
    remarks = [output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("0%|" in text for text in remarks)
