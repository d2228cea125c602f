"""The command line."""

import gc
import sys
from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input, 1 for a failed run, 130 after Ctrl-C."""
    if arguments is None:  # the process is ours. Collecting after every 700 new objects would slow it by a tenth.
        gc.set_threshold(100_000)
    try:
        from foldlab_analysis.cli.commands import run_command  # loading takes long enough to be interrupted
    except KeyboardInterrupt:
        print("foldlab: interrupted.", file=sys.stderr)
        return 130
    return run_command(sys.argv[1:] if arguments is None else arguments)
