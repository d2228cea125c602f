import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, sem
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_score
from sklearn.neighbors import NearestCentroid

from helpers import ENVIRONMENT, ROOT

SCRIPT = (ROOT / "docs/homework.py").read_text(encoding="utf-8")


def set_homework(folder, students=None):
    """Run a copy of the script in a new folder, and return the lines of each file that it writes."""
    script = re.sub(r"(?m)^STUDENTS = .*", f"STUDENTS = {students}", SCRIPT) if students else SCRIPT
    Path(folder).mkdir()
    Path(folder, "homework.py").write_text(script, encoding="utf-8")
    subprocess.run([sys.executable, "homework.py"], cwd=folder, env=ENVIRONMENT, check=True)
    return {path.relative_to(folder).as_posix(): path.read_text().splitlines() for path in Path(folder).rglob("*.csv")}


def solve(path):
    table = pd.read_csv(path)
    x, y = table.drop(columns=["class", "fold"]), table["class"]
    model = NearestCentroid().fit(x, y)
    fold_errors = 1 - cross_val_score(model, x, y, cv=PredefinedSplit(table["fold"]))
    assert set(table["fold"]) == {1, 2, 3, 4, 5}

    # The classes are unit Gaussians at -1 and 1 on the first axis, and the boundary bisects the centroids.
    first, second = model.centroids_
    direction = (second - first) / np.linalg.norm(second - first)
    boundary = direction @ (first + second) / 2
    return {
        "training_error": 1 - model.score(x, y),
        "5_fold_error": fold_errors.mean(),
        "naive_standard_error": sem(fold_errors),
        "leave_one_out_error": 1 - cross_val_score(model, x, y, cv=LeaveOneOut()).mean(),
        "true_risk": (norm.sf(boundary, loc=-direction[0]) + norm.cdf(boundary, loc=direction[0])) / 2,
    }


def test_each_student_can_get_the_keys_answers_from_a_file_of_their_own():
    files = set_homework("course")
    assert set(files) == {"answer-key.csv", "homework/s01.csv", "homework/s02.csv", "homework/s03.csv"}
    key = pd.read_csv("course/answer-key.csv", index_col="student")
    assert list(key.index) == ["s01", "s02", "s03"]
    for student, answers in key.iterrows():
        assert solve(f"course/homework/{student}.csv") == pytest.approx(answers.to_dict(), abs=5.1e-5)
    rows = [row for student in key.index for row in files[f"homework/{student}.csv"][1:]]
    assert len(set(rows)) == 3 * 40


@pytest.mark.parametrize("count", [1, 30])
def test_a_late_student_changes_nothing_for_the_others(count):
    students = [f"s{number:02}" for number in range(1, count + 1)]
    before, after = set_homework("before", students), set_homework("after", [*students, "late"])
    assert after.pop("homework/late.csv") not in before.values()
    assert after["answer-key.csv"].pop().startswith("late,")
    assert after == before


def test_an_id_that_comes_twice_is_refused(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        set_homework("course", ["s01", "s02", "S01"])
    assert "same id" in capfd.readouterr().err
    assert not list(Path("course").rglob("*.csv"))
