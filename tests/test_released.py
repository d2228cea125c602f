"""What commit ed9e38d wrote must still open. The archive holds a settings file, its run, and its kit's names."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

from foldlab.engine.plan import Effort
from foldlab.engine.settings_file import read_config
from foldlab_analysis.output.saved import load_run
from helpers import ROOT, contents


@pytest.fixture(autouse=True)
def unpacked(in_empty_folder):
    with zipfile.ZipFile(ROOT / "tests/released/format-1.zip") as archive:
        archive.extractall()


def numbers_of(kit):
    variables = yaml.safe_load(Path(kit, "_variables.yml").read_text(encoding="utf-8"))
    return {name.replace("_learner-", "_model-"): one for name, one in variables.items() if name != "foldlab-citation"}


def summary_of(folder, study):
    return pd.read_csv(Path(folder, study, "summary.csv")).rename(columns={"learner": "model"})


def test_a_run_opens_with_every_row():
    results = load_run(Path("run")).results
    assert len(results) == 10
    for study, result in results.items():
        saved = summary_of("run", study)
        assert result.to_frame()[saved.columns].astype(str).equals(saved.astype(str))
        assert {setting for request in result.requests for setting in request.settings} == set(result.findings)


def test_its_kit_keeps_every_name_and_number(cli):
    cli("export run --out new")
    new = numbers_of("new")
    for name, old in numbers_of("kit").items():
        never_varied = float(old["value"]).is_integer() and "±" not in new[name]["pm"]
        assert new[name] == old or (never_varied and float(new[name]["value"]) == float(old["value"])), name
    files = Path("kit/files.txt").read_text().replace("-learner-", "-model-").split()
    assert set(files) <= set(contents("new"))


def test_a_new_study_can_join_it(cli):
    before = load_run(Path("run")).results["selection-remedies"].rows()
    cli("nested-cv --model ridge --replicates 20 --out run")
    results = load_run(Path("run")).results
    assert results["selection-remedies"].rows() == before
    assert set(results["nested-cv"].to_frame()["model"]) == {"ridge"}


def test_its_settings_file_gives_the_same_names_and_the_promised_digits(cli):
    cli("--config course.toml --out again")
    cli("export again --out new")
    assert {name for name in numbers_of("kit") if not name.startswith("audit")} <= set(numbers_of("new"))
    for study in ("risk-estimates", "nested-cv", "repeated-cv", "paired-folds"):
        old = summary_of("run", study).query("not (measure == 'spread_removed' and value == 0)")  # now exact
        kept = old.merge(summary_of("again", study), on=list(old.columns.drop(["value", "mcse"])))
        assert len(kept) == len(old)
        assert kept[["value_y", "mcse_y"]].to_numpy() == pytest.approx(old[["value", "mcse"]].to_numpy(), rel=1e-10)


@pytest.mark.parametrize(("top", "count"), [("format = 1", 1_000_000), ("", 23_000), ("format = 2", 23_000)])
def test_only_a_file_that_says_format_1_keeps_its_counts(top, count):
    Path("one.toml").write_text(f'{top}\n[[run]]\nstudy = "risk-estimates"\nn = 400')
    (request,), _ = read_config(Path("one.toml"), Effort())
    assert request.first_round(request.settings[0]) == count


def test_learner_is_understood_in_a_file_without_a_format():
    Path("one.toml").write_text('[[run]]\nstudy = "selection-remedies"\nlearner = "ridge"')
    (request,), _ = read_config(Path("one.toml"), Effort())
    assert request.grid["model"] == ["ridge"]
