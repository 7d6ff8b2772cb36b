#!/usr/bin/env python3
"""Measure kgen.run_cuda, with all its checks, and print Markdown tables. Run it with .venv's Python.

It needs nvcc, and Debian's oclgrind. Times are CPU time, of all processes. Each program gets a constant of its own, so
that no cache of compiled code helps. Memory is the peak of the proportional set sizes of kgen and its workers.
"""

import argparse
import itertools
import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
from benchmark import MB, ROOT, children_of, cpu_of, hardware, measure, memory_of, python_package, spread, table

PROGRAMS = ROOT / "tests/cases/cuda/right"
SERIAL = itertools.count()
OPENCL_WORDS = {
    "#include <cuda_runtime.h>": "",
    "__global__": "kernel",
    "__shared__": "local",
    "__syncthreads()": "barrier(CLK_LOCAL_MEM_FENCE)",
    "float* ": "global float* ",
    "half": "stride",  # A keyword there.
} | {
    f"{cuda}.{axis}": f"((unsigned){opencl}({at}))"
    for cuda, opencl in {"threadIdx": "get_local_id", "blockIdx": "get_group_id", "blockDim": "get_local_size"}.items()
    for at, axis in enumerate("xy")
}
OPENCL_ATOMIC_ADD = """
void atomicAdd(volatile global float* to, float value) {
  int seen = 0, old;
  do { old = seen; seen = atomic_cmpxchg((volatile global int*)to, old, as_int(as_float(old) + value)); }
  while (seen != old);
}
"""


@dataclass
class Work:
    """A program of one kernel, which takes arrays of ones, an array that it fills with `result`, and sizes."""

    program: str
    threads: tuple[int, int]
    block: tuple[int, int]
    inputs: list[int]
    output: int
    sizes: list[int]
    result: int


def add(n: int) -> Work:
    return Work("vector_add", (n, 1), (256, 1), [n, n], n, [n], 2)


def transpose(n: int) -> Work:
    return Work("transpose_padded", (n, n // 4), (32, 8), [n * n], n * n, [n, n], 1)


def matmul(program: str, n: int) -> Work:
    return Work(program, (n, n), (16, 16), [n * n, n * n], n * n, [n, n, n], n)


def total(n: int) -> Work:
    return Work("sum_tree", (n, 1), (256, 1), [n], 1, [n], n)


def fresh_source(work: Work) -> str:
    return (PROGRAMS / f"{work.program}.cu").read_text() + f"__device__ int serial = {next(SERIAL)};\n"


def over_kgen(quantity: Callable[[int], Any]) -> Any:
    return sum(map(quantity, children_of(os.getpid())))


def kgen_seconds(work: Work) -> float:
    arrays: list[Any] = [*(np.ones(size, "f4") for size in work.inputs), np.zeros(work.output, "f4")]
    before = cpu_of(os.getpid())
    run = python_package().run_cuda(fresh_source(work), *arrays, *work.sizes)
    seconds = cpu_of(os.getpid()) - before
    if not run.ok or (arrays[-1] != work.result).any():
        sys.exit(f"kgen fails {work}: {run.reason} {run.detail}")
    return seconds


def kgen_peak_bytes(work: Work) -> int:
    samples, ended = [0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.005):
            samples.append(over_kgen(memory_of))

    threading.Thread(target=watch).start()
    try:
        kgen_seconds(work)
    finally:
        ended.set()
    return max(samples)


def oclgrind_seconds(work: Work, check: bool = False) -> float:
    """The same kernel, word for word in OpenCL. Printing takes time, so only a run that checks prints the results."""
    source = fresh_source(work).partition('extern "C"')[0]
    (kernel,) = re.findall(r"__global__ void (\w+)", source)
    for cuda, opencl in OPENCL_WORDS.items():
        source = source.replace(cuda, opencl)
    with tempfile.TemporaryDirectory() as scratch:
        code, job, log = (Path(scratch, name) for name in ("kernel.cl", "kernel.sim", "log"))
        code.write_text(OPENCL_ATOMIC_ADD + source)
        lines = [str(code), kernel, *(f"{x} {y} 1" for x, y in (work.threads, work.block))]
        lines += [f"<size={4 * size} fill=1>" for size in work.inputs]
        lines += [f"<size={4 * work.output} fill=0{' dump' * check}>", *(f"<size=4> {size}" for size in work.sizes)]
        job.write_text("\n".join(lines) + "\n")
        run = measure("oclgrind-kernel", "--data-races", "--num-threads", 1, "--log", log, job)
        values = [float(text) for text in re.findall(r"\] = (\S+)", run.output)]
        if log.read_text() or (check and values != [work.result] * work.output):
            sys.exit(f"Oclgrind fails {work}: {log.read_text()}{run.output[:200]}")
    return run.cpu


def beside_oclgrind(rounds: int) -> None:
    pairs = [(add(256), add(2**20)), (transpose(32), transpose(1024)), (total(256), total(2**18))]
    pairs += [(matmul(name, 16), matmul(name, 192)) for name in ("matmul_naive", "matmul_tiled")]
    rows, ratios = [], []
    for small, large in pairs:
        start = oclgrind_seconds(small, check=True)
        theirs, ours = zip(*((oclgrind_seconds(large), kgen_seconds(large)) for _ in range(rounds)), strict=True)
        ratios.append((median(theirs) - start) / median(ours))
        times = [spread([seconds - start for seconds in theirs], ".1f"), spread(list(ours), ".2f")]
        rows.append([large.program, f"{np.prod(large.threads):,}", *times, f"{ratios[-1]:.1f}"])
    rows.append(["geometric mean", "", "", "", f"{geometric_mean(ratios):.1f}"])
    table(["kernel", "threads", "Oclgrind less its start-up, s", "kgen with compiling, s", "ratio"], rows)


def beside_nvcc(rounds: int) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for work in (add(1024), total(1024), matmul("matmul_tiled", 32)):
            command = ["nvcc", "-c", PROGRAMS / f"{work.program}.cu", "-o", Path(scratch, "object")]
            theirs = [measure(*command).cpu for _ in range(rounds)]
            ours = [sum(kgen_seconds(work) for _ in range(5)) / 5 for _ in range(rounds)]
            rows.append(
                [work.program, spread(theirs, ".2f"), spread(ours, ".3f"), f"{median(ours) / median(theirs):.2f}"]
            )
    table(["program", "`nvcc -c`, s", "a warm verdict, s", "share"], rows)


def growth(rounds: int) -> None:
    rows = []
    for make, threads in itertools.product((add, total), (256, 100_000, 300_000, 1_000_000)):
        seconds = spread([kgen_seconds(make(threads)) for _ in range(rounds)], ".2f")
        rows.append([make(threads).program, f"{threads:,}", seconds, f"{kgen_peak_bytes(make(threads)) / MB:.0f}"])
    table(["kernel", "threads", "s", "MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3, help="times to measure each figure [3]")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be positive")
    if missing := [tool for tool in ("nvcc", "oclgrind-kernel") if not shutil.which(tool)]:
        sys.exit(f"not on the PATH: {', '.join(missing)}")
    print(hardware() + "\n")
    kgen_seconds(add(256))  # Starts the server.
    for section in (growth, beside_nvcc, beside_oclgrind):
        section(options.rounds)


if __name__ == "__main__":
    main()
