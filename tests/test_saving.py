import re
from pathlib import Path

import pytest
from pydantic import ConfigDict, Field
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

import foldlab
from foldlab_analysis import figures, save
from foldlab_analysis.output.saved import load_run
from helpers import audit, contents, read, run, variables_of

ODD = "<b>$x^$ 5% | _a_"


class Coin(foldlab.Simulation):
    """A coin is tossed."""

    model_config = ConfigDict(title="Heads & tails")
    name = "coin"
    question = "How often <i>heads</i>?"

    tosses: int = Field(10, description="tosses")

    def draw(self, rng):
        return {"heads": rng.random(self.tosses) < 0.5}

    def score(self, data):
        return {"share": data["heads"].mean(), ODD: data["heads"][0], "truth": 0.5}


def test_your_own_study_reaches_a_kit(cli):
    result = run(Coin, tosses=[10, 40], replicates=50, jobs=1)
    save(result, "run")
    assert load_run(Path("run")).results["coin"].rows() == result.rows()
    cli("export run --out kit")
    page, variables = read("kit/index.html"), variables_of("kit")
    for text in ("Heads &amp; tails", "How often &lt;i&gt;heads", "A coin is tossed.", "&lt;b&gt;$x^$"):
        assert text in page
    assert r"\<b>\$x\^\$ 5% \| \_a\_" in read("run/coin/README.md")
    assert variables["coin_tosses"]["value"] == "10"
    mean = result.values(tosses=40)["share"].mean()
    assert float(variables["coin_share_mean_tosses-40"]["value"]) == pytest.approx(mean, abs=0.005)


def test_an_audit_and_your_own_estimators_join_it(cli):
    found = audit(GaussianNB(), {"var_smoothing": [1e-9, 1e-3]}, *load_wine(return_X_y=True))
    compared = run("risk-estimates", model={ODD: GaussianNB(), "plain": GaussianNB()}, replicates=5, jobs=1)
    for result in (run(Coin, replicates=5, jobs=1), found, compared):
        save(result, "run")
    assert load_run(Path("run")).results["risk-estimates"].rows() == compared.rows()
    cli("export run --out kit")
    assert float(variables_of("kit")["audit_nested_mean"]["value"]) == pytest.approx(found.nested, abs=1e-6)
    assert {path.name.split("_")[0] for path in Path("kit/figures/slide").iterdir()} == {
        "audit",
        "coin",
        "risk-estimates",
    }
    assert "<code>foldlab" not in read("kit/index.html")  # no command makes these


def test_saving_writes_what_the_command_line_writes(cli):
    cli("nested-cv --max-k 3,9 --replicates 40 --out typed")
    save(run("nested-cv", max_k=[3, 9], replicates=40), "saved")
    assert contents("saved/nested-cv") == contents("typed/nested-cv")


def test_saving_never_replaces_a_file_of_yours():
    Path("run/empty-fold").mkdir(parents=True)
    Path("run/empty-fold/summary.csv").write_text("mine")
    with pytest.raises(foldlab.InputError, match=r"summary\.csv"):
        save(run("empty-fold"), "run")
    assert read("run/empty-fold/summary.csv") == "mine"


def test_a_name_cannot_lead_out_of_the_folder():
    class Astray(Coin):
        name = "../coin"

    with pytest.raises(foldlab.InputError, match="letters, digits and hyphens"):
        save(run(Astray, replicates=2, jobs=1), "run")


def study_of(**values):
    """A user's study whose values lie close to these."""

    class Named(Coin):
        def score(self, data):
            return {name: value + data["heads"].mean() / 1000 for name, value in values.items()}

    return run(Named, replicates=20, jobs=1)


def legend_of(result):
    return [text.get_text() for text in figures(result)["values"].legends[0].get_texts()]


def test_your_own_baseline_is_not_taken_for_the_largest_class():
    result = study_of(baseline=1)
    assert "largest class" not in repr(result) + "".join(legend_of(result))


def test_a_label_that_starts_with_an_underscore_is_in_the_legend():
    assert [entry.partition(":")[0] for entry in legend_of(study_of(_mine=1))] == ["_mine"]


def test_labels_that_are_spelt_alike_keep_their_own_numbers(cli):
    save(study_of(**{"C+": 1, "C-": 2}), "run")
    cli("export run --out kit")
    quoted = dict(re.findall(r'data-name="([^"]*)">(\d)\.00</button>', read("kit/index.html")))
    assert quoted == {"coin_C-_mean": "1", "coin_C-_mean_2": "2"}
    assert {name: variables_of("kit")[name]["value"][0] for name in quoted} == quoted
