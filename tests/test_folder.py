import json
import os
from pathlib import Path

import pytest

from foldlab_analysis.output import folder
from helpers import contents

SUMMARY = Path("out/empty-fold/summary.csv")


def publish(files):
    return folder.publish(Path("out"), files, {"parameters": {}, "parts": {}}, Path("lock"))


@pytest.mark.parametrize("name", ["manifest.json", "empty-fold/summary.csv", "empty-fold/by-n.svg", "empty-fold"])
def test_a_users_file_is_never_overwritten(cli, name):
    path = Path("out", name)
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    assert str(path) in cli("empty-fold --n 50,60 --out out", status=2)
    assert contents("out") == {name: b"mine"}


def test_an_edited_file_is_kept_beside_the_new_one(cli):
    cli("empty-fold --out out")
    original = SUMMARY.read_text()
    SUMMARY.write_text("edited")
    cli("empty-fold --out out")
    assert SUMMARY.read_text() == original
    assert [path.read_text() for path in SUMMARY.parent.glob("summary.edited-*.csv")] == ["edited"]


def test_a_run_replaces_its_own_study_and_nothing_else(cli):
    cli("empty-fold --n 50,60 --out out")
    Path("out/empty-fold/notes.txt").write_text("mine")
    cli("test-error-bar --out out")
    cli("empty-fold --seed 2 --out out")
    files = contents("out")
    assert "empty-fold/by-n.svg" not in files
    assert files.pop("empty-fold/notes.txt") == b"mine"
    manifest = json.loads(files.pop("manifest.json"))
    assert set(manifest["outputs"]) == set(files) >= {"test-error-bar/summary.csv"}
    assert {name: part["seed"] for name, part in manifest["parts"].items()} == {"empty-fold": 2, "test-error-bar": 0}


def test_an_overview_goes_when_a_study_under_it_changes():
    publish({"README.md": b"old", "a/summary.csv": b"1", "replay.csv": b"r"})
    publish({"replay.csv": b"s"})
    assert "README.md" in contents("out")
    publish({"a/summary.csv": b"2"})
    assert set(contents("out")) == {"manifest.json", "a/summary.csv", "replay.csv"}


def failing_at(call, function):
    calls = []

    def wrapped(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            raise OSError("No space left on device")
        return function(*arguments)

    return wrapped


@pytest.mark.parametrize("call", [1, 2, 3, 4])
def test_a_failed_write_changes_nothing(monkeypatch, call):
    publish({"a/one": b"1", "a/two": b"2"})
    before = contents("out")
    monkeypatch.setattr(Path, "write_bytes", failing_at(call, Path.write_bytes))
    with pytest.raises(OSError, match="No space"):
        publish({"a/one": b"3", "a/three": b"4"})
    assert contents("out") == before


@pytest.mark.parametrize("call", [1, 2, 3, 4])
def test_renames_that_were_cut_short_are_finished_by_the_next_run(monkeypatch, call):
    publish({"a/one": b"1", "a/two": b"2"})
    files = {"a/one": b"3", "a/three": b"4"}
    monkeypatch.setattr(os, "replace", failing_at(call, os.replace))
    with pytest.raises(OSError, match="No space"):
        publish(files)
    assert publish(files) == []
    found = contents("out")
    assert "unfinished" not in json.loads(found.pop("manifest.json"))
    assert found == files


@pytest.mark.parametrize(
    ("change", "message"), [({"foldlab_format": 3}, "format 3"), ({"outputs": {"../x": ""}}, "outside its folder")]
)
def test_a_manifest_that_cannot_be_trusted_is_refused(cli, change, message):
    cli("empty-fold --out out")
    path = Path("out/manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert message in cli("empty-fold --out out", status=2)
