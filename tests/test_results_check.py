import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT


@pytest.mark.parametrize(
    ("text", "status"),
    [("a,0.123456789013\n", 0), ("a,0.123457\n", 1), ("b,0.123456789012\n", 1), ("a,nan\n", 1), ("", 1), (None, 1)],
)
def test_ci_allows_rounding_and_nothing_else(text, status):
    for folder, content in (("old", "a,0.123456789012\n"), ("new", text)):
        Path(folder).mkdir()
        if content is not None:
            Path(folder, "summary.csv").write_text(content)
    assert subprocess.run([sys.executable, ROOT / ".ci/compare_results.py", "old", "new"]).returncode == status
