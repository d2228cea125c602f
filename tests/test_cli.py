import csv
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from foldlab.studies import STUDIES
from helpers import ENVIRONMENT, contents

THOUSAND = ",".join(map(str, range(10, 1010)))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("risk-estimates --folds 1", "folds = 1 .* at least 2"),
        ("risk-estimates --folds 41", "folds = 41 .* from 2 to 40"),
        ("risk-estimates --replicates 1", "replicates = 1 .* at least 2"),
        ("risk-estimates --n 2", "n = 2 .* at least 4"),
        ("risk-estimates --n 40.5", "n = 40.5 .* whole number"),
        ("risk-estimates --n 20,,40", "n = '' "),
        ("risk-estimates --n 20, 40", "commas and no spaces"),
        ("risk-estimates --n 20 --n 40", "--n is given twice"),
        ("risk-estimates --n", "--n"),
        ("risk-estimates --d 0", "d = 0 .* at least 1"),
        ("risk-estimates --shift nan", "shift = nan .* at least 0"),
        ("risk-estimates --shift -1", "shift = -1 .* at least 0"),
        ("risk-estimates --holdout 1", "holdout = 1 .* below 1"),
        ("risk-estimates --holdout 0.01", "holdout = 0.01 .* from 0.025 to 0.9749"),
        ("risk-estimates --balance 0.01", "balance = 0.01 .* from 0.0375 to 0.9624"),
        ("risk-estimates --n 100000 --d 100", "d = 100 .* limit of 5,000,000"),
        ("risk-estimates --n 20,40 --folds 30", "folds = 30 .* n = 20"),
        ("risk-estimates --replicates 1e9", "at most 50,000,000"),
        ("risk-estimates --precision 0", "precision = 0 .* above 0"),
        ("risk-estimates --precision 1e-320", "precision = 1e-320 .* limit"),
        ("risk-estimates --precision 0.01 --replicates 100", "only one"),
        ("risk-estimates --seed -1", "seed = -1"),
        ("risk-estimates --jobs 0", "jobs = 0"),
        ("risk-estimates --formats jpg", "formats = jpg .* svg,pdf,png"),
        ("risk-estimates --fold 3", "Did you mean --folds"),
        ("risk-estimate", "Did you mean risk-estimates"),
        ("--quik", "Did you mean --quick"),
        ("--quick --replicates 10", "only one"),
        ("--max-k 9", "needs a study before it: nested-cv"),
        ("nested-cv --n 50 --max-k 39", "max_k .* = 39 .* 32 rows, so the largest usable k is 31"),
        ("nested-cv --inner-folds 81", "inner_folds .* = 81 .* 80 rows"),
        ("nested-cv --n 1000000", "n = 1000000 .* at most 10,000"),
        ("nested-cv --n 10000 --d 10000", "d = 10000 .* limit"),
        ("nested-cv --n 2000 --folds 1000", "max_k .* limit"),
        ("nested-cv --n 10000 --replicates 2e6", "replicates = 2000000 .* limit"),
        (f"risk-estimates --n {THOUSAND} --d {THOUSAND}", "1,000,000 settings; the limit is 10,000"),
        ("learning-curves --n 12 --degree 12", "degree = 12 .* from 0 to 11"),
        ("empty-fold --positives 101", "positives = 101 .* from 0 to 100"),
        ("risk-estimates --shift -0.5,1", "shift = -0.5 .* at least 0"),
        ("error-bars --model svm", "unknown model .svm.. Did you mean sv[cr]"),
        ("error-bars --folds 2", "folds = 2 .* from 3 to 20"),
        ("error-bars --folds 21", "folds = 21 .* from 3 to 20"),
        ("error-bars --n 9", "n = 9 .* at least 10"),
        ("error-bars --model ols --d 21", "d = 21 .* at most 20"),
        ("error-bars --n 10000 --repeats 1000", "repeats = 1000 .* limit"),
        ("cv-target --d 79", "d = 79 .* at most 78"),
        ("paired-comparison --agreement 0.99", "agreement = 0.99 .* 0.68 to 0.98"),
        ("paired-folds --dropped 20", "dropped = 20 .* from 0 to 19"),
        ("adaptive-reuse --real 50 --d 10", "real = 50 .* from 0 to 10"),
        ("group-splits --folds 21", "folds = 21 .* groups = 20"),
        ("time-splits --gap 500", "gap = 500 .* from 0 to 19"),
        ("time-splits --n 5", "folds = 5 .* from 2 to 4"),
        ("--quick --out results", "out = results"),
        ("empty-fold --out results/mine", "out = results/mine"),
        ("--config missing.toml", "config = missing.toml"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_input_is_refused_by_name_before_any_work(cli, line, message):
    assert re.search(message, cli(line, status=2))
    assert not list(Path().iterdir())


@pytest.mark.parametrize("flags", ["--holdout 0.025,0.9749", "--balance 0.0375,0.9624"])
def test_the_ends_of_an_advised_range_work(cli, flags):
    assert "leave-one-out" in cli(f"risk-estimates {flags} --replicates 10")


def test_list_and_help_come_from_the_studies(cli, capsys):
    listed = cli("list")
    for name, study in STUDIES.items():
        assert re.search(f"{name} +{re.escape(study.question)}", listed)
        with pytest.raises(SystemExit, match="0"):
            cli(f"{name} --help")
        text = capsys.readouterr().out
        assert all(f"--{parameter.replace('_', '-')} " in text for parameter in study.model_fields)


def imported_by(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True).stdout.split())


