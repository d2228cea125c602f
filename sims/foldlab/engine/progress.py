"""What a run says on standard error: first its plan, and then one bar, or in a log file one line a study."""

import sys
import time
from collections.abc import Mapping, Sequence

lazy from tqdm import tqdm

from foldlab.engine.blocks import Block
from foldlab.simulation import Simulation
from foldlab.study import Computation

START_UP, PACE_KNOWN_AFTER = 2.0, 3.0  # seconds
UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


class Progress:
    """One round of work. Each block counts for its expected time, or if a study cannot guess that, for its size."""

    def __init__(self, wanted: Mapping[Computation, int], missing: Sequence[Block], cores: int, shown: bool) -> None:
        guesses = {block: block.expected_seconds() for block in missing}
        self._owes_estimate = None in guesses.values()
        self._weights = {block: block.size if self._owes_estimate else guesses[block] or 0 for block in missing}
        self._total, self._done, self._start = sum(self._weights.values()), 0.0, time.monotonic()
        self._shown = shown and bool(missing)
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._has_bar = self._shown and (sys.stderr.isatty() or in_notebook)
        if self._shown:
            print(self._plan(wanted, min(cores, len(missing))), file=sys.stderr, flush=True)
        layout = "{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
        self._bar = tqdm(total=self._total, bar_format=layout, smoothing=0, leave=False, disable=not self._has_bar)

    def finish(self, block: Block) -> None:
        self._done += self._weights[block]
        self._bar.set_postfix_str(block.setting.name, refresh=False)
        self._bar.update(min(self._weights[block], self._total - self._bar.n))
        elapsed = time.monotonic() - self._start
        if self._shown and self._owes_estimate and elapsed > PACE_KNOWN_AFTER and self._done < self._total:
            self._owes_estimate = False
            self._bar.write(f"At this pace, {about(elapsed * (self._total / self._done - 1))} more.", sys.stderr)

    def finish_study(self, name: str) -> None:
        if self._shown and not self._has_bar:
            print(f"{name}: done after {time.monotonic() - self._start:.0f} s", file=sys.stderr, flush=True)

    def close(self) -> None:
        self._bar.close()

    def _plan(self, wanted: Mapping[Computation, int], cores: int) -> str:
        names = list(dict.fromkeys(setting.name for setting in wanted))
        parts = [_counted(len(wanted), "setting")] if len(wanted) > 1 else []
        if replicates := sum(count for setting, count in wanted.items() if isinstance(setting, Simulation)):
            parts.append(_counted(replicates, "replicate"))
        what = names[0] if len(names) == 1 else f"{len(names)} studies"
        what += f" ({', '.join(parts)})" if parts else ""
        if self._owes_estimate:
            return f"Running {what} on {_counted(cores, 'core')}."
        return (
            f"Running {what}: {about(START_UP + self._total / cores)} on {_counted(cores, 'core')}, plus any compiling."
        )


def about(seconds: float) -> str:
    """A duration in the largest unit of which it has two, and no more exact than a guess can be."""
    fitting = [(unit, length) for unit, length in UNITS if seconds >= 2 * length]
    unit, length = fitting[0] if fitting else UNITS[-1]
    count = max(1, round(seconds / length))
    return f"about {_counted(count if count < 20 else round(count, -1), unit)}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
