"""Set a homework: homework/<id>.csv for each student, and answer-key.csv for you."""

from pathlib import Path

import pandas as pd

import foldlab

STUDENTS = ["s01", "s02", "s03"]  # the place decides the dataset, so add late students at the end and remove nobody
SEED = 0  # choose your own and keep it secret: with it, anyone can make the key
ANSWERS = {
    "train": "training_error",
    "kfold": "5_fold_error",
    "naive_se": "naive_standard_error",
    "loo": "leave_one_out_error",
    "truth": "true_risk",
}

if len({student.lower() for student in STUDENTS}) < len(STUDENTS):
    raise SystemExit("Two students have the same id, so they would share a file.")

count = max(len(STUDENTS), 2)  # a run needs two replicates
result = foldlab.run("risk-estimates", model="centroid", n=40, d=20, shift=1, folds=5, replicates=count, seed=SEED)

Path("homework").mkdir(exist_ok=True)
for place, student in enumerate(STUDENTS):
    data = result.replicate(place)
    table = pd.DataFrame(data["x"]).rename(columns=lambda column: f"x{column + 1}")
    table["class"], table["fold"] = data["y"], data["kfold"] + 1
    table.to_csv(f"homework/{student}.csv", index=False)  # not rounded, or a row near the boundary could change sides

key = result.values().head(len(STUDENTS))[list(ANSWERS)].rename(columns=ANSWERS)
key.insert(0, "student", STUDENTS)
key.to_csv("answer-key.csv", index=False, float_format="%.4f")
