"""Run this bundle's cases on the first visible GPU, and print each one that does not pass.

The exit status is 0 if all pass, 1 if any fails, and 3 if none fails but the machine or the time left some unjudged.
A faulty program whose behaviour CUDA leaves undefined is only counted, as reported or hidden by the GPU.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import sys
import time
import zipfile
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from gpu_runner.case import check_case, idle_twin
from gpu_runner.driver import Driver, Fault, Unjudged
from gpu_runner.program import BUNDLE, check_program, outcome_of_faulty

FORK = multiprocessing.get_context("fork")
START_SECONDS = 60
OUTCOMES = ("passed", "failed", "unjudged")
Case = Any  # A Case or a ProgramCase, as read from JSON.


def serve(connection: Connection, parents_end: Connection) -> None:
    parents_end.close()  # Or this process would keep the GPU after its parent is killed.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Kernels may print.
    try:
        driver = Driver()
        connection.send(("passed", driver.name))
        while True:
            case = connection.recv()
            (check_program if "library" in case else check_case)(driver, case)
            connection.send(("passed", ""))
    except (Fault, Unjudged) as problem:
        connection.send(("failed" if isinstance(problem, Fault) else "unjudged", str(problem)))


class Worker:
    """A fault leaves CUDA unusable for the rest of a process, so the driver lives in one that can be replaced."""

    def __init__(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        self._process = FORK.Process(target=serve, args=(theirs, self._connection), daemon=True)
        self._process.start()
        theirs.close()
        self.greeting = self._reply(START_SECONDS)

    def _reply(self, seconds: float) -> tuple[str, str]:
        try:
            ready = self._connection.poll(seconds)
            outcome, detail = self._connection.recv() if ready else ("lost", f"no answer in {seconds:g} s")
        except (EOFError, ConnectionError):
            outcome, detail = "lost", "the process that holds the driver ended"
        if outcome != "passed":
            self.end()
        return outcome, detail

    def end(self) -> None:
        self._process.kill()
        self._process.join()

    def ask(self, case: Case, seconds: float) -> tuple[str, str]:
        self._connection.send(case)
        return self._reply(seconds)

    def is_alive(self) -> bool:
        return self._process.is_alive()


class Gpu:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._worker = Worker()
        outcome, self.name = self._worker.greeting
        if outcome != "passed":
            raise Unjudged(self.name)

    def _ask(self, case: Case, seconds: float) -> tuple[str, str]:
        if not self._worker.is_alive():
            self._worker = Worker()
        outcome, detail = self._worker.greeting
        return self._worker.ask(case, seconds) if outcome == "passed" else ("unjudged", detail)

    def judge(self, case: Case) -> tuple[str, str]:
        outcome, detail = self._ask(case, self._seconds)
        if case.get("fault"):
            self._worker.end()  # The program may have done damage that nothing reported.
            return outcome_of_faulty(case["fault"], outcome, detail)
        if outcome in ("lost", "unjudged"):  # The trouble may have been brief.
            outcome, detail = self._ask(case, self._seconds)
        if outcome != "lost":
            return outcome, detail
        if self._ask(idle_twin(case.get("runs", [])), self._seconds / 2)[0] == "passed":
            return "failed", detail
        return "unjudged", "the GPU does not finish even an empty kernel in time"


def run_suites(gpu: Gpu, suites: dict[str, list[Case]], seconds: float) -> dict[str, Counter[str]]:
    """The suites take turns, so that each has had its share when time runs out."""
    deadline = time.monotonic() + seconds
    counts: dict[str, Counter[str]] = {name: Counter() for name in suites}
    turns = sorted((at / len(cases), at, name) for name, cases in suites.items() for at in range(len(cases)))
    for done, (_, at, name) in enumerate(turns):
        if time.monotonic() >= deadline:
            counts[name]["unjudged"] += 1
            continue
        outcome, detail = gpu.judge(suites[name][at])
        counts[name][outcome] += 1
        if outcome != "passed":
            print(f"{outcome}: {name}: {suites[name][at]['name']}: {detail}", flush=True)
        if time.monotonic() >= deadline and done + 1 < len(turns):
            print(f"time is up after {done + 1} of {len(turns)} cases", flush=True)
    return counts


def main() -> None:
    with zipfile.ZipFile(BUNDLE) as bundle:
        files = [Path(name) for name in bundle.namelist() if name.endswith(".jsonl")]
        suites = {file.stem: list(map(json.loads, bundle.read(file.name).splitlines())) for file in files}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--suite", action="append", choices=sorted(suites), help="run only this; may be repeated")
    parser.add_argument("--minutes", type=float, default=8, help="start no case after this long [8]")
    parser.add_argument("--timeout", type=float, default=20, help="seconds for one case [20]")
    options = parser.parse_args()
    start = time.monotonic()
    try:
        gpu = Gpu(options.timeout)
    except Unjudged as problem:
        print(f"no usable NVIDIA GPU: {problem}", file=sys.stderr)
        sys.exit(3)
    print(f"On {gpu.name}", flush=True)
    counts = run_suites(gpu, {name: suites[name] for name in options.suite or suites}, 60 * options.minutes)
    for name, count in counts.items():
        print(f"{name}: " + ", ".join(f"{count[it]} {it}" for it in dict.fromkeys([*OUTCOMES, *sorted(count)])))
    print(f"in {time.monotonic() - start:.0f} s")
    seen = {outcome for count in counts.values() for outcome in count}
    sys.exit(1 if "failed" in seen else 3 if "unjudged" in seen else 0)
