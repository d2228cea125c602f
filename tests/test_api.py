import gc
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldlab import Simulation
from foldlab.studies import STUDIES
from helpers import agrees, run, saved_blocks, summary

SMALL = {"risk-estimates": {"replicates": 70_000}, "nested-cv": {"replicates": 7000}}  # three blocks each


@pytest.mark.parametrize("study", SMALL)
def test_one_worker_and_two_give_the_same_digits(study):
    one, two = (run(study, jobs=jobs, **SMALL[study]) for jobs in (1, 2))
    assert len(saved_blocks(one.blocks)) > 2
    assert one.values().equals(two.values())
    assert one.rows() == two.rows()


@pytest.mark.parametrize("study", SMALL)
def test_the_first_replicates_do_not_depend_on_the_total(study):
    long = run(study, **SMALL[study]).values()
    assert run(study, replicates=777).values().equals(long[:777])
    assert not run(study, replicates=777, seed=1).values().equals(long[:777])


def test_processes_give_the_digits_of_threads(monkeypatch):
    threads = run("nested-cv", jobs=2, replicates=7000).rows()
    monkeypatch.setattr("foldlab.engine.workers.SECONDS_FOR_PROCESSES", 0)
    assert run("nested-cv", jobs=2, replicates=7000).rows() == threads


def test_blocks_do_not_repeat_each_other():
    assert run("risk-estimates", replicates=70_000).values()["truth"].is_unique


def test_the_frame_equals_the_file(cli):
    cli("risk-estimates --n 40,100 --folds 10 --replicates 500 --seed 1 --out out")
    frame = run("risk-estimates", n=[40, 100], folds=10, replicates=500, seed=1).to_frame()
    saved = pd.read_csv("out/risk-estimates/summary.csv")
    parameters = (
        "model,population,data,target,drop,keep,categorical,missing,decimal,no_header,positive,"
        "metric,n,d,shift,correlation,balance,folds,holdout,resamples"
    )
    assert ",".join(saved) == f"{parameters},method,measure,value,mcse,replicates"
    pd.testing.assert_frame_equal(frame, saved, check_exact=True)


def test_a_setting_gives_the_same_alone_and_in_a_sweep():
    sweep = run("risk-estimates", n=np.array([20, 40, 40]), d=range(2, 4), replicates=500)
    assert len(sweep.findings) == 4
    assert sweep.values(n=40, d=3).equals(run("risk-estimates", d=np.int64(3), replicates=500).values())


def test_precision_is_reached_with_the_same_digits_for_any_workers():
    one, two = (run("risk-estimates", n=[20, 80], precision=0.0007, jobs=jobs) for jobs in (1, 2))
    assert one.rows() == two.rows()
    headline = one.to_frame().query("measure in ['bias', 'spread']").groupby("n")
    assert headline["mcse"].max().between(0.0006, 0.0007).all()
    counts = headline["replicates"].max()
    assert counts[20] > 3 * counts[80]
    assert one.values(n=80).equals(run("risk-estimates", n=80, replicates=counts[80]).values())


def test_precision_is_not_fooled_by_errors_too_rare_to_have_come_up():
    setting = {"n": 10, "d": 1, "shift": 3.7}
    known = summary("risk-estimates", replicates=2_000_000, seed=99, **setting)["holdout"]["spread"]
    for seed in range(8):
        found = summary("risk-estimates", precision=0.002, seed=seed, **setting)["holdout"]["spread"]
        assert agrees(found, known.value, known.mcse)


def test_a_setting_is_found_despite_rounding():
    result = run("risk-estimates", shift=np.arange(0, 0.4, 0.1), replicates=5)
    assert result.values(shift=0.3).equals(result.values(shift=0.1 * 3))


@pytest.mark.parametrize("study", [name for name, study in STUDIES.items() if issubclass(study, Simulation)])
def test_every_study_is_the_same_for_any_workers_and_total(study):
    setting = STUDIES[study].parse({})
    count = setting.block_size() + 5
    one, two = (
        run(study, replicates=count, jobs=1, **dict(setting)),
        run(study, replicates=2 * count, jobs=2, **dict(setting)),
    )
    assert one.values().equals(two.values()[:count])
    assert one.replicate(count - 1)


def test_a_precision_out_of_reach_is_refused():
    with pytest.raises(ValueError, match=r"precision = 1e-05 .* limit of 50,000,000"):
        run("risk-estimates", precision=1e-5)


def test_nothing_is_left_on_disk_unless_asked():
    result = run("risk-estimates", replicates=10)
    folder = result.blocks
    assert saved_blocks(folder)
    del result
    gc.collect()
    assert not folder.exists()
    assert not list(Path().iterdir())


def test_a_result_shows_as_a_table():
    result = run("empty-fold")
    chance = f"{math.comb(95, 20) / math.comb(100, 20):.6f}"
    assert f"<td>{chance}</td>" in result._repr_html_()
    assert chance in repr(result)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda result: result.values(), "2 settings match"),
        (lambda result: result.values(n=30), "0 settings match"),
        (lambda result: result.values(fold=5), "Did you mean folds"),
        (lambda result: result.replicate(10, n=20), "from 0 to 9"),
        (lambda result: run("empty-fold").values(), "is exact"),
        (lambda result: run("risk-estimates", n=[]), "at least one value"),
        (lambda result: run("risk-estimates", d=True), "d = True"),
        (lambda result: run("risk-estimates", n=range(10**12)), "limit"),
        (lambda result: run("risk-estimates", replicate=5), "Did you mean replicates"),
    ],
)
def test_a_bad_question_names_its_cause(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(run("risk-estimates", n=[20, 40], replicates=10))


def test_errors_are_the_command_lines(cli):
    with pytest.raises(ValueError, match="max_k") as error:
        run("nested-cv", n=50, max_k=39)
    assert cli("nested-cv --n 50 --max-k 39", status=2) == f"foldlab: {error.value}\n"
