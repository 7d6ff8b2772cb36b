"""Whether the installed Warp rejects a kernel, and where. A fault of the check itself is raised."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import real_warp

PLACE = re.compile(r"record_\d+\.py:(\d+)")
PREAMBLE_LINES = real_warp.PREAMBLE.count("\n")


class Rejection(NamedTuple):
    message: str
    lines: set[int]  # Those of the source that the error names. There are none if the C++ does not compile.


def lines_named(error: Exception) -> set[int]:
    frames = traceback.extract_tb(error.__traceback__)
    places = [str(error), *(f"{frame.filename}:{frame.lineno}" for frame in frames)]
    if isinstance(error, SyntaxError):
        places.append(f"{error.filename}:{error.lineno}")
    return {int(line) - PREAMBLE_LINES for line in PLACE.findall("\n".join(places))}


@contextmanager
def without_diagnostics() -> Iterator[None]:
    """Warp's Clang writes to the descriptor itself."""
    original = os.dup(2)
    with open(os.devnull, "w") as nothing:
        os.dup2(nothing.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def rejection(source: str, name: str) -> Rejection | None:
    """None if Warp gets as far as a loaded CPU module. This runs the source."""
    try:
        module = real_warp.load(source)
    except Exception as error:
        if not lines_named(error):
            raise
        return Rejection(repr(error), lines_named(error))
    kernel = real_warp.find_kernel(module, name)
    try:
        real_warp.generate(module, kernel, "cpu")
    except (OSError, MemoryError, ImportError):
        raise
    except Exception as error:  # Warp lets through whatever Python raises while it reads a kernel.
        return Rejection(repr(error), lines_named(error))
    try:
        with without_diagnostics():
            kernel.module.load("cpu", block_dim=1)
    except Exception as error:
        if "build failed" not in str(error):
            raise
        return Rejection(str(error), set())
    return None
