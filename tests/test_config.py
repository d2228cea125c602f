from pathlib import Path

import pandas as pd
import pytest

from foldlab.engine.plan import Effort
from foldlab.engine.settings_file import read_config
from helpers import ROOT, run

CLEAN = """\
format = 1
seed = 4
replicates = 300

[[run]]
study = "nested-cv"
max_k = [1, 5]

[[run]]
study = "nested-cv"
max_k = 5
replicates = 500

[[run]]
study = "empty-fold"
"""


def read(text, encoding="utf-8"):
    Path("course.toml").write_bytes(text.encode(encoding))
    return read_config(Path("course.toml"), Effort())


def test_a_file_gives_what_single_runs_give(cli):
    read(CLEAN)
    folder = Path(cli("--config course.toml").splitlines()[-1])
    parts = [run("nested-cv", max_k=k, replicates=count, seed=4).to_frame() for k, count in ((1, 300), (5, 500))]
    assert pd.read_csv(folder / "nested-cv/summary.csv").equals(pd.concat(parts, ignore_index=True))
    assert "(empty-fold/README.md)" in (folder / "README.md").read_text(encoding="utf-8")


def test_flags_override_the_file(cli):
    read(CLEAN)
    cli("--config course.toml --seed 0 --replicates 50 --out out")
    assert pd.read_csv("out/nested-cv/summary.csv").equals(run("nested-cv", max_k=[1, 5], replicates=50).to_frame())


def test_an_edited_file_gets_another_folder(cli):
    folders = set()
    for n in (50, 60):
        read(f'[[run]]\nstudy = "empty-fold"\nn = {n}')
        folders.add(cli("--config course.toml").splitlines()[-1])
    assert len(folders) == 2


@pytest.mark.parametrize(
    "text", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("max_k", "Max-K").replace("seed", "SEED")]
)
def test_a_file_as_people_save_it(text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("seed", "sead"), "Did you mean seed"),
        (CLEAN.replace("max_k = 5", "maxk = 5"), "run 2: .* Did you mean max_k"),
        (CLEAN.replace("study", "studdy"), "run 1: .* Did you mean study"),
        (CLEAN.replace("empty-fold", "empty-folds"), "run 3: .* Did you mean empty-fold"),
        (CLEAN.replace("max_k = 5", "max_k = 5\nmax-k = 7"), "max_k is given twice"),
        (CLEAN.replace("[1, 5]", "1,5"), "line 7"),
        (CLEAN + "seed = 1", "top of the file"),
        (CLEAN + "n = 1", "run 3: n = 1"),
        (CLEAN.replace("format = 1", "format = 3"), "reads the formats 1 and 2"),
        ('[run]\nstudy = "empty-fold"', "double brackets"),
        ("", "nothing to run"),
    ],
)
def test_a_bad_file_names_its_fault(text, message):
    with pytest.raises(ValueError, match=f"course.toml: .*{message}"):
        read(text)


def test_another_encoding_is_named():
    with pytest.raises(ValueError, match="UTF-8"):
        read(CLEAN, "utf-16")


def test_the_shipped_example_is_valid():
    requests, _ = read_config(ROOT / "docs/course.toml", Effort())
    assert {request.study.name for request in requests} >= {"risk-estimates", "nested-cv"}
