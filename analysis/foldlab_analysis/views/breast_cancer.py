"""The story, tables and figures of breast-cancer."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from foldlab import Result
from foldlab.findings import Finding
from foldlab.measures import Estimate
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import Plot, legend_below
from foldlab_analysis.output import claims
from foldlab_analysis.output.prose import joined, prose_of, quoted, says
from foldlab_analysis.views.layout import Columns, Story, Topic, View
from foldlab_analysis.views.phrases import counted
from foldlab_analysis.views.sentences import listed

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


def _simulated(setting: Any) -> str:
    return (
        "The post's models are cross-validated on the 569 tumours of Wolberg, Mangasarian, Street and Street: "
        "on the raw features as in the post, and with the features scaled inside each fold."
    )


def _answer(finding: Finding) -> str:
    scores = listed(f"<{method} mean> for {METHODS[method]}" for method in finding.summary)
    features = "scaled" if dict(finding.setting)["part"].startswith("scaled") else "unscaled"
    return says(finding, f"On {features} features, the accuracy is {scores}.")


def _overall(result: Result) -> str:
    parts = {dict(setting)["part"]: finding for setting, finding in result.findings.items()}
    sentences = [_on_the_post(result)]
    for raw, scaled, method in (("models", "scaled-models", "logistic"), ("rbf-grid", "scaled-grid", "rbf-1")):
        if raw in parts and scaled in parts:
            before, after = (quoted(parts[part], method, "mean") for part in (raw, scaled))
            name = "the radial SVC with C = 1" if method == "rbf-1" else METHODS[method]
            sentences.append(prose_of([f"Scaling takes the accuracy of {name} from ", before, " to ", after, "."]))
    if len(sentences) == 1:  # no part has its scaled twin
        sentences += map(_answer, parts.values())
    return joined(*sentences)


def _on_the_post(result: Result) -> str:
    verdicts: Counter[str] = Counter()
    for printed in claims.load_claims():
        if printed.study == result.study.name and printed.printed:
            with suppress(claims.SettingNotRun):
                verdicts[claims.judge(printed, {printed.study: result}, {}).verdict] += 1
    outcomes = {"reproduced": "the same digits", "consistent": "a value within chance", "differs": "another value"}
    counts = [f"{outcome} for {verdicts[verdict]}" for verdict, outcome in outcomes.items() if verdicts[verdict]]
    return f"Of {counted(verdicts.total(), 'score')} that the post prints, we get {listed(counts)}." if counts else ""


STORY = Story(
    "The post's experiments, rerun",
    Topic.TUNING,
    _simulated,
    _answer,
    {"SVC": "A support vector classifier, with a linear or a radial (RBF) kernel. A larger C fits more closely."},
    _overall,
)


def _plots(result: Result, quoted: Finding) -> Iterator[Plot]:
    series: dict[str, dict[str, Estimate]] = {}
    for setting, finding in result.findings.items():
        part = dict(setting)["part"]
        name = "scaled inside the folds" if part.startswith("scaled") else "unscaled, our rerun"
        if part == "exact-grid" or (part == "nested" and finding.most_replicates() > 1):  # a single run was SVC's
            name = "unscaled, solved exactly"
        series.setdefault(name, {}).update({method: finding.summary[method]["mean"] for method in finding.summary})
    caption = (
        "The post feeds raw features to its models; see how far scaling them moves each score. SVC is a support "
        "vector classifier, with a linear or a radial (RBF) kernel. "
        f"{EXACTLY} A bar reaches two Monte Carlo errors each way. {claims.CREDIT}"
    )
    yield Plot(
        "scores", "The post's models, with and without scaling", caption, (7.0, 4.4), partial(_draw, series=series)
    )


def _draw(figure: Figure, series: dict[str, dict[str, Estimate]]) -> None:
    axes = figure.subplots()
    methods = [method for method in METHODS if any(method in scores for scores in series.values())]
    dots = {name: [scores.get(method) for method in methods] for name, scores in series.items()}
    draw_dots(axes, [METHODS[method] for method in methods], dots)
    axes.set_xlabel("Cross-validated accuracy (SVC: support vector classifier)")
    axes.set_title("Data: Wolberg, Mangasarian, Street and Street (1993)", loc="right", fontsize="small")
    legend_below(figure, axes)


VIEW = View(
    STORY,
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
            f"{EXACTLY} {claims.CREDIT}",
        )
    ],
    charts=[],
    featured={"part": "scaled-models"},
    result_plots=_plots,
)
