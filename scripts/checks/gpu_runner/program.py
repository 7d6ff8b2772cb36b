"""A case that is a whole program: a library with host code and kernels, and buffers to call it on.

The library has `int run_case(void** buffers)`. It returns the CUDA runtime's error, negated if that came before the
program started.
"""

from __future__ import annotations

import base64
import ctypes
import functools
import os
import tempfile
import zipfile
from pathlib import Path
from typing import TypedDict

from gpu_runner.case import Expected, checked_buffers
from gpu_runner.driver import Driver, Fault, Unjudged

BUNDLE = Path(__file__).parents[1]
ALWAYS_REPORTED = frozenset({"misaligned", "invalid_launch", "host_reads_device"})  # CUDA leaves the others undefined.
OUT_OF_MEMORY, NO_CODE_FOR_THE_GPU, PTX_TOO_NEW = 2, 209, 222


class ProgramCase(TypedDict):
    name: str
    library: str
    buffers: list[str]
    expected: list[Expected]
    output: str | None  # What it must print.
    fault: str | None  # The reason that kgen gives for a faulty program.


def load_library(name: str, contents: bytes) -> ctypes.CDLL:
    with tempfile.NamedTemporaryFile(suffix=name) as file:
        file.write(contents)
        file.flush()
        try:
            return ctypes.CDLL(file.name)
        except OSError as error:
            raise Unjudged(f"{name} does not load ({error})") from None


@functools.lru_cache(maxsize=None)
def load_runtime() -> None:
    with zipfile.ZipFile(BUNDLE) as bundle:
        for name in bundle.namelist():
            if name.startswith("lib"):
                load_library(name, bundle.read(name))


def check_program(driver: Driver, case: ProgramCase) -> None:
    """Raises Fault or Unjudged unless it passes. It takes over the process's standard output."""
    load_runtime()
    library = load_library(case["name"], base64.b64decode(case["library"]))
    with tempfile.TemporaryFile() as printed, checked_buffers(driver, case["buffers"], case["expected"]) as addresses:
        os.dup2(printed.fileno(), 1)
        status = library.run_case((ctypes.c_uint64 * len(addresses))(*addresses))
        if status < 0 or status in (OUT_OF_MEMORY, NO_CODE_FOR_THE_GPU, PTX_TOO_NEW):
            raise Unjudged(f"the CUDA runtime gives error {abs(status)}")
        if status > 0:
            raise Fault(f"the CUDA runtime gives error {status}")
        printed.seek(0)
        output = printed.read().decode(errors="replace")
        if case["output"] not in (None, output):
            raise Fault(f"it prints {output!r}, not {case['output']!r}")


def outcome_of_faulty(fault: str, outcome: str, detail: str) -> tuple[str, str]:
    """What it means that a faulty program passed, failed, or was lost with its process."""
    if outcome == "unjudged":
        return outcome, detail
    if fault in ALWAYS_REPORTED:
        return ("failed", f"the GPU does not report {fault}") if outcome == "passed" else ("passed", "")
    return ("hidden", fault) if outcome == "passed" else ("reported", f"{fault}: {detail}")
