"""Every study, small and large, on one core: a replicate through the API, and a short command."""

import time

import foldlab
from foldlab.parameters import describe
from foldlab.studies import STUDIES
from settings import SMALL_AND_LARGE
from whole_runs import command

SECONDS = 0.3  # of simulation in each run


def measure(study, parameters):
    setting, count = STUDIES[study].parse(parameters), 0
    if isinstance(setting, foldlab.Simulation):
        count = max(2, round(SECONDS / setting.seconds_per_replicate() / setting.batch_size()) * setting.batch_size())
    options = (
        parameters
        | {name: getattr(setting, name) for name in setting.default_sweep}
        | {"jobs": 1}
        | ({"replicates": count} if count else {})
    )
    foldlab.run(study, progress=False, **options | ({"replicates": 2} if count else {}))  # loads the kernels
    start = time.perf_counter()
    foldlab.run(study, progress=False, **options)
    each = (time.perf_counter() - start) / (count or 1)
    seconds, megabytes = command(
        f"{study} " + " ".join(f"--{name.replace('_', '-')} {one}" for name, one in options.items())
    )
    return f"{each * 1e6:,.{1 if each < 1e-4 else 0}f}", f"{seconds:.1f}", f"{megabytes:.0f}"


if __name__ == "__main__":
    print("| Study | Size | Python: µs a replicate | Command: seconds | Command: MB |\n|---|---|---:|---:|---:|")
    for study in SMALL_AND_LARGE:
        for parameters in SMALL_AND_LARGE[study]:
            print(f"| {study} | {describe(parameters)} | {' | '.join(measure(study, parameters))} |", flush=True)
