"""The built-in studies, in the order of the reference run."""

from foldlab.errors import unknown
from foldlab.studies.adaptive_reuse import AdaptiveReuse
from foldlab.studies.breast_cancer import BreastCancer
from foldlab.studies.cv_target import CVTarget
from foldlab.studies.empty_fold import EmptyFold
from foldlab.studies.error_bar_of_test import ErrorBarOfTest
from foldlab.studies.error_bars import ErrorBars
from foldlab.studies.feature_selection import FeatureSelection
from foldlab.studies.grid_refinement import GridRefinement
from foldlab.studies.group_splits import GroupSplits
from foldlab.studies.learning_curves import LearningCurves
from foldlab.studies.nested_cv import NestedCV
from foldlab.studies.paired_comparison import PairedComparison
from foldlab.studies.paired_folds import PairedFolds
from foldlab.studies.repeated_cv import RepeatedCV
from foldlab.studies.reuse_of_test import ReuseOfTest
from foldlab.studies.risk_estimates import RiskEstimates
from foldlab.studies.selection_remedies import SelectionRemedies
from foldlab.studies.time_splits import TimeSplits
from foldlab.studies.validation_curve import ValidationCurve
from foldlab.study import Study

_ALL: list[type[Study]] = [
    ErrorBarOfTest,
    EmptyFold,
    LearningCurves,
    ValidationCurve,
    RiskEstimates,
    NestedCV,
    ErrorBars,
    RepeatedCV,
    CVTarget,
    PairedComparison,
    PairedFolds,
    ReuseOfTest,
    AdaptiveReuse,
    GroupSplits,
    TimeSplits,
    BreastCancer,
    GridRefinement,
    SelectionRemedies,
    FeatureSelection,
]
STUDIES = {study.name: study for study in _ALL}


def find_study(name: str) -> type[Study]:
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    return STUDIES[name]
