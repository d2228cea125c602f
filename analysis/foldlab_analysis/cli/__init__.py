"""The command line."""

from foldlab_analysis.cli.commands import main

__all__ = ["main"]
