"""Regenerate every number, table and figure. `python run_all.py --help` shows the other commands."""

import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parent / folder) for folder in ("sims", "analysis")]

if __name__ == "__main__":
    from foldlab_analysis.cli import main

    sys.exit(main())
