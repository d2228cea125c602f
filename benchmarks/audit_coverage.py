"""How often the audit's interval holds the refitted model's true score, and how wide it is.

The folds, the choices and the interval are the audit's own. The fits come from the kernels, which are much faster.
Give a number of datasets for each setting, by default 1,000.
"""

import sys

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

import foldlab
from foldlab import measures
from foldlab.auditing.estimates import Estimates
from foldlab.auditing.folding import build_loops
from foldlab.auditing.scoring import Scoring
from foldlab.auditing.splitting import Splitter
from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice
from foldlab.models.rules import Task
from foldlab.models.truth import measure
from foldlab.validation.metrics import METRICS

FEATURES, FOLDS = 5, 5
SHARED = 0.5  # of each feature's and the noise's variance, within a group
MEMORY = 0.7  # the correlation between neighbours in time
GRIDS = {"logistic": {"C": [0.1, 1, 10]}, "ridge": {"alpha": [100, 10, 1]}, "knn": {"n_neighbors": [9, 3, 1]}}
MEASURED = ("accuracy", "roc_auc", "f1", "r2", "mse")
PROBLEMS = [
    {"signal": signal, "positives": positives, "is_linear": is_linear}
    for signal, positives in ((0.0, 0.5), (1.5, 0.3))
    for is_linear in (True, False)
]
DESIGNS = [
    *({"n": n} for n in (40, 100, 300, 1000)),
    *({"n": n, "groups": groups} for n, groups in ((40, 6), (100, 8), (200, 20), (1000, 50))),
    *({"n": n, "in_time": True} for n in (40, 100, 300, 1000)),
]


class Coverage(foldlab.Simulation):
    name = "audit-coverage"
    headline = ("coverage",)

    metric: str
    signal: float
    is_linear: bool
    positives: float
    n: int
    groups: int = 0
    in_time: bool = False

    def draw(self, rng):
        """Data that the audit would refuse, such as those with too few rows of a class, are drawn again."""
        classifies, rows = METRICS[self.metric].classifies, np.arange(self.n)
        groups = (
            np.sort(np.r_[0 : self.groups, rng.integers(self.groups, size=self.n - self.groups)])
            if self.groups
            else None
        )
        while True:
            x, y = self._rows(rng, groups)
            units = None if groups is None else groups.astype(np.int32)
            splitter = Splitter(rng, x[rows], y[rows], classifies, units, units, rows if self.in_time else None)
            try:
                loops = build_loops(splitter, FOLDS, None, 1, candidates=3)
            except ValueError:
                continue
            if not classifies or self.in_time or self._has_both_classes(loops.nesting, y):
                return {"x": x, "y": y, "loops": loops}

    def score(self, data):
        metric, nesting = METRICS[self.metric], data["loops"].nesting
        x, y, classes = data["x"][:, :, None], data["y"][:, None], 2 * metric.classifies
        sample, fresh = Batch(x[: self.n], y[: self.n]), Batch(x[self.n :], y[self.n :])
        fewest = min(nesting.rows(fit)[0].size for fit in range(nesting.fit_count))
        model = ("logistic" if classes else "ridge") if self.is_linear else "knn"
        choice, task = ModelChoice.of(model), Task(classes, metric.needs_scores, FEATURES, self.n, fewest)
        candidates = [one for one in choice.candidates(GRIDS[model]) if not choice.too_rich(one, task)]
        learner, by_fit = choice.learner(candidates, task), []
        for fits, predictions in zip(nesting.plan, learner.predict(sample, nesting.plan), strict=True):
            by_fit += np.split(predictions[:, :, 0].T.astype(float), fits.starts[1:-1])
        found = Estimates(Scoring(metric, data["y"][: self.n].astype(float), classes), data["loops"], by_fit, seed=0)
        truth = measure(learner.fit(sample, np.array([found.winner])).predict(fresh.x), fresh, metric, classes)
        estimate, true = metric.score(found.scoring.mean_risks(found.nested.loops)[0, 0]), metric.score(truth.risk[0])
        ends = found.interval() if np.isfinite(true + estimate) else None  # a block in time may lack a class
        given, (low, high) = bool(ends), ends or (0, 0)
        noise = 0 if self.in_time else truth.variance()["truth_variance"]  # the next block's noise is its own
        error = estimate - true if given else 0
        return {"given": given, "holds": low <= true <= high, "width": high - low, "error": error, "noise": noise}

    def summarise(self, values):
        given = values["given"] > 0
        if given.mean() < 0.2:
            return {"interval": {"given": measures.share(given)}}
        spread = measures.rms(values["error"][given], noise_variance=values["noise"][given])
        # A median's standard error is half the distance between the quantiles one binomial error to either side.
        low, width, high = np.quantile(values["width"][given], 0.5 + np.array([-0.5, 0, 0.5]) / np.sqrt(given.sum()))
        ratio = width / (2 * ndtri(0.975) * spread.value)
        error = ratio * np.hypot((high - low) / 2 / width, spread.mcse / spread.value)
        return {
            "interval": {
                "given": measures.share(given),
                "coverage": measures.share(values["holds"][given]),
                "width": measures.Estimate(ratio, error, spread.replicates),
            }
        }

    def _rows(self, rng, groups):
        """The sample, and then the rows that give the truth: the next block, or new rows of new groups."""
        fresh = self.n // (FOLDS + 1) if self.in_time else max(4000, 10 * self.n)
        values = rng.standard_normal((self.n + fresh, FEATURES + 1))
        if self.in_time:
            values[1:] *= np.sqrt(1 - MEMORY**2)
            values = lfilter([1], [1, -MEMORY], values, axis=0)
        elif self.groups:
            effects = rng.standard_normal((self.groups, FEATURES + 1))[groups]
            values[: self.n] = np.sqrt(1 - SHARED) * values[: self.n] + np.sqrt(SHARED) * effects
        x, y = values[:, 1:], self.signal * values[:, 1] + values[:, 0]
        threshold = np.hypot(self.signal, 1) * ndtri(1 - self.positives)
        return x, (y > threshold).astype(np.int32) if METRICS[self.metric].classifies else y

    @staticmethod
    def _has_both_classes(nesting, y):
        return all(np.ptp(y[nesting.rows(fit)[0]]) for fit in range(nesting.fit_count))


def cell(design, metric, replicates):
    """The lowest coverage and the largest width of the four problems, and the share of datasets with an interval."""
    rows = []
    for problem in PROBLEMS:
        result = foldlab.run(Coverage, metric=metric, replicates=replicates, progress=False, **design, **problem)
        rows += [finding.summary["interval"] for finding in result.findings.values()]
    if not all("coverage" in row for row in rows):
        return "too few"
    coverage, width = min(row["coverage"] for row in rows), max(row["width"] for row in rows)
    given = min(row["given"] for row in rows).value
    text = f"{100 * coverage.value:.1f} ± {100 * coverage.mcse:.1f} / {width.value:.2f} ± {width.mcse:.2f}"
    return text + (f" ({given:.0%})" if given < 0.995 else "")


if __name__ == "__main__":
    replicates = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| Rows |", " | ".join(METRICS[metric].noun for metric in MEASURED), "|\n|" + "---|" * (1 + len(MEASURED)))
    for design in DESIGNS:
        kind = ", in time" if "in_time" in design else f", in {design['groups']} groups" if "groups" in design else ""
        cells = " | ".join(cell(design, metric, replicates) for metric in MEASURED)
        print(f"| {design['n']:,}{kind} | {cells} |", flush=True)
