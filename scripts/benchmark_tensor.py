#!/usr/bin/env python3
"""Measure `kgen batch --source tensor`, and print Markdown tables. Run it with .venv's Python. It needs nvcc.

Times are CPU time, with start-up and worker processes. Memory is measured as in benchmark.py.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import mean

from benchmark import KGEN, Benchmark, hardware, measure, table


def beside_nvcc(benchmark: Benchmark, records: int, compiled: int) -> None:
    benchmark.batch("warm-up", "-n 20 -s 1")  # Fills the cache of headers.
    modes = {mode: benchmark.batch(mode, f"--verify {mode} -n {records}") for mode in ("none", "compile", "run")}
    lines = (benchmark.scratch / "run/data/train-00000.jsonl").read_text().splitlines()
    seconds = []
    for line in lines[:compiled]:
        (program := benchmark.scratch / "program.cu").write_text(json.loads(line)["cuda_source"])
        seconds.append(measure("nvcc", "-c", program, "-o", benchmark.scratch / "object").cpu)
    theirs = 1e3 * mean(seconds)
    rows = [[f"`nvcc -c` on `cuda_source`, mean of {len(seconds)}", f"{theirs:.0f}", "1"]]
    for mode, run in modes.items():
        ours = run.cpu_ms_per_pair
        rows.append([f"`--verify {mode}`, {records} records", f"{ours:.1f}", f"{ours / theirs:.3f}"])
    table(["job", "CPU ms a record", "over nvcc"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-n", "--records", type=int, default=300, help="records to time; 0 skips that [300]")
    parser.add_argument("--compiled", type=int, default=50, help="how many of them nvcc compiles [50]")
    parser.add_argument("--growth", type=float, metavar="MB", help="also compare a job of this size with ten times it")
    options = parser.parse_args()
    if options.compiled < 1:
        parser.error("--compiled must be positive")
    if options.records and not shutil.which("nvcc"):
        sys.exit("not on the PATH: nvcc")
    print(f"{hardware()}. {measure(KGEN, '--version').output}")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch), ["--source", "tensor"])
        if options.records:
            beside_nvcc(benchmark, options.records, options.compiled)
        if options.growth:
            benchmark.growth(options.growth, "--verify none")


if __name__ == "__main__":
    main()
