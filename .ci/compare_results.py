"""Fail if two runs' folders hold different files, or values that differ by more than rounding."""

import math
import re
import sys
from itertools import zip_longest
from pathlib import Path

NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)")


def same(old, new):
    """The text between the numbers is equal, and the numbers are close."""
    old, new = NUMBER.split(old), NUMBER.split(new)
    pairs = zip(old[1::2], new[1::2], strict=False)
    return old[::2] == new[::2] and all(math.isclose(float(a), float(b), rel_tol=1e-9, abs_tol=1e-12) for a, b in pairs)


def differences(committed, fresh):
    old, new = ({path.relative_to(top) for path in top.rglob("*") if path.is_file()} for top in (committed, fresh))
    yield from (f"{path}: in only one of the folders" for path in sorted(old ^ new))
    for path in sorted(old & new):
        # Figures and the manifest change with the libraries' versions; the data behind them must not.
        if path.suffix in (".csv", ".json") and path.name != "manifest.json":
            lines = ((top / path).read_text(encoding="utf-8").splitlines() for top in (committed, fresh))
            for number, (was, now) in enumerate(zip_longest(*lines, fillvalue=""), start=1):
                if not same(was, now):
                    yield f"{path}:{number}: {was[:200]} is now {now[:200]}"


if __name__ == "__main__":
    found = list(differences(*map(Path, sys.argv[1:])))
    if found:
        sys.exit("\n".join([*found[:20], f"{len(found)} differences; run `python run_all.py` and commit results/."]))
    print("The committed results are current.")
