"""Tables and figures of breast-cancer."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from foldlab import Result
from foldlab.measures import Estimate
from foldlab.models.populations.tables import BUNDLED
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import Plot, legend_below
from foldlab_analysis.views.layout import Columns, View

CREDIT = f"Data: {BUNDLED['breast-cancer'].credit}."
EXACTLY = (
    "On unscaled features scikit-learn's linear SVC stops short of its optimum, "
    "so the parts exact-grid and nested solve it exactly."
)
METHODS = {
    "naive-bayes": "naive Bayes",
    "logistic": "logistic regression",
    "forest": "random forest",
    **{
        f"{kernel}-{c}": f"{name} SVC, C = {c}"
        for kernel, name in (("linear", "linear"), ("rbf", "radial"))
        for c in (1, 10)
    },
    "nested": "nested SVC search",
}


def _plots(result: Result) -> Iterator[Plot]:
    series: dict[str, dict[str, Estimate]] = {}
    for setting, finding in result.findings.items():
        part = dict(setting)["part"]
        name = "scaled inside the folds" if part.startswith("scaled") else "as posted"
        if part == "exact-grid" or (part == "nested" and finding.most_replicates() > 1):  # a single run was SVC's
            name = "unscaled, solved exactly"
        series.setdefault(name, {}).update({method: own["mean"] for method, own in finding.summary.items()})
    caption = (
        "The post feeds raw features to its models; see how far scaling them moves each score. SVC is a support "
        "vector classifier, with a linear or a radial (RBF) kernel. "
        f"{EXACTLY} A bar reaches two Monte Carlo errors each way. {CREDIT}"
    )
    yield Plot(
        "scores", "The post's models, with and without scaling", caption, (7.0, 4.4), partial(_draw, series=series)
    )


def _draw(figure: Figure, series: dict[str, dict[str, Estimate]]) -> None:
    axes = figure.subplots()
    methods = [method for method in METHODS if any(method in own for own in series.values())]
    draw_dots(
        axes, [METHODS[one] for one in methods], {name: list(map(own.get, methods)) for name, own in series.items()}
    )
    axes.set_xlabel("Cross-validated accuracy (SVC: support vector classifier)")
    axes.set_title("Data: Wolberg, Mangasarian, Street and Street (1993)", loc="right", fontsize="small")
    legend_below(figure, axes)


VIEW = View(
    tables=[
        Columns(
            "The post's experiments",
            METHODS,
            {
                "mean": "Accuracy",
                "sd": "Between runs",
                "linear_share": "Folds that chose linear",
                **{f"fold{fold}": f"Fold {fold}" for fold in range(5)},
            },
            f"{EXACTLY} {CREDIT}",
        )
    ],
    charts=[],
    featured={"part": "scaled-models"},
    result_plots=_plots,
)
