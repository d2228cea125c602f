import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import foldlab
from foldlab.auditing.from_file import request_from_file
from foldlab.auditing.times import time_order
from foldlab_analysis.output.tables import csv_text

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "Mean size": RNG.normal(5, 1, 40).round(2),
        "cost": RNG.integers(900, 3000, 40) + 0.5,
        "colour": RNG.choice(["red", "dark blue", "None"], 40),
        "diagnosis": np.arange(40) % 2,
    }
)
CLEAN = TABLE.to_csv(index=False)
LINE = "audit data.csv --target diagnosis --model svc --grid C=1,10 --jobs 1 --out out"


def read(text, **given):
    Path("data.csv").write_bytes(text.encode())
    return request_from_file({"file": "data.csv", "target": "diagnosis", "model": "svc"} | given, 0).settings[0].problem


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(index=False, sep=";", decimal=","),
        TABLE.to_csv(index=False, decimal=","),
        TABLE.to_csv(index=False, sep="\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "The diagnosis study, 2024\ndiagnosis,,,\n\n" + CLEAN,
        CLEAN.replace("diagnosis", " DIAGNOSIS "),
        ("Data on size, diagnosis, cost, and colour\n\n" + CLEAN).replace("\n", "\r"),
        CLEAN.replace(",", ", ").replace("\n", ",\n"),
        CLEAN[:300] + CLEAN[300:].replace("red", " Red"),
        TABLE.assign(cost=TABLE["cost"].map("${:,}".format)).to_csv(index=False),
        TABLE.assign(
            cost=TABLE["cost"].map(lambda one: f"{one:,}".replace(",", "_").replace(".", ",").replace("_", "."))
        ).to_csv(index=False, sep=";", decimal=","),
    ],
    ids=range(12),
)
def test_a_file_as_people_save_it_gives_the_clean_table(text):
    found = read(text)
    assert found.x.to_numpy().tolist() == TABLE.iloc[:, :3].to_numpy().tolist()
    assert found.y.tolist() == TABLE["diagnosis"].tolist()


@pytest.mark.parametrize("names", [{0: 1, 1: 2}, {0: "well", 1: "ill"}, {0: "=1+1", 1: "<b>"}, {0: False, 1: True}])
def test_the_labels_names_change_no_score(cli, names):
    TABLE.assign(diagnosis=TABLE["diagnosis"].map(names)).to_csv("data.csv", index=False)
    cli(LINE)
    expected = foldlab.audit(SVC(), {"C": [1, 10]}, TABLE.iloc[:, :3], TABLE["diagnosis"], jobs=1, progress=False)
    assert pd.read_csv("out/audit/summary.csv")["value"].equals(expected.to_frame()["value"])


@pytest.mark.parametrize(
    "flags",
    [
        "--model knn --grid n_neighbors=1,3 --folds 3 --repeats 2",
        "--model logistic --grid C=1,1e-2 --metric AUC --no-scale",
        "--model forest --grid n_estimators=3 --grid max_depth=2,None --group colour --folds 3",
        "--model elastic-net --grid alpha=0.1,1 --metric mse --time cost --gap 1 --folds 2 --drop COLOUR",
    ],
)
def test_every_model_runs_from_the_command_line(cli, flags):
    Path("data.csv").write_text(CLEAN)
    printed = cli(f"audit data.csv --target diagnosis --jobs 1 {flags}")
    folder = Path(printed.splitlines()[-1])
    assert folder.parent == Path("runs")
    assert (folder / "audit/audit.svg").exists()
    assert {"flat", "nested", "bootstrap", "baseline"} <= set(pd.read_csv(folder / "audit/summary.csv")["method"])
    assert "Parameters to use" in printed


def test_likely_leaks_and_missing_targets_are_pointed_out():
    table = pd.concat([TABLE, TABLE[:3]], ignore_index=True).astype({"diagnosis": "Int64"})
    table.loc[[5, 6], "diagnosis"] = None
    notes = " ".join(read(table.assign(code=[f"P{row}" for row in range(43)]).to_csv()).notes)
    for expected in ("2 rows have no target", "'column 1' looks like", "'code' looks like", "3 rows are duplicates"):
        assert expected in notes
    assert read(CLEAN).notes == ["Treated as unordered categories, with their number: 'colour' (3)."]


def test_users_text_stays_text(cli):
    TABLE.assign(**{"<b>=1+1*": range(40)}).to_csv("data.csv", index=False)
    cli(LINE)
    assert r"\<b>=1+1\*" in Path("out/audit/README.md").read_text(encoding="utf-8")
    assert csv_text(["=1+1"], [["@a"], ["-0.10"], [-1.5], ["-1+1"]]).split() == [
        "'=1+1",
        "'@a",
        "-0.10",
        "-1.5",
        "'-1+1",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("diagnosis", "diagnoses"), "Did you mean diagnoses"),
        (CLEAN.replace("cost", "colour"), "two columns are named 'colour'"),
        (CLEAN + "5.x,1,red,1\n", "'Mean size', line 42 has '5.x'"),
        (CLEAN + "5,1,red,1,9,9\n", "line 42"),
        (CLEAN + "inf,1,red,1\n", "'Mean size' holds an infinite"),
        ("a;diagnosis\n" + "1,234;0\n2,345;1\n" * 9, "decimal mark or separate thousands"),
        ("a;diagnosis\n" + "950;0\n1.200;1\n" * 9, "decimal mark or separate thousands"),
        ("a,diagnosis\n" + "50%,0\n20%,1\n" * 9 + "0.5,1\n", "line 20 has '0.5'"),
        ("", "no table"),
        ("a,diagnosis\n", "no row"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_trusted_is_refused_with_its_cause(cli, content, message):
    Path("data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert re.search(message, cli(LINE, status=2))
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-02-01", "2024-01-13", "2024-02-01"],
        ["01.02.2024", "13.01.2024", "01.02.2024"],
        ["Feb 1, 2024", "Jan 13, 2024", "Feb 1, 2024"],
    ],
)
def test_dates_in_any_clear_spelling(dates):
    assert time_order(dates, "day").tolist() == [1, 0, 1]


def test_dates_with_two_readings_are_refused():
    with pytest.raises(ValueError, match="day or the month first"):
        time_order(["01/02/2024", "02/01/2024"], "day")


@pytest.mark.parametrize("form", ["{month:02}.{year}", "{year}.{month}", "15/{month:02}/{short}", "{count}.25"])
def test_months_are_ordered_by_year_first(form):
    steps = [{"count": i, "month": i % 12 + 1, "year": 2019 + i // 12, "short": 19 + i // 12} for i in range(40)]
    found = read(TABLE.assign(when=[form.format(**step) for step in steps]).to_csv(index=False), time="when", folds="3")
    assert [rows.tolist() for rows in found.nesting.rows(0)] == [list(range(10)), list(range(10, 20))]


def test_case_that_is_meant_is_kept():
    found = read(TABLE.assign(colour=["AA", "Aa", "aa", "AA"] * 10).to_csv(index=False))
    assert found.x["colour"].nunique() == 3
