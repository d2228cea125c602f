import gzip
import io
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import foldlab
from foldlab.auditing.from_file import request_from_file
from foldlab.auditing.reading.times import time_order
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


def setting_of(content, file="data.csv", **given):
    Path(file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return request_from_file({"file": file, "target": "diagnosis", "model": "svc"} | given, 0).settings[0]


def read(content, **given):
    return setting_of(content, **given).problem


def assert_is_the_clean_table(found):
    assert found.x.to_numpy().tolist() == TABLE.iloc[:, :3].to_numpy().tolist()
    assert found.y.tolist() == TABLE["diagnosis"].tolist()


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
        TABLE.to_csv(index=False, sep=" "),
        TABLE.to_csv(sep=" ", index_label=False),
        ("Größe in €\n" + CLEAN).encode("cp1252"),
        TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
        CLEAN[:300] + CLEAN[300:].replace("red", "\uff52\uff45\uff44").replace("blue", "blue."),
        CLEAN + f"Total,{TABLE['cost'].sum()},,20\n",
        CLEAN + f"{TABLE['Mean size'].sum():.2f},{TABLE['cost'].sum()},,20\n",
        CLEAN + f"{TABLE['Mean size'].mean():.2f},{TABLE['cost'].mean():.1f},Average,0.5\n\nSource: a survey,,,\n",
        "\n".join([*CLEAN.splitlines()[:21], CLEAN.splitlines()[0], *CLEAN.splitlines()[21:]]),
        TABLE.assign(cost=TABLE["cost"].map("CHF {:.2f}".format)).to_csv(index=False),
        TABLE.assign(cost=TABLE["cost"].map("{} kg".format)).to_csv(index=False),
        TABLE.set_axis(range(1, 41)).to_csv(sep="\t", index_label=False),
        CLEAN.replace("\n", "\ncm,EUR,,\n", 1),
        CLEAN + "Source: Smith, 2020\n",
        CLEAN.replace("\n", f"\n{TABLE['Mean size'].sum():.1f},{TABLE['cost'].sum():.0f},World,20\n", 1),
        CLEAN
        + "".join(
            f"{one['Mean size']:.2f},{one['cost']:.0f},{name},\n" for name, one in TABLE.describe().iloc[:4].iterrows()
        ),
    ],
    ids=range(28),
)
def test_a_file_as_people_save_it_gives_the_clean_table(text):
    assert_is_the_clean_table(read(text))


def test_workbooks_and_compressed_files():
    assert_is_the_clean_table(read(gzip.compress(CLEAN.encode()), file="data.csv.gz"))
    content = io.BytesIO()
    with pd.ExcelWriter(content) as workbook:
        pd.DataFrame({"About": ["A survey"]}).to_excel(workbook, sheet_name="Read me")
        TABLE.to_excel(workbook, sheet_name="Cases", index=False, startrow=2, startcol=1)
    assert_is_the_clean_table(read(content.getvalue(), file="data.xlsx"))
    for file in ("bad.xlsx", "bad.csv.gz"):
        with pytest.raises(ValueError, match="cannot be read"):
            read(CLEAN, file=file)


def test_accents_mean_the_same_in_every_encoding():
    text = CLEAN.replace("red", "rosé").replace("diagnosis", "größe")
    for content in (text.encode("cp1252"), text.encode("utf-16"), unicodedata.normalize("NFD", text)):
        assert set(read(content, target="Größe").x["colour"]) == {"rosé", "dark blue", "None"}


def test_a_category_named_like_a_total_is_a_case():
    assert len(read(TABLE.assign(colour=["total", "average", "partial", "none"] * 10).to_csv(index=False)).y) == 40


def test_subtotals_and_a_total_beside_a_category_named_average():
    table = TABLE.assign(colour=["average", "good", "poor", "fine", "best"] * 8)
    parts = [table[:20], table[:20].sum().to_frame().T.assign(colour="Subtotal"), table[20:]]
    parts += [
        rows.sum().to_frame().T.assign(colour=name) for name, rows in (("Subtotal", table[20:]), ("Total", table))
    ]
    assert read(pd.concat(parts).to_csv(index=False)).x["cost"].tolist() == TABLE["cost"].tolist()


def test_years_in_a_header_above_answers_of_y_and_n():
    table = TABLE.assign(colour=["y", "n"] * 20).set_axis([2019, 2020, "smoker", "y"], axis=1)
    assert len(read(table.to_csv(index=False), target="y").y) == 40


def test_neither_sparse_counts_nor_an_infinity_make_a_total():
    for seed in range(10):
        counts = pd.DataFrame(np.random.default_rng(seed).poisson(0.1, (40, 30))).add_prefix("word")
        assert len(read(counts.assign(diagnosis=TABLE["diagnosis"]).to_csv(index=False)).y) == 40
    with pytest.raises(ValueError, match="infinite"):
        read(CLEAN + "inf,1000,red,1\n")


def test_dates_with_points_are_no_numbers():
    days = pd.date_range("2023-01-05", periods=40, freq="9D").strftime("%d.%m.%Y")
    found = read(TABLE.assign(when=days).to_csv(index=False), time="when", folds="3")
    assert found.loops.nesting.rows(0)[0].tolist() == list(range(10))


def test_a_code_for_no_value_is_compared_as_a_number():
    text = TABLE.assign(cost=np.r_[-999, np.arange(1, 40) / 1.3 % 7 + 1]).drop(columns=["Mean size", "colour"])
    assert np.isnan(read(text.to_csv(index=False, float_format="%.3f"), missing="-999").x[0, 0])


