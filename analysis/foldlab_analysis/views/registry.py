"""Which view tells each study."""

from collections.abc import Callable

from foldlab import Result, Study
from foldlab.auditing.study import Audit
from foldlab.engine.plan import Request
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
    own_study,
    paired,
    repeated_cv,
    reuse,
    risk_estimates,
    selection_remedies,
    time_splits,
    validation_curve,
)
from foldlab_analysis.views.layout import View
from foldlab_analysis.views.words import Words, words_for

# In the order in which they are told
VIEWS: dict[type[Study], View | Callable[[Words], View]] = {
    STUDIES["risk-estimates"]: risk_estimates.view,
    STUDIES["cv-target"]: cv_target.view,
    STUDIES["repeated-cv"]: repeated_cv.VIEW,
    STUDIES["test-error-bar"]: error_bar_of_test.VIEW,
    STUDIES["error-bars"]: error_bars.view,
    STUDIES["learning-curves"]: learning_curves.VIEW,
    STUDIES["validation-curve"]: validation_curve.view,
    STUDIES["nested-cv"]: nested_cv.view,
    STUDIES["selection-remedies"]: selection_remedies.view,
    STUDIES["grid-refinement"]: grid_refinement.VIEW,
    STUDIES["breast-cancer"]: breast_cancer.VIEW,
    STUDIES["feature-selection"]: feature_selection.VIEW,
    STUDIES["group-splits"]: group_splits.VIEW,
    STUDIES["time-splits"]: time_splits.VIEW,
    STUDIES["empty-fold"]: empty_fold.VIEW,
    STUDIES["paired-comparison"]: paired.COMPARISON,
    STUDIES["paired-folds"]: paired.shared_folds,
    STUDIES["test-reuse"]: reuse.BEST_OF_MANY,
    STUDIES["adaptive-reuse"]: reuse.ADAPTIVE,
    Audit: audit.VIEW,
}


def view_of(result: Result, request: Request | None = None) -> View:
    """In words that are true of one request's settings, or by default of all."""
    view = VIEWS.get(result.study) or own_study.view(result)
    return view if isinstance(view, View) else view(words_for(request.settings if request else list(result.findings)))


def usual_view(study: type[Study]) -> View:
    """A built-in study's, before any setting is known."""
    view = VIEWS[study]
    return view if isinstance(view, View) else view(words_for([]))
