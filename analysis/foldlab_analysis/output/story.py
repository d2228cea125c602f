"""A result's story, as every output tells it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from foldlab import Result
from foldlab_analysis.output.naming import featured, quoted_request
from foldlab_analysis.views.layout import Topic
from foldlab_analysis.views.registry import VIEWS, view_of
from foldlab_analysis.views.sentences import listed

ABOUT = (
    "Each study here draws many datasets from a population whose truth is known, "
    "and checks a way of validating a model against that truth."
)
SOURCES = (
    '"The note" is the lecture note Validation and overfitting, '
    'and "the post" is Nested cross-validation, from the blog philip\'s curve.'
)
COMMON_TERMS = {
    "True risk": "A fitted model's mean error on new data, which a simulation can know.",
    "Replicate": "One simulated dataset, with all that is computed from it.",
    "Bias and spread": "The mean and the standard deviation of an estimate minus the truth.",
    "RMSE": "The root mean square of that difference.",
    "±": "One Monte Carlo standard error: another seed would typically move the number by that much.",
}


class Telling(NamedTuple):
    """The main figure goes between what is simulated and the answer."""

    name: str
    title: str
    topic: Topic
    question: str
    simulated: str
    answer: str
    terms: Mapping[str, str]


def tell(result: Result) -> Telling:
    story, setting = view_of(result, quoted_request(result)).story, featured(result)
    answer = story.overall(result) if story.overall else story.answer(result.findings[setting])
    simulated = story.simulated(setting)
    if result.requests[0].swept and not story.overall:
        simulated += f" The tables also try other values of {listed(result.requests[0].swept)}."
    study = result.study
    return Telling(study.name, story.title, story.topic, study.question, simulated, answer, story.terms)


def by_topic(results: Iterable[Result]) -> dict[str, list[Telling]]:
    places = {study: place for place, study in enumerate(VIEWS)}
    tellings = [tell(result) for result in sorted(results, key=lambda one: places.get(one.study, len(places)))]
    grouped = {topic.value: [telling for telling in tellings if telling.topic is topic] for topic in Topic}
    return {topic: group for topic, group in grouped.items() if group}
