"""How each built-in study is shown."""

from foldlab import Study
from foldlab.auditing.study import Audit
from foldlab.studies import STUDIES
from foldlab_analysis.views import (
    audit,
    breast_cancer,
    cv_target,
    empty_fold,
    error_bar_of_test,
    error_bars,
    feature_selection,
    grid_refinement,
    group_splits,
    learning_curves,
    nested_cv,
    paired,
    repeated_cv,
    reuse,
    risk_estimates,
    selection_remedies,
    time_splits,
)
from foldlab_analysis.views.layout import View

VIEWS: dict[type[Study], View] = {
    STUDIES["test-error-bar"]: error_bar_of_test.VIEW,
    STUDIES["empty-fold"]: empty_fold.VIEW,
    STUDIES["learning-curves"]: learning_curves.VIEW,
    STUDIES["risk-estimates"]: risk_estimates.VIEW,
    STUDIES["nested-cv"]: nested_cv.VIEW,
    STUDIES["error-bars"]: error_bars.VIEW,
    STUDIES["repeated-cv"]: repeated_cv.VIEW,
    STUDIES["cv-target"]: cv_target.VIEW,
    STUDIES["paired-comparison"]: paired.COMPARISON,
    STUDIES["paired-folds"]: paired.SHARED_FOLDS,
    STUDIES["test-reuse"]: reuse.BEST_OF_MANY,
    STUDIES["adaptive-reuse"]: reuse.ADAPTIVE,
    STUDIES["group-splits"]: group_splits.VIEW,
    STUDIES["time-splits"]: time_splits.VIEW,
    STUDIES["breast-cancer"]: breast_cancer.VIEW,
    STUDIES["grid-refinement"]: grid_refinement.VIEW,
    STUDIES["selection-remedies"]: selection_remedies.VIEW,
    STUDIES["feature-selection"]: feature_selection.VIEW,
    Audit: audit.VIEW,
}
