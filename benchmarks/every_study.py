"""Every study at several sizes on one core: the API's time a replicate, and a short command's time and memory."""

import time

import foldlab
from foldlab.studies import STUDIES
from settings import SMALL_AND_LARGE, settings_of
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
    foldlab.run(
        study, progress=False, **STUDIES[study].parse({}).shown_parameters(), **({"replicates": 2} if count else {})
    )
    start = time.perf_counter()
    foldlab.run(study, progress=False, **options)
    each = (time.perf_counter() - start) / (count or 1)
    seconds, megabytes = command(
        f"{study} " + " ".join(f"--{name.replace('_', '-')} {one}" for name, one in options.items())
    )
    return f"{each * 1e6:,.{1 if each < 1e-4 else 0}f} / {seconds:.1f} / {megabytes:.0f}"


if __name__ == "__main__":
    print("| Study | Default | Small | Large | Random |\n" + "|---" * 5 + "|")
    for study in SMALL_AND_LARGE:
        print(f"| {study} | {' | '.join(measure(study, one) for one in settings_of(study, 1).values())} |", flush=True)
