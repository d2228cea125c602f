import importlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from hypothesis import reject

import foldlab
from foldlab.errors import InputError

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(str(ROOT / folder) for folder in ("sims", "analysis"))}


def run(study, **options):
    return foldlab.run(study, progress=False, **options)


def audit(*given, **options):
    return foldlab.audit(*given, **{"jobs": 1, "progress": False} | options)


def summary(study, **options):
    (finding,) = run(study, **options).findings.values()
    return finding.summary


def run_if_valid(study, **options):
    """For property tests, which draw settings that may not exist."""
    try:
        return run(study, **options)
    except InputError:
        reject()


def agrees(estimate, expected, its_error=0.0):
    """Within four standard errors, which a right answer misses once in 16,000."""
    return abs(estimate.value - expected) <= 4 * (estimate.mcse**2 + its_error**2) ** 0.5


def start(line, **options):
    command = [sys.executable, str(ROOT / "run_all.py"), *line.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options)


def finish(process, status=0):
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return errors


def wait_until(condition, *processes):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        assert all(process.poll() is None for process in processes)
        time.sleep(0.005)


def saved_blocks(folder):
    """Each block's file, with a stamp that changes if it is written again."""
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path(folder).rglob("*.block")}


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and ".blocks" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def read(path):
    return Path(path).read_text(encoding="utf-8-sig")


def variables_of(kit):
    return yaml.safe_load(read(Path(kit, "_variables.yml")))


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or _missing(names[0])


def module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        _missing(name)


def _missing(tool):
    """CI installs every tool, so there a missing one is a failure."""
    (pytest.fail if os.environ.get("FOLDLAB_ALL_TOOLS") else pytest.skip)(f"needs {tool}")