def test_slow_libraries_load_only_when_needed():
    assert not imported_by("from foldlab_analysis.cli import main; main(['list'])") & {
        *("numba", "scipy", "matplotlib", "pandas", "joblib", "sklearn")
    }
    simulating = "import foldlab; foldlab.run('nested-cv', replicates=2)"
    assert not imported_by(simulating) & {"matplotlib", "foldlab_analysis"}


def test_a_study_runs_alone_in_a_folder_named_after_its_settings(cli):
    printed = cli("--seed 3 risk-estimates --n 20,40 --replicates 100 --jobs 1 --formats png,pdf")
    folder = Path(printed.splitlines()[-1])
    assert folder == Path("runs/risk-estimates_seed-3_n-20-40_replicates-100_formats-png-pdf")
    figures = [f"{name}.{suffix}" for name in ("by-n", "errors", "naive-error-bar") for suffix in ("pdf", "png")]
    names = ("README.md", "figure_data.json", "summary.csv", *figures)
    assert set(contents(folder)) == {"manifest.json", *(f"risk-estimates/{name}" for name in names)}
    assert [path.name for path in Path().iterdir()] == ["runs"]


def test_a_quick_run_is_whole_and_repeats_byte_for_byte(cli):
    cli("--quick --jobs 2 --out second")
    printed = cli("--quick --jobs 1")
    folder = Path(printed.splitlines()[-1])
    files = contents(folder)
    assert folder == Path("runs/quick")
    assert not Path("results").exists()
    assert files == contents("second")
    manifest = json.loads(files.pop("manifest.json"))
    assert manifest["command"] == "foldlab --quick"
    assert manifest["outputs"] == {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    pages = {Path(path): content.decode() for path, content in files.items() if path.endswith(".md")}
    links = {(path.parent / link).as_posix() for path in pages for link in re.findall(r"\]\((.+?)\)", pages[path])}
    assert {path for path in files if path.endswith((".svg", "/README.md"))} <= links <= set(files)
    assert len(printed.splitlines()) < 30
    assert re.search(r"0\.567.*0\.504", printed, re.S)
    ledger = {row["id"]: row for row in csv.DictReader(files["claims.csv"].decode().splitlines())}
    verdicts = {key: ledger[key]["verdict"] for key in ("flat", "kfold-spread", "kfold-spread-prose")}
    assert ledger["cv-target-centroid"]["verdict"] == ledger["logistic"]["verdict"] == "differs"
    assert "svc-linear-1-mean" not in ledger
    assert "leaves out the part linear-grid" in files["breast-cancer/README.md"].decode()
    assert ledger["recht-cifar"]["verdict"] == "cited"
    assert verdicts == {"flat": "reproduced", "kfold-spread": "reproduced", "kfold-spread-prose": "consistent"}
