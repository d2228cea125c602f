"""Runs requests: computes the blocks that are not saved, and summarises each setting."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from foldlab.arrays import Floats, Values
from foldlab.engine.blocks import blocks_of, generator
from foldlab.engine.plan import Request, check_size
from foldlab.engine.provenance import is_built_in
from foldlab.engine.store import Store
from foldlab.engine.workers import Workers
from foldlab.findings import Finding
from foldlab.study import Computation, Study

OVERSHOOT = 1.05  # aim past the projected count, or half of all runs would need one more round


def run_requests(requests: Sequence[Request], store: Store, workers: Workers, progress: bool) -> dict[Study, Finding]:
    """Findings for one study's requests. A setting that several share is run once, to satisfy them all."""
    study, seed = requests[0].study, store.seed
    if not issubclass(study, Computation):
        return {setting: finding_of(setting, {}, seed, 0) for request in requests for setting in request.settings}
    wanted: dict[Computation, int] = {}
    precisions: dict[Computation, float] = {}
    for request in requests:
        for setting in request.settings:
            assert isinstance(setting, Computation)
            wanted[setting] = max(wanted.get(setting, 0), request.first_round(setting))
            precisions[setting] = min(precisions.get(setting, math.inf), request.effort.precision or math.inf)
    if not is_built_in(study):
        for setting, replicates in wanted.items():
            store.drop_if_stale(blocks_of(setting, seed, replicates))
    findings: dict[Study, Finding] = {}
    # Each round's size follows from the last round's digits alone, so the workers cannot change it.
    while wanted:
        more = {}
        for setting, values in gather(wanted, store, workers, progress):
            finding = findings[setting] = finding_of(setting, values, seed, wanted[setting])
            del values  # free them before the next setting's arrive
            if precisions[setting] < math.inf and (excess := finding.headline_error() / precisions[setting]) > 1:
                more[setting] = math.ceil(finding.replicates * excess**2 * OVERSHOOT)
        if more:
            check_size(more.items(), "precision", min(precisions[setting] for setting in more))
        wanted = more
    return findings


def gather(
    wanted: Mapping[Computation, int], store: Store, workers: Workers, progress: bool
) -> Iterator[tuple[Computation, Values]]:
    """Each setting's first replicates in turn, from saved blocks where there are any."""
    from tqdm import tqdm

    blocks = {setting: blocks_of(setting, store.seed, replicates) for setting, replicates in wanted.items()}
    missing = dict.fromkeys(block for own in blocks.values() for block in own if not store.has(block))
    rows = {setting: sum(block.size for block in own) for setting, own in blocks.items()}
    total = sum(rows.values())
    saved = total - sum(block.size for block in missing)
    name, unit = next((setting.name, f" {setting.unit}") for setting in wanted)
    with (
        tqdm(desc=name, total=total, initial=saved, unit=unit, unit_scale=True, disable=not progress) as bar,
        workers.computing(list(missing)) as computed,
    ):
        for setting, own in blocks.items():
            values: dict[str, Floats] = {}
            start = 0
            for block in own:
                if block in missing:
                    part = next(computed)
                    store.save(block, part)
                    bar.update(block.size)
                elif loaded := store.load(block):
                    part = loaded
                else:  # damaged
                    part = block.compute()
                    store.save(block, part)
                values = values or {column: np.empty(rows[setting]) for column in part}
                for column in values:
                    values[column][start : start + block.size] = part[column]
                start += block.size
            yield setting, values


def finding_of(setting: Study, values: Values, seed: int, replicates: int) -> Finding:
    figure_data = setting.figure_data(values, generator(setting.name, seed, 0))
    return Finding.rounded(setting, setting.summarise(values), figure_data, replicates)
