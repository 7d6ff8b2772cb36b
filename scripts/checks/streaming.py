#!/usr/bin/env python3
"""Check that stats, export and validate stream: time grows in step with the data, and memory stays low.

Makes a dataset and one ten times as large in DIRECTORY, or reuses them, and runs each command on both.
Fails if the large one takes over 11 times the CPU time of the small one, or 500 MB of memory.
Flags after `--` go to `kgen batch`. By default they make the smallest records, which is the hardest case for memory.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

SCALE = 10
MOST_TIME_RATIO = 11
MOST_MEMORY_MB = 500
DEFAULT_BATCH_FLAGS = ["--emit", "cpp", "--verify", "none", "--size", "small"]


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    memory_mb: float  # Of the largest process.


def cost_of(command: list[str]) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)


def commands(scratch: Path) -> dict[str, list[str]]:
    export = ["export", "-o", str(scratch / "rows")]
    reverse = ["--from", "cpp", "--to", "python", "--drop-unpredictable"]
    return {
        "stats": ["stats"],
        "stats --html": ["stats", "--html", str(scratch / "page.html")],
        "export": export,
        "export cpp to python, zstd": [*export, *reverse, "--format", "jsonl.zst"],
        "export parquet": [*export, "--format", "parquet"],
        "validate": ["validate"],
    }


def measure(command: list[str], scratch: Path, runs: int) -> Cost:
    """The least time and the most memory of several runs."""
    costs = []
    for _ in range(runs):
        scratch.mkdir(exist_ok=True)
        costs.append(cost_of(command))
        shutil.rmtree(scratch)
    quickest = min(costs, key=lambda cost: cost.cpu_seconds)
    return Cost(quickest.cpu_seconds, quickest.wall_seconds, max(cost.memory_mb for cost in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("batch_flags", nargs="*")
    parser.add_argument("--mb", type=int, default=200, help="the size of the small dataset [200]")
    parser.add_argument("--runs", type=int, default=3, help="runs of each command [3]")
    parser.add_argument("--kgen", default=str(Path(__file__).resolve().parents[2] / "build" / "kgen"))
    args = parser.parse_intermixed_args()
    os.environ.setdefault("KGEN_PYTHON", sys.executable)

    sizes = (args.mb, SCALE * args.mb)
    for size in sizes:
        batch = [args.kgen, "batch", "--target-mb", str(size), "--checkpoint", str(args.directory / f"{size}mb")]
        cost_of(batch + (args.batch_flags or DEFAULT_BATCH_FLAGS))

    print(f"| command | CPU s at {sizes[0]} MB | at {sizes[1]} MB | ratio | wall ratio | peak MB, small | large |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    scratch = args.directory / f"scratch-{os.getpid()}"
    peaks: dict[str, float] = {}
    failed = []
    for name, arguments in commands(scratch).items():
        small, large = (
            measure([args.kgen, *arguments, str(args.directory / f"{size}mb")], scratch, args.runs) for size in sizes
        )
        peaks[name] = large.memory_mb
        if "parquet" in name:  # Two processes are alive, and the system reports only the larger.
            small.memory_mb += peaks["export"]
            large.memory_mb += peaks["export"]
        ratio = large.cpu_seconds / small.cpu_seconds
        times = [small.cpu_seconds, large.cpu_seconds, ratio, large.wall_seconds / small.wall_seconds]
        cells = [name, *(f"{value:.2f}" for value in times), f"{small.memory_mb:.0f}", f"{large.memory_mb:.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
        if ratio > MOST_TIME_RATIO or large.memory_mb >= MOST_MEMORY_MB:
            failed.append(name)
    if failed:
        raise SystemExit(f"over {MOST_TIME_RATIO} times the time, or {MOST_MEMORY_MB} MB: {', '.join(failed)}")


if __name__ == "__main__":
    main()