def test_a_late_dash_among_decimal_commas():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 60)).round(3)).add_prefix("x")
    text = table.astype(object).assign(diagnosis=np.arange(20_000) % 2).to_csv(index=False, sep=";").replace(".", ",")
    above, last = text.rstrip().rsplit("\n", 1)
    table.iloc[-1, 0] = np.nan
    np.testing.assert_allclose(read(f"{above}\n-;{last.partition(';')[2]}").x, table)


SEATS = [f"{one // 4}{'AB'[one % 2]}" for one in range(40)]
WHOLE = np.arange(40) * 50 + 201


@pytest.mark.parametrize(
    ("cells", "separator", "flag", "answer", "expected"),
    [
        (
            [f"{one:,}".replace(",", ".") for one in WHOLE[::-1] ** 2 % 3001],
            "\t",
            "decimal",
            ",",
            WHOLE[::-1] ** 2 % 3001,
        ),
        (["239.554", *"123" * 13], ";", "decimal", ".", [239.554, *[1, 2, 3] * 13]),
        (
            [one / 8 if one % 2 else "Unknown" for one in range(40)],
            ",",
            "missing",
            "unknown",
            [one / 8 if one % 2 else np.nan for one in range(40)],
        ),
        ([*"012" * 3, "3+"] * 4, ",", "categorical", "a", [*"012" * 3, "3+"] * 4),
        (SEATS, ",", "categorical", "a", SEATS),
    ],
    ids=range(5),
)
def test_a_question_names_the_column_and_the_flag_that_answers_it(cells, separator, flag, answer, expected):
    text = pd.DataFrame({"a": cells, "diagnosis": np.arange(40) // 3 % 2}).to_csv(index=False, sep=separator)
    with pytest.raises(ValueError, match=f"column 'a'.* --{flag}"):
        read(text)
    np.testing.assert_array_equal(np.ravel(read(text, **{flag: answer}).x), expected)


def test_a_missing_header_is_named_and_never_taken_from_the_data():
    text = TABLE.assign(cost=[*TABLE["cost"][:20], 4, *TABLE["cost"][21:]]).astype(str).replace("4.0", "4")
    with pytest.raises(ValueError, match="--no-header"):
        read(text.to_csv(index=False, header=False), target="4")
    assert_is_the_clean_table(
        read(TABLE.to_csv(index=False, header=False, sep=";", decimal=","), target="4", no_header=True)
    )
    with pytest.raises(ValueError, match="--no-header"):
        read(TABLE.assign(diagnosis=["n", "y"] * 20).to_csv(index=False, header=False), target="y")
    assert_is_the_clean_table(read(TABLE.set_axis(range(4), axis=1).to_csv(index=False), target="3"))


def test_a_study_reads_its_table_with_the_same_flags(cli):
    table = pd.concat([TABLE] * 2).assign(
        cost=RNG.normal(size=80).round(2), diagnosis=["ill", "well", "well", "well"] * 20
    )
    table.drop(columns="Mean size").to_csv("clean.csv", index=False)
    table.drop(columns="Mean size").reset_index(drop=True).to_csv("saved.csv", header=False, sep=";", decimal=",")
    line = "risk-estimates --model ridge --metric recall --folds 2 --replicates 20 --jobs 1"
    assert "scores the class 'ill'" in cli(f"{line} --data clean.csv --target diagnosis --out clean").replace("\n", " ")
    cli(f"{line} --no-header --data saved.csv --target 4 --decimal , --out saved")
    cli(f"{line} --data clean.csv --target diagnosis --positive well --out other")
    clean, saved, other = (pd.read_csv(f"{one}/risk-estimates/summary.csv") for one in ("clean", "saved", "other"))
    assert saved["value"].equals(clean["value"])
    baselines = [one.query("method == 'baseline'")["value"].item() for one in (clean, other)]
    assert baselines == [0, 1]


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


def test_what_was_left_out_or_kept_together_stands_above_the_score(cli):
    table = pd.concat([TABLE, TABLE[:3]], ignore_index=True).astype({"diagnosis": "Int64"})
    table.loc[[5, 6], "diagnosis"] = None
    table.assign(code=[f"P{row}" for row in range(43)]).to_csv("data.csv")
    printed = cli(LINE)
    cli("export out --out kit")
    files = ["out/audit/README.md", "kit/index.html", *map("kit/tables/audit_audit.{}".format, ("tex", "md", "csv"))]
    for text in (printed, *(Path(file).read_text(encoding="utf-8") for file in files)):
        above = text.partition("estimated at")[0]
        assert above.count("Left out as an id") == 2
        assert "2 of the 43 rows" in above
        assert "make up 3 of the rows" in above
    assert "Left out as an id" in Path("out/audit/audit.svg").read_text(encoding="utf-8")


def test_a_clean_table_leads_with_the_sentence(cli):
    Path("data.csv").write_text(CLEAN)
    printed = " ".join(cli(LINE).split())
    nested = pd.read_csv("out/audit/summary.csv").query("method == 'nested'").set_index("measure")["value"]
    expected = (
        "The accuracy of SVC on new rows is estimated at {mean:.2f} (95% interval {low:.2f} to {high:.2f}) by nested "
        "cross-validation of 40 rows in 5 stratified folds, with 4 inner folds to choose among 2 candidates."
    ).format(**nested)
    assert f"audit.svg {expected}" in printed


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
        (b"\xd0\xcf\x11\xe0\0\0", "not text"),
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
    assert [rows.tolist() for rows in found.loops.nesting.rows(0)] == [list(range(10)), list(range(10, 20))]


def test_case_that_is_meant_is_kept():
    found = read(TABLE.assign(colour=["AA", "Aa", "aa", "AA"] * 10).to_csv(index=False))
    assert found.x["colour"].nunique() == 3
