"""How each built-in study is shown."""

from collections.abc import Callable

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
    validation_curve,
)
from foldlab_analysis.views.layout import View
from foldlab_analysis.views.words import Words

VIEWS: dict[type[Study], View | Callable[[Words], View]] = {
    STUDIES["test-error-bar"]: error_bar_of_test.VIEW,
    STUDIES["empty-fold"]: empty_fold.VIEW,
    STUDIES["learning-curves"]: learning_curves.VIEW,
    STUDIES["validation-curve"]: validation_curve.view,
    STUDIES["risk-estimates"]: risk_estimates.view,
    STUDIES["nested-cv"]: nested_cv.view,
    STUDIES["error-bars"]: error_bars.view,
    STUDIES["repeated-cv"]: repeated_cv.VIEW,
    STUDIES["cv-target"]: cv_target.view,
    STUDIES["paired-comparison"]: paired.COMPARISON,
    STUDIES["paired-folds"]: paired.shared_folds,
    STUDIES["test-reuse"]: reuse.BEST_OF_MANY,
    STUDIES["adaptive-reuse"]: reuse.ADAPTIVE,
    STUDIES["group-splits"]: group_splits.VIEW,
    STUDIES["time-splits"]: time_splits.VIEW,
    STUDIES["breast-cancer"]: breast_cancer.VIEW,
    STUDIES["grid-refinement"]: grid_refinement.VIEW,
    STUDIES["selection-remedies"]: selection_remedies.view,
    STUDIES["feature-selection"]: feature_selection.VIEW,
    Audit: audit.VIEW,
}
