"""What an audit found."""

import math
from dataclasses import dataclass
from typing import Any

from foldlab.arrays import Indices
from foldlab.auditing.study import Account, Audit
from foldlab.findings import Finding
from foldlab.result import Result
lazy from foldlab.auditing.problem import Problem

NO_SCATTER = "the score is the same in all parts of the data, or rests on too few of them"


def headline(finding: Finding) -> str:
    """One sentence for a paper."""
    account, nested = Account(**finding.figure_data), finding.summary["nested"]
    if "low" not in nested:
        estimate = f"The {account.score} is estimated at {nested['mean'].value:z.3g} by {account.protocol}"
        return f"{estimate}; no interval is given, since {account.too_few or NO_SCATTER}."
    score, low, high = (nested[measure].value for measure in ("mean", "low", "high"))
    finest = min(high - low, max(abs(score), 0.1))  # it gets two digits
    decimals = max(0, 1 - math.floor(math.log10(finest or 1)))
    form = f"z,.{decimals}f" if decimals < 8 else "z.3g"
    numbers = f"{score:{form}} (95% interval {low:{form}} to {high:{form}})"
    return f"The {account.score} is estimated at {numbers} by {account.protocol}."


def lead(finding: Finding) -> list[str]:
    """What was left out or kept together, and then the headline."""
    return [*Account(**finding.figure_data).adjustments, headline(finding)]


def winner_of(finding: Finding) -> int:
    """Flat's candidate, counted from 0."""
    return int(finding.summary["flat"]["candidate"].value) - 1


def choices_of(finding: Finding) -> list[int]:
    """The same for each outer fold."""
    return [int(rows["candidate"].value) - 1 for name, rows in finding.summary.items() if name.startswith("fold-")]


def remarks(finding: Finding) -> list[str]:
    """What a reader should know besides."""
    notes = list(Account(**finding.figure_data).notes)
    if unconverged := finding.summary["search"]["unconverged_fits"].value:
        notes.append(f"{unconverged:,.0f} fits did not converge; try a larger max_iter in the grid.")
    return notes


@dataclass(frozen=True, repr=False, eq=False)
class AuditResult(Result):
    """What `foldlab.audit` returns. A number that the data do not give is NaN.

    Attributes
    ----------
    sentence : str
        The score to report, its interval and the protocol.
    nested : float
        The score of the whole search, which is the one to report.
    interval : tuple of float
        The 95% interval for the true score of `model`. If there is none, `sentence` says why.
    flat, gap, corrected : float
        The best candidate's cross-validated score; that minus `nested`; and that score with the bootstrap's bias
        correction.
    baseline : float
        The score of the best constant prediction.
    model : estimator
        The best candidate with its preprocessing, refitted on all rows.
    best_params : dict
        That candidate's parameters.
    winner : int
        Their place in the grid, counted from 0.
    choices : list of dict
        The parameters that each outer fold chose.
    adjustments : list of str
        What was left out or kept together.
    notes : list of str
        The same, why there is no interval, and any other remark.

    Examples
    --------
    All 40 rows are classified correctly, but so few cannot show that the true accuracy is 1.

    >>> import foldlab
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.svm import SVC
    >>> X, y = make_blobs(40, centers=[[-5, -5], [5, 5]], random_state=0)
    >>> found = foldlab.audit(SVC(), {"C": [1, 10]}, X, y, jobs=1, progress=False)
    >>> found.flat, found.nested, found.gap
    (1.0, 1.0, 0.0)
    >>> found.interval[0] < 0.95
    True
    """

    model: Any = None  # the best candidate with its preprocessing, refitted on all rows

    @property
    def sentence(self) -> str:
        """The score to report, its interval and the protocol."""
        return headline(self._finding)

    @property
    def flat(self) -> float:
        """The best candidate's cross-validated score."""
        return self._value("flat")

    @property
    def nested(self) -> float:
        """The score of the whole search, which is the one to report."""
        return self._value("nested")

    @property
    def gap(self) -> float:
        """Flat minus nested."""
        return self._value("flat-nested")

    @property
    def corrected(self) -> float:
        """The flat score with the bootstrap's bias correction."""
        return self._value("bootstrap")

    @property
    def baseline(self) -> float:
        """The score of the best constant prediction."""
        return self._value("baseline")

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval for the true score of `model`. If there is none, `sentence` says why."""
        return self._value("nested", "low"), self._value("nested", "high")

    @property
    def best_params(self) -> dict[str, Any]:
        """The parameters to use, from the selection on all rows."""
        return dict(self.problem.candidates.parameters[self.winner])

    @property
    def winner(self) -> int:
        """The place of those parameters in the grid, counted from 0."""
        return winner_of(self._finding)

    @property
    def choices(self) -> list[dict[str, Any]]:
        """The parameters that each outer fold chose."""
        return [dict(self.problem.candidates.parameters[candidate]) for candidate in choices_of(self._finding)]

    @property
    def notes(self) -> list[str]:
        """What was left out or kept together, why there is no interval, and any other remark."""
        no_interval = [self.sentence] if math.isnan(self.interval[0]) else []
        return [*self.adjustments, *no_interval, *remarks(self._finding)]

    @property
    def adjustments(self) -> list[str]:
        """What was left out or kept together."""
        return list(Account(**self._finding.figure_data).adjustments)

    def outer_splits(self) -> list[tuple[Indices, Indices]]:
        """The splits of the outer loop, which scikit-learn takes as `cv`.

        Returns
        -------
        list of (ndarray, ndarray)
            Each fold's training and scored rows, counted among the rows that have a target.

        Examples
        --------
        >>> import foldlab
        >>> from sklearn.datasets import make_blobs
        >>> from sklearn.svm import SVC
        >>> X, y = make_blobs(40, centers=2, random_state=0)
        >>> found = foldlab.audit(SVC(), {"C": [1, 10]}, X, y, folds=4, jobs=1, progress=False)
        >>> [(len(training), len(scored)) for training, scored in found.outer_splits()]
        [(30, 10), (30, 10), (30, 10), (30, 10)]
        """
        nesting = self.problem.loops.nesting
        return list(map(nesting.split, nesting.outer))

    def inner_splits(self, outer_fold: int) -> list[tuple[Indices, Indices]]:
        """The splits of one outer fold's inner loop.

        Parameters
        ----------
        outer_fold : int
            Its place in `outer_splits()`, counted from 0.

        Returns
        -------
        list of (ndarray, ndarray)
            Each inner fold's training and scored rows. They too are counted among all the rows that have a target.

        Examples
        --------
        With four outer folds, the other three are the inner folds.

        >>> import foldlab
        >>> from sklearn.datasets import make_blobs
        >>> from sklearn.svm import SVC
        >>> X, y = make_blobs(40, centers=2, random_state=0)
        >>> found = foldlab.audit(SVC(), {"C": [1, 10]}, X, y, folds=4, jobs=1, progress=False)
        >>> [(len(training), len(scored)) for training, scored in found.inner_splits(0)]
        [(20, 10), (20, 10), (20, 10)]
        """
        nesting = self.problem.loops.nesting
        return list(map(nesting.split, nesting.inner[outer_fold]))

    @property
    def problem(self) -> Problem:
        assert isinstance(self._finding.setting, Audit)
        return self._finding.setting.problem

    @property
    def _finding(self) -> Finding:
        return next(iter(self.findings.values()))

    def _value(self, method: str, measure: str = "mean") -> float:
        found = self._finding.get(method, measure)
        return found.value if found else math.nan
