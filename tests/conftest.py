import signal

import pytest
from hypothesis import HealthCheck, settings

from foldlab_analysis.cli import main
from helpers import ROOT, finish, module, program, start

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process, and return its standard output, or its errors if it must fail."""

    def call(line, status=0):
        assert main(line.split()) == status, capsys.readouterr().err
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return call


@pytest.fixture(scope="session")
def kit(tmp_path_factory):
    """The reference run's."""
    folder = tmp_path_factory.mktemp("reference") / "kit"
    finish(start(f"export results --out {folder}", cwd=ROOT))
    return folder


@pytest.fixture(scope="module")
def browser():
    with module("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The live page's address."""
    folder = tmp_path_factory.mktemp("server")
    process = start("serve --port 0 --jobs 2", cwd=folder)
    yield process.stdout.readline().strip()
    process.send_signal(signal.SIGINT)
    finish(process)
    assert not list(folder.iterdir())
