import csv
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from foldlab.measures import Estimate
from foldlab_analysis.drawing import rendering
from foldlab_analysis.kit.numbers import Numbers
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.output.saved import load_run
from foldlab_analysis.output.style import Style
from helpers import ROOT, contents, read, run, variables_of

SWEEP = "nested-cv --max-k 1,9 --shift 0,0.5 --replicates 300 --seed 3"


def test_a_saved_run_reads_back_as_it_was(cli):
    cli(f"{SWEEP} --out run")
    assert (
        load_run(Path("run")).results["nested-cv"].rows()
        == run("nested-cv", max_k=[1, 9], shift=[0, 0.5], replicates=300, seed=3).rows()
    )


def test_every_figure_has_two_sizes_three_formats_a_caption_and_alt_text(kit):
    captions = list(csv.DictReader(read(kit / "figures/captions.csv").splitlines()))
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
    variables = variables_of(kit)
    summary = pd.read_csv(ROOT / "results/nested-cv/summary.csv")
    summary = summary.query("model == 'knn' and n == 100 and max_k == 39 and method == 'flat'")
    for name, shift in (("nested-cv_flat_mean", 0), ("nested-cv_flat_mean_shift-0p25", 0.25)):
        (row,) = summary[(summary["shift"] == shift) & (summary["measure"] == "mean")].itertuples()
        assert variables[name]["pm"] == rounded(Estimate(row.value, row.mcse, row.replicates))
        assert f"{{{name}}}{{{variables[name]['value']}}}{{{variables[name]['error']}}}" in (
            kit / "numbers.tex"
        ).read_text(encoding="utf-8")
    assert [variables[f"nested-cv_{name}"]["value"] for name in ("n", "max-k", "max_k")] == ["100", "39", "39"]


def test_the_citation_is_one_line_with_a_year(kit):
    assert re.fullmatch(r".{0,40}\(20\d\d\)\. foldlab, version \S+, seed 0\.\n", read(kit / "citation.txt"))


def test_the_bibliography_has_the_sources_and_each_articles_pages(kit):
    entries = re.split(r"\n(?=@)", read(kit / "references.bib"))
    for title in ("Validation and overfitting", "Nested cross-validation"):
        assert any(re.search(rf"title *= *{{+{title}}}", entry, re.I) for entry in entries)
    articles = [entry for entry in entries if entry.startswith("@article")]
    assert len(articles) >= 10
    assert [entry for entry in articles if not all(field in entry for field in ("volume", "pages", "year"))] == []


def test_a_spreadsheet_gets_a_byte_order_mark(kit):
    assert {path.read_bytes()[:3] for path in kit.rglob("*.csv")} == {b"\xef\xbb\xbf"}


def test_a_plain_name_its_figure_and_its_table_share_one_setting(cli):
    runs = "".join(f'[[run]]\nstudy = "nested-cv"\nmax_k = 9\nn = {n}\n' for n in ("[30, 50]", 30))
    Path("course.toml").write_text(f"replicates = 100\n{runs}")
    cli("--config course.toml --out run")
    cli("export run --out kit")
    variables = variables_of("kit")
    setting = f"n = {variables['nested-cv_n']['value']},"
    captions = pd.read_csv("kit/figures/captions.csv").set_index("figure")["caption"]
    table = read("kit/tables/nested-cv_flat-against-nested-cross-validation.md")
    assert setting in captions["nested-cv_flat-against-nested"]
    assert setting in table
    assert variables["nested-cv_flat_mean"]["pm"] in table


def test_a_settings_name_does_not_depend_on_what_else_was_run():
    results = (run("test-error-bar", accuracy=0.6, **more) for more in ({}, {"m": [50, 500]}))
    alone, swept = (Numbers([result], Style()).named for result in results)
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


def commands_in(kit):
    return re.findall("<code>foldlab (.*?)</code>", read(Path(kit, "index.html")))


def test_the_pages_command_regenerates_the_run(cli):
    cli(f"{SWEEP} --out run")
    alone, sweep = commands_in(cli("export run").strip())
    cli(f"{sweep} --out again")
    assert read("again/nested-cv/summary.csv") == read("run/nested-cv/summary.csv")
    cli(f"{alone} --out alone")
    assert set(read("alone/nested-cv/summary.csv").splitlines()) < set(read("run/nested-cv/summary.csv").splitlines())


def test_a_sweeps_command_gives_the_row_that_it_shares_with_a_longer_run(cli):
    Path("course.toml").write_text(
        '[[run]]\nstudy = "risk-estimates"\nreplicates = 900\n'
        '[[run]]\nstudy = "risk-estimates"\nn = [20, 40]\nreplicates = 300\n'
    )
    cli("--config course.toml --out run")
    _, sweep = commands_in(cli("export run").strip())
    assert sweep.endswith("--replicates 300,900")
    cli(f"{sweep} --out again")
    rows, again = (sorted(read(f"{folder}/risk-estimates/summary.csv").splitlines()) for folder in ("run", "again"))
    assert rows == again


@pytest.mark.parametrize(("counts", "cause"), [("100,000", "write 20000"), ("50,60,70", "each of the 2")])
def test_a_list_of_counts_must_fit_the_sweep(cli, counts, cause):
    assert cause in cli(f"risk-estimates --n 20,40 --replicates {counts}", status=2)


@pytest.mark.parametrize(
    ("spoil", "name"),
    [
        (lambda: Path("run/empty-fold/summary.csv").write_text("edited"), "summary.csv"),
        (Path("run/empty-fold/figure_data.json").unlink, "figure_data.json"),
        (Path("run/manifest.json").unlink, "manifest.json"),
        (
            lambda: Path("run/manifest.json").write_text(read("run/manifest.json").replace('"parts"', '"x"')),
            "manifest.json",
        ),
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


def test_a_heading_says_just_how_its_setting_differs_from_the_quoted_one(cli):
    runs = ["balance = 0.3", "n = 30"]
    text = "".join(f'[[run]]\nstudy = "nested-cv"\nmodel = "ridge"\n{line}\n' for line in runs)
    Path("two.toml").write_text(text)
    cli("--config two.toml --replicates 2 --out run")
    cli("export run --out kit")
    headings = re.findall("<summary>(Tables.*)</summary>", read("kit/index.html"))
    assert headings == ["Tables", "Tables, with n = 30, balance = 0.5"]
