"""Runs requests: computes the blocks that are not saved, and summarises each setting."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing

from foldlab.arrays import Floats, Values
from foldlab.engine.blocks import Block, blocks_of, generator
from foldlab.engine.memory import empty_columns
from foldlab.engine.plan import Request, check_size
from foldlab.engine.progress import Progress
from foldlab.engine.provenance import is_built_in
from foldlab.engine.store import Store
from foldlab.engine.workers import Workers
from foldlab.findings import Finding
from foldlab.study import Computation, Study

OVERSHOOT = 1.05  # aim past the projected count, or half of all runs would need one more round

Stores = Mapping[str, Store]  # by study


def run_requests(
    requests: Sequence[Request], stores: Stores, workers: Workers, progress: bool, meanwhile: Callable[[], object]
) -> Iterator[tuple[str, dict[Study, Finding]]]:
    """Each study's findings, once they are complete. A setting that several requests share is run once.

    The workers go on with later studies while the caller handles one, and while `meanwhile` is called at the start.
    """
    findings: dict[str, dict[Study, Finding]] = {name: {} for name in stores}
    wanted, precisions = _first_round(requests, stores)
    exact = [setting for request in requests for setting in request.settings if not isinstance(setting, Computation)]
    # Each round's size follows from the last round's digits alone, so the workers cannot change it.
    while wanted or exact:
        blocks = {setting: blocks_of(setting, stores[setting.name].seed, count) for setting, count in wanted.items()}
        missing = [block for setting in wanted for block in blocks[setting] if not stores[setting.name].has(block)]
        last_settings = {setting.name: setting for setting in wanted}
        next_round: dict[Computation, int] = {}
        with closing(Progress(wanted, missing, workers.cores(), progress)) as bar, workers.computing(missing) as done:
            meanwhile()
            for closed_form in exact:
                name = closed_form.name
                findings[name][closed_form] = finding_of(closed_form, {}, stores[name].seed, 0)
            for name in dict.fromkeys(closed_form.name for closed_form in exact):
                yield name, findings[name]
            arrivals = _Arrivals(done, set(missing), stores, bar)
            for setting, count in wanted.items():
                seed, name = stores[setting.name].seed, setting.name
                finding = findings[name][setting] = finding_of(setting, arrivals.joined(blocks[setting]), seed, count)
                if precisions[setting] < math.inf and (excess := finding.headline_error() / precisions[setting]) > 1:
                    next_round[setting] = math.ceil(count * excess**2 * OVERSHOOT)
                if setting is last_settings[name] and not any(other.name == name for other in next_round):
                    bar.finish_study(name)
                    yield name, findings[name]
        if next_round:
            check_size(next_round.items(), "precision", min(precisions[setting] for setting in next_round))
        wanted, exact = next_round, []


def finding_of(setting: Study, values: Values, seed: int, replicates: int) -> Finding:
    figure_data = setting.figure_data(values, generator(setting.name, seed, 0))
    return Finding.rounded(setting, setting.summarise(values), figure_data, replicates)


def _first_round(
    requests: Sequence[Request], stores: Stores
) -> tuple[dict[Computation, int], dict[Computation, float]]:
    """Each setting's replicates, and the precision that it must reach."""
    wanted: dict[Computation, int] = {}
    precisions: dict[Computation, float] = {}
    for request in requests:
        for setting in request.settings:
            if isinstance(setting, Computation):
                wanted[setting] = max(wanted.get(setting, 0), request.first_round(setting))
                precisions[setting] = min(precisions.get(setting, math.inf), request.effort.precision or math.inf)
    for setting, replicates in wanted.items():
        if not is_built_in(type(setting)):
            stores[setting.name].drop_if_stale(blocks_of(setting, stores[setting.name].seed, replicates))
    return wanted, precisions


class _Arrivals:
    """Saves the workers' blocks as they come, and hands out any block's values."""

    def __init__(
        self, done: Iterator[tuple[Block, Values]], missing: set[Block], stores: Stores, bar: Progress
    ) -> None:
        self._done, self._missing, self._stores, self._bar = done, missing, stores, bar

    def joined(self, blocks: Sequence[Block]) -> Values:
        """One setting's values."""
        values: dict[str, Floats] = {}
        start, rows = 0, sum(block.size for block in blocks)
        for block in blocks:
            part = self._values_of(block)
            values = values or empty_columns(block.setting.name, part.keys(), rows)
            for name, column in values.items():
                column[start : start + block.size] = part[name]
            start += block.size
        return values

    def _values_of(self, block: Block) -> Values:
        while block in self._missing:
            arrived, values = next(self._done)
            self._stores[arrived.setting.name].save(arrived, values)
            self._missing.remove(arrived)
            self._bar.finish(arrived)
            if arrived == block:
                return values
        store = self._stores[block.setting.name]
        if loaded := store.load(block):
            return loaded
        values = block.compute()  # the file was damaged
        store.save(block, values)
        return values
