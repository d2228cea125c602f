"""The live page: `foldlab serve`."""
