"""Visitors of a local `foldlab serve`: how long they wait, and what the server holds. Needs Linux.

python benchmarks/live.py alone      one visitor, who changes one control of four studies at a time
python benchmarks/live.py crowd 600  twenty visitors, who each change one every ten seconds, for so many seconds
"""

import asyncio
import itertools
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
from websockets.asyncio.client import connect

from foldlab.studies import STUDIES
from foldlab_analysis.live.controls import controls_of
from whole_runs import RUN_ALL, megabytes

NAMES = ("risk-estimates", "nested-cv", "error-bars", "validation-curve")
CHANGES_ALONE, VISITORS, SECONDS_BETWEEN = 60, 20, 10
PAGES_PAUSE = 0.1  # the page waits so long before it sends a change


def changed(study, typed):
    """One more control moves: a menu to any entry, or a slider to within a factor of three of its default."""
    control = random.choice(list(controls_of(STUDIES[study]).values()))
    values = [choice for choice in control.choices if ":" not in choice] or control.stops or range(1, 1000)
    if control.stops and (default := float(control.default)):
        values = [stop for stop in control.stops if stop == "loo" or default / 3 <= float(stop) <= default * 3]
    return dict(list(typed.items())[-2:]) | {control.name: str(random.choice(values))}


class Visitor:
    def __init__(self, socket):
        self.socket, self.numbers, self.typed = socket, itertools.count(), defaultdict(dict)

    async def change(self, study):
        """The kind of the first reply, and the seconds until it came. An impossible change is taken back."""
        typed, number, start = changed(study, self.typed[study]), next(self.numbers), time.perf_counter()
        await asyncio.sleep(PAGES_PAUSE)
        await self.socket.send(json.dumps({"number": number, "wants": "answer", "study": study, "typed": typed}))
        while (reply := json.loads(await self.socket.recv()))["number"] != number:
            pass
        if reply["kind"] == "answer":
            self.typed[study] = typed
        return reply["kind"], time.perf_counter() - start

    async def keep_changing(self, study):
        waits = []
        for _ in range(CHANGES_ALONE):
            waits.append(await self.change(study))
            await asyncio.sleep(random.uniform(0, 1))  # so that the next change interrupts the sharpening
        return waits


def report(label, waits):
    """Refusals and settings that are too slow come back at once, so they are counted apart."""
    seconds = [wait for kind, wait in waits if kind == "answer"]
    others = [sum(kind == other for kind, _ in waits) for other in ("refusal", "slow")]
    quantiles = " | ".join(f"{one:.2f} s" for one in np.quantile(seconds, [0.5, 0.95, 1]))
    print(f"| {label} | {len(seconds)} | {quantiles} | {others[0]} | {others[1]} |", flush=True)


async def alone(address, server):
    async with connect(address, max_queue=None) as socket:
        visitor = Visitor(socket)
        for study in NAMES:
            report(study, await visitor.keep_changing(study))
        neighbour = asyncio.create_task(pester(address))
        report("nested-cv, beside a heavy visitor", await visitor.keep_changing("nested-cv"))
        neighbour.cancel()


async def pester(address):
    """Five times a second, ask for a new setting that is about as heavy as the server allows."""
    async with connect(address, max_queue=None) as socket:
        for seed in itertools.count():
            typed = {"n": "3200", "d": "1000", "seed": str(seed)}
            await socket.send(
                json.dumps({"number": seed, "wants": "answer", "study": "risk-estimates", "typed": typed})
            )
            await asyncio.sleep(0.2)


async def crowd(address, server, seconds=600):
    waits, memory, end = [], [], time.monotonic() + float(seconds)

    async def visit(study):
        await asyncio.sleep(random.uniform(0, SECONDS_BETWEEN))
        async with connect(address, max_queue=None) as socket:
            visitor = Visitor(socket)
            while time.monotonic() < end:
                waits.append(await visitor.change(study))
                await asyncio.sleep(SECONDS_BETWEEN - waits[-1][1])

    async def watch():
        while time.monotonic() < end:
            memory.append(megabytes(server.pid))
            await asyncio.sleep(2)

    await asyncio.gather(watch(), *(visit(NAMES[place % len(NAMES)]) for place in range(VISITORS)))
    report(f"{VISITORS} visitors", waits)
    fifths = ", ".join(f"{part.mean():,.0f}" for part in np.array_split(np.array(memory), 5))
    print(f"\nMean MB in each fifth of the time: {fifths}. Peak: {max(memory):,.0f}.")


def wait_until_idle(server):
    """The server first compiles or loads its kernels."""
    time.sleep(5)
    workers = psutil.Process(server.pid).children()
    while sum(worker.cpu_percent(0.5) for worker in workers for _ in range(2)) > 10:
        pass


if __name__ == "__main__":
    scenario, *arguments = sys.argv[1:] or ["alone"]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, RUN_ALL, "serve", "--port", "0"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder)
        try:
            address = server.stdout.readline().strip().replace("http", "ws") + "visit"
            wait_until_idle(server)
            print("| Who | Answers | Median | 95% within | Longest | Refused | Too slow |\n|---|" + "---:|" * 6)
            asyncio.run({"alone": alone, "crowd": crowd}[scenario](address, server, *arguments))
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()
        print(f"Files left in the server's folder: {len(list(Path(folder).rglob('*')))}")
