"""The command line."""

import sys
from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input, 1 for a failed run, 130 after Ctrl-C."""
    try:
        # Loading takes long enough to be interrupted.
        from foldlab.engine.memory import collect_rarely
        from foldlab_analysis.cli.commands import run_command
    except KeyboardInterrupt:
        print("foldlab: interrupted.", file=sys.stderr)
        return 130
    if arguments is None:
        collect_rarely()
    return run_command(sys.argv[1:] if arguments is None else arguments)
