"""How each built-in study is shown."""

from foldlab import Study
from foldlab.studies import STUDIES
from foldlab_analysis.view import View
from foldlab_analysis.views import empty_fold, error_bar_of_test, learning_curves, nested_cv, risk_estimates

VIEWS: dict[type[Study], View] = {
    STUDIES["test-error-bar"]: error_bar_of_test.VIEW,
    STUDIES["empty-fold"]: empty_fold.VIEW,
    STUDIES["learning-curves"]: learning_curves.VIEW,
    STUDIES["risk-estimates"]: risk_estimates.VIEW,
    STUDIES["nested-cv"]: nested_cv.VIEW,
}
