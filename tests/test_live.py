"""The live page's server, spoken to as the page speaks to it."""

import json
import re
import socket
from pathlib import Path
from typing import Annotated

import pytest
from bs4 import BeautifulSoup
from pydantic import TypeAdapter
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from foldlab import Simulation
from foldlab.studies import STUDIES
from foldlab_analysis.live import work
from foldlab_analysis.live.controls import check_typed, controls_of
from helpers import run

PATIENCE = 300  # seconds; the first answer may have to compile


def visit(server, **options):
    return connect(server.replace("http", "ws") + "visit", proxy=None, **options)


def tell(visitor, wants="answer", number=0, **rest):
    visitor.send(json.dumps({"number": number, "wants": wants, **rest}))


def hear(visitor, **wanted):
    """The next reply that has these entries."""
    while True:
        reply = json.loads(visitor.recv(PATIENCE))
        if wanted.items() <= reply.items():
            return reply


def cells(html):
    return [[cell.text for cell in row("td")] for row in BeautifulSoup(html, "html.parser")("tr")][1:]


def first_answer(study, **typed):
    question = work.prepare(STUDIES[study], typed)
    return question, work.answer(question, [block.compute() for block in question.blocks(question.counts[0])])


def test_it_listens_on_this_computer_alone(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", server)


def test_each_sharper_answer_has_the_digits_of_its_command(server, cli):
    with visit(server) as visitor:
        tell(visitor, study="risk-estimates", typed={"n": "30", "folds": "loo", "seed": "7"})
        replies = [hear(visitor)]
        while not replies[-1]["is_last"]:
            replies.append(hear(visitor))
    counts = [reply["replicates"] for reply in replies]
    assert len(counts) > 1
    assert counts == sorted(set(counts))
    for reply in replies:
        printed = " ".join(cli(reply["command"].removeprefix("foldlab ")).split())
        assert reply["sentence"] in printed
        assert " ".join(filter(None, (cell for row in cells(reply["html"]) for cell in row))) in printed


def test_the_next_visitor_gets_the_sharpest_answer_at_once(server):
    setting = {"study": "test-reuse", "typed": {"models": "7"}}
    with visit(server) as first, visit(server) as second:
        tell(first, **setting)
        sharpest = hear(first, is_last=True)
        tell(second, **setting)
        assert hear(second) == sharpest


def test_a_setting_that_was_left_gets_no_more_answers(server):
    with visit(server) as visitor:
        tell(visitor, study="nested-cv", typed={"n": "120"})
        assert not hear(visitor)["is_last"]
        tell(visitor, number=1, study="nested-cv", typed={"n": "122"})
        reply = hear(visitor, number=1)
        while not reply["is_last"]:
            reply = hear(visitor)
            assert reply["number"] == 1


def test_one_format_of_slide_does_not_replace_another(server):
    with visit(server) as visitor:
        tell(visitor, study="empty-fold")
        hear(visitor)
        for suffix in ("png", "pdf"):
            tell(visitor, "slide", format=suffix)
        assert {hear(visitor)["name"] for _ in range(2)} == {"empty-fold.png", "empty-fold.pdf"}


def test_an_impossible_setting_gets_the_command_lines_message(server, cli):
    with visit(server) as visitor:
        tell(visitor, study="risk-estimates", typed={"n": "10", "folds": "20"})
        reply = hear(visitor)
    assert reply["parameter"] == "folds"
    assert f"foldlab: {reply['text']}\n" == cli("risk-estimates --n 10 --folds 20", status=2)


@pytest.mark.parametrize(
    ("study", "typed", "command"),
    [
        ("breast-cancer", {}, "foldlab breast-cancer --part scaled-models"),
        ("risk-estimates", {"model": "forest"}, "foldlab risk-estimates --model forest"),
        ("nested-cv", {"n": "4000", "d": "100"}, "foldlab nested-cv --n 4000 --d 100"),
    ],
)
def test_a_slow_setting_gets_its_command(server, study, typed, command):
    with visit(server) as visitor:
        tell(visitor, study=study, typed=typed)
        reply = hear(visitor)
    assert (reply["kind"], reply["command"]) == ("slow", command)


@pytest.mark.parametrize(
    ("study", "typed", "cause"),
    [
        ("audit", {}, "unknown study"),
        ("risk-estimates", {"data": "table.csv", "target": "y"}, "unknown parameter 'data'"),
        ("nested-cv", {"grid": "n_neighbors=1,3"}, "unknown parameter 'grid'"),
        ("risk-estimates", {"model": "forest:n_estimators=100000"}, "only the choices"),
        ("paired-folds", {"rival": "knn:n_jobs=64"}, "only the choices"),
        ("risk-estimates", {"replicates": "1e7"}, "unknown parameter 'replicates'"),
        ("risk-estimates", {"n": "1e5"}, "at most 3,200"),
        ("risk-estimates", {"n": "20,40"}, "a whole number"),
        ("risk-estimates", {"shift": "nan"}, "a number"),
    ],
)
def test_only_what_the_controls_offer_is_run(server, study, typed, cause):
    with visit(server) as visitor:
        tell(visitor, study=study, typed=typed)
        assert cause in hear(visitor)["text"]


@pytest.mark.parametrize("message", ["{", '{"number": 0, "wants": "files"}', b"bytes", " " * 5000])
def test_another_kind_of_message_ends_the_visit(server, message):
    with visit(server) as visitor:
        visitor.send(message)
        with pytest.raises(ConnectionClosed):
            visitor.recv(PATIENCE)


def test_the_page_of_another_site_is_turned_away(server):
    with pytest.raises(InvalidStatus, match="403"):
        visit(server, origin="http://example.org")


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cli(f"serve --port {port}", status=2)


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_a_slider_holds_its_default_and_only_values_in_range(study):
    for name, control in controls_of(study).items():
        if control.stops:
            field = study.model_fields[name]
            values = TypeAdapter(list[Annotated[field.annotation, field]]).validate_python(control.stops)
            assert field.default in values
            check_typed(study, {name: control.stops[-1]})


@pytest.mark.parametrize("study", sorted(STUDIES.keys() - {"breast-cancer"}))
def test_every_other_study_has_a_live_answer_and_its_datasets(study):
    question, answer = first_answer(study)
    assert "data:image/svg+xml" in answer.html
    assert cells(answer.html)
    assert bool(answer.quantiles) == issubclass(STUDIES[study], Simulation)
    if answer.quantiles:
        assert len(cells(work.dataset(question, answer, 3))) >= 2
    assert not list(Path().iterdir())


def test_a_dataset_is_one_of_the_answers_replicates():
    question, answer = first_answer("nested-cv", shift="0.5")
    values = run("nested-cv", shift=0.5, replicates=answer.finding.replicates).values()
    index = answer.finding.replicates - 1
    rows = cells(work.dataset(question, answer, index))
    assert [name for name, _, _ in rows] == ["flat", "nested", "truth"]
    for name, value, share in rows:
        assert float(value) == pytest.approx(values[name][index], abs=5e-4)
        lower = (values[name] < values[name][index] - 1e-9).mean()
        assert float(share.partition(" ±")[0]) == pytest.approx(lower, abs=0.006)
