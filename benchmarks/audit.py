"""Time an audit against GridSearchCV plus cross_val_score, on the same folds and cores; then a large file."""

import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import foldlab
from whole_runs import command

CASES = [(SVC(), {"C": [1, 10, 100], "gamma": [0.01, 0.1]}), (LogisticRegression(), {"alpha": [100, 10, 1, 0.1, 0.01]})]


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def usual_recipe(model, grid, x, y, outer, jobs):
    """Flat, and nested with four inner folds like the audit's: 25 fits a candidate."""
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model)])
    named = {f"model__{name}": values for name, values in grid.items()}
    GridSearchCV(pipeline, named, cv=outer, n_jobs=jobs).fit(x, y)
    cross_val_score(GridSearchCV(pipeline, named, cv=4, n_jobs=jobs), x, y, cv=outer)


if __name__ == "__main__":
    print("| Model | Rows | Share of scikit-learn's time, one core | Two cores |\n|---|---|---|---|")
    for model, grid in CASES:
        for rows in (500, 5000):
            (x, y), shares = make_classification(rows, 20, random_state=0), []
            for jobs in (1, 2):
                ours = partial(foldlab.audit, model, grid, x, y, jobs=jobs, progress=False)
                theirs = partial(usual_recipe, model, grid, x, y, ours().outer_splits(), jobs)
                # Each side runs several times in a row, since a change of sides starts new workers.
                mine, other = (min(seconds(work) for _ in range(4 if rows < 1000 else 2)) for work in (ours, theirs))
                shares.append(f"{mine / other:.2f}")
            print(f"| {type(model).__name__} | {rows:,} | {' | '.join(shares)} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        x, y = make_classification(100_000, 100, random_state=0)
        pd.DataFrame(x).assign(y=y).to_csv(file := Path(folder, "large.csv"), index=False)
        line = f"audit {file} --target y --model logistic --grid C=0.1,1,10 --jobs 1"
        print("\n100,000 rows by 100 columns, one process: {:.0f} s, {:.0f} MB".format(*command(line)))
