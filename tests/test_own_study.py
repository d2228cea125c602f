import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import foldlab
from foldlab.errors import RunError
from foldlab_analysis import figures
from helpers import ENVIRONMENT, ROOT, run, saved_blocks

SCALE = 1.0


class Mean(foldlab.Simulation):
    name = "mean"
    headline = ("spread",)
    n: int = 4
    label: str = "a"

    def draw(self, rng):
        return {"x": SCALE * rng.standard_normal(self.n)}

    def score(self, data):
        return {"average": data["x"].mean(), "truth": 0.0}


def run_script(code):
    Path("mine.py").write_text(code, encoding="utf-8")
    subprocess.run([sys.executable, "mine.py"], env=ENVIRONMENT, check=True)


def test_the_docs_page_runs_and_resumes():
    code = re.search("```python\n(.*?)```", (ROOT / "docs/own-study.md").read_text(encoding="utf-8"), re.S)[1]
    assert len(code.splitlines()) < 40
    run_script(code + "result.to_frame().to_csv('frame.csv')")
    bias = pd.read_csv("frame.csv").query("measure == 'bias'").set_index("method")
    assert (bias.loc["train", "value"] < -4 * bias.loc["train", "mcse"]).all()
    assert (bias.loc["kfold", "value"] > bias.loc["train", "value"].max()).all()
    assert Path("by-n.png").stat().st_size > 10_000
    before = saved_blocks("runs")
    run_script(code.replace("[30, 100, 300]", "[30, 50, 100, 300]"))
    assert before.items() < saved_blocks("runs").items()
    assert len(saved_blocks("runs")) == len(before) * 4 // 3


def test_a_study_with_lazy_imports_resumes():
    code = re.search("```python\n(.*?)```", (ROOT / "docs/own-study.md").read_text(encoding="utf-8"), re.S)[1]
    code = code.replace("from sklearn", "lazy from sklearn").replace(
        "[30, 100, 300], replicates=100", "[30, 40], replicates=20"
    )
    run_script(code)
    before = saved_blocks("runs")
    run_script(code)
    assert saved_blocks("runs") == before != {}


def test_the_runner_gives_a_known_spread_in_any_number_of_processes():
    one, two = (run(Mean, n=[4, 16], precision=0.01, jobs=jobs) for jobs in (1, 2))
    assert one.rows() == two.rows()
    spread = one.to_frame().query("measure == 'spread'")
    assert (abs(spread["value"] - spread["n"] ** -0.5) < 4 * spread["mcse"]).all()
    assert one.replicate(123, n=4)["x"].mean() == one.values(n=4)["average"][123]


def test_a_changed_global_reuses_nothing(monkeypatch):
    before = run(Mean, jobs=1, blocks="blocks").values()
    monkeypatch.setitem(globals(), "SCALE", 2.0)
    assert run(Mean, jobs=1, blocks="blocks").values().equals(2 * before)


def test_words_can_be_swept_and_stay_text():
    figure = figures(run(Mean, label=["$x_$", "b"], jobs=1))["by-label"]
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["$x_$", "b"]


@pytest.mark.parametrize(("value", "message"), [(np.nan, "gave nan for 'x' in replicate 0"), ([1, 2], "one number")])
def test_a_bad_score_stops_the_run(value, message):
    class Broken(Mean):
        def score(self, data):
            return {"x": value}

    with pytest.raises(RunError, match=message):
        run(Broken, jobs=1)


TANGLED = """
import functools, foldlab, helper

class Part:
    weight = 1
    @staticmethod
    def offset():
        return 10

class Mixin:
    @property
    def bonus(self):
        return 100 * ("a" in {"a", "b", "c"})

@functools.cache
def cached():
    return 1000

def plain():
    return plain.extra
plain.extra = 1e5
scaled = functools.update_wrapper(functools.partial(max, 1e6), plain)

class Mine(Mixin, foldlab.Simulation):
    name = "mine"
    _private: float = 1e7
    def check(self):
        super().check()
    def model_score(self):
        return 10000
    def draw(self, rng):
        return {}
    def score(self, data):
        total = Part().weight + Part.offset() + self.bonus + cached() + self.model_score()
        return {"x": total + helper.value() + plain() + scaled(0) + self._private}

foldlab.run(Mine, replicates=2, jobs=1, blocks="blocks")
"""


def test_saved_blocks_follow_all_the_code_that_a_study_names_and_no_other():
    def blocks_after(code, helper="def value(): return 0"):
        Path("helper.py").write_text(helper)
        run_script(code)
        return len(saved_blocks("blocks"))

    assert blocks_after(TANGLED) == blocks_after("unrelated = 1\n" + TANGLED) == 1
    changes = ["weight = 1", "return 10\n", "return 100 ", "return 1000\n", "return 10000", "1e5", "1e6", "1e7"]
    for count, text in enumerate(changes, start=2):
        assert blocks_after(TANGLED.replace(text, text.replace("1", "2"))) == count
    assert blocks_after(TANGLED, "def value(): return 0.5") == count + 1


def test_a_result_never_mixes_in_changed_code(monkeypatch):
    result = run(Mean, jobs=1)
    before = result.values()
    monkeypatch.setitem(globals(), "SCALE", 2.0)
    assert result.values().equals(before)
    with pytest.raises(RunError, match="has changed"):
        result.replicate(0)
    shutil.rmtree(result.blocks)
    with pytest.raises(RunError, match="has changed"):
        result.values()


def test_a_changed_file_reuses_nothing():
    class FromFile(Mean):
        def draw(self, rng):
            return {"x": rng.choice(np.loadtxt("values.txt"), self.n)}

    Path("values.txt").write_text("1 2 3")
    first = run(FromFile, replicates=30, jobs=1, blocks="blocks")
    before, saved = first.values(), saved_blocks("blocks")
    run(FromFile, replicates=30, jobs=1, blocks="blocks")
    assert saved_blocks("blocks") == saved
    Path("values.txt").write_text("2 4 6")
    assert run(FromFile, replicates=30, jobs=1, blocks="blocks").values().equals(2 * before)
    with pytest.raises(RunError, match="has changed"):
        first.values()


def test_parameters_as_scikit_learn_has_them():
    class Rich(Mean):
        depth: int | None = 1
        layers: tuple[int, ...] = (1,)
        anything: Any = 0

    result = run(Rich, depth=[1, 3, None], layers=(3, 4), jobs=1)
    assert [setting.layers for setting in result.findings] == [(3, 4)] * 3
    assert figures(result)["by-depth"]._repr_png_()
    assert figures(run(Rich, jobs=1))["values"]._repr_png_()
    with pytest.raises(ValueError, match="give an object a name"):
        run(Rich, anything=object())
