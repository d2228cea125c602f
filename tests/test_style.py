import json
import re
import tomllib
from pathlib import Path

import pytest

from foldlab_analysis.output.style import Style
from helpers import contents, read, variables_of

TABLE = "tables/nested-cv_flat-against-nested-cross-validation"
FIGURE = "figures/slide/nested-cv_flat-against-nested.svg"


@pytest.fixture
def export(cli):
    cli("nested-cv --max-k 9 --replicates 3000 --out run")

    def with_style(text, status=0):
        Path("mine.toml").write_text(text, encoding="utf-8")
        return cli("export run --style mine.toml --out kit", status)

    return with_style


def texts_in(svg):
    """matplotlib writes each text as a comment beside its outline."""
    return re.findall("<!-- (.*?) -->", read(svg))


def test_digits_and_the_decimal_mark_reach_every_file(cli, export):
    cli("export run --out plain")
    export('digits = 2\ndecimal = ","')
    expected = f"{float(variables_of('plain')['nested-cv_flat_mean']['value']):.2f}".replace(".", ",")
    assert variables_of("kit")["nested-cv_flat_mean"]["pm"] == expected
    assert f"| flat | {expected} |" in read(f"kit/{TABLE}.md")
    assert f"flat & {expected.replace(',', '{,}')} &" in read(f"kit/{TABLE}.tex")
    assert f'data-name="nested-cv_flat_mean">{expected}</button>' in read("kit/index.html")
    assert any(expected in text for text in texts_in(f"kit/{FIGURE}"))
    assert not any(re.search(r"\d\.\d", text) for text in texts_in(f"kit/{FIGURE}"))


def test_labels_and_colours_are_the_teachers(export):
    export('[matplotlib]\n"axes.prop_cycle" = ["#123456"]\n[labels]\n"Bias" = "Sesgo"\n"nested" = "anidada"')
    assert "| Sesgo |" in read(f"kit/{TABLE}.md")
    assert any(text.startswith("anidada") for text in texts_in(f"kit/{FIGURE}"))
    assert "#123456" in read(f"kit/{FIGURE}")
    assert "#d55e00" not in read(f"kit/{FIGURE}")
    assert "nested-cv_nested_mean" in variables_of("kit")
    assert "<code>foldlab nested-cv " in read("kit/index.html")


def test_one_colour_needs_no_list_and_a_missing_font_gives_way_to_the_next(export, caplog):
    export('[matplotlib]\n"axes.prop_cycle" = "#123456"\n"font.family" = ["No Such Font", "serif"]')
    assert "#123456" in read(f"kit/{FIGURE}")
    assert "DejaVuSerif" in read(f"kit/{FIGURE}")
    assert "findfont" not in caplog.text


def test_a_kits_own_style_file_changes_nothing(cli, export):
    cli("export run --out plain")
    export(read("plain/style.toml"))
    assert contents("kit") == contents("plain")


def test_the_listed_labels_translate_every_word_of_the_figures_and_tables(cli, export):
    cli("export run --out plain")
    labels = tomllib.loads(read("plain/style.toml"))["labels"]
    export("[labels]\n" + "\n".join(f"{json.dumps(label)} = {json.dumps(label.upper())}" for label in labels))
    table = [line for line in read(f"kit/{TABLE}.md").splitlines() if line.startswith(("|", "*"))]
    figures = [text for path in Path("kit/figures").rglob("*.svg") for text in texts_in(path)]
    assert len(figures) > 20
    assert [text for text in (*table, *figures) if text != text.upper()] == []


def test_a_label_stays_text(export):
    export("[labels]\n'nested' = '<i>$x^$ & \\bad{} |'")
    assert "<i>" not in read("kit/index.html")
    assert r"\<i>\$x\^\$ & \\bad\{\} \|" in read(f"kit/{TABLE}.md")
    assert r"\$x\textasciicircum{}\$ \& \textbackslash{}bad\{\}" in read(f"kit/{TABLE}.tex")
    assert any("$x^$" in text for text in texts_in(f"kit/{FIGURE}"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("digit = 2", "Did you mean digits"),
        ("digits = 0", "from 1 to"),
        ("digits = true", "whole number"),
        ('decimal = "comma"', "must be one of"),
        ("decimal = ,", "line 1"),
        ('[label]\n"Bias" = "Sesgo"', "Did you mean labels"),
        ('[labels]\n"Baias" = "Sesgo"', "Did you mean 'Bias'"),
        ('[labels]\n"Bias" = 3', "a text on each side"),
        ("[labels]\ndigits = 2", "move it above"),
        ("[matplotlib]\nfont.sise = 12", "Did you mean font.size"),
        ('[matplotlib]\n"font.size" = "big"', "font.size"),
        ('[matplotlib]\n"axes.prop_cycle" = ["bleu"]', "axes.prop_cycle"),
        ('[matplotlib]\n"font.family" = "DejaVu Sarif"', "Did you mean 'DejaVu Serif'"),
        ('[matplotlib]\n"text.usetex" = true', "cannot be changed"),
    ],
)
def test_a_bad_style_is_refused_by_its_cause(export, text, cause):
    assert cause in export(text, status=2)
    assert not Path("kit/index.html").exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-0.125 ± 0.003, at 0.5.", "-0,125 ± 0,003, at 0,5."),
        ("20,000 replicates", "20\u202f000 replicates"),
        ("1.5e-09", "1,5e-09"),
        ("version 0.2.0; CC BY 4.0; doi 10.24432/C5DW2B", "version 0.2.0; CC BY 4.0; doi 10.24432/C5DW2B"),
        ("grid = C=0.1,1.5", "grid = C=0.1,1.5"),
    ],
)
def test_the_decimal_comma_goes_only_into_numbers(text, expected):
    assert Style(decimal=",").text(text) == expected
