"""A case is PTX, and runs of it. A run fills buffers, launches any of the PTX's kernels in turn, and compares.

It knows nothing of Warp or of records. Bytes are in base64.
"""

from __future__ import annotations

import base64
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

from gpu_runner.driver import Driver, Fault, Unjudged

MARGIN = b"\x7f" * 256  # Around each buffer. Its length is also the alignment that CUDA's allocator gives.
FORMATS = dict(zip("b1 i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split(), "?bBhHiIqQefd"))


class Parameter(TypedDict):
    bytes: str
    pointers: list[list[int]]  # [offset, buffer]: where the address of that buffer goes.


class Launch(TypedDict):
    entry: str
    grid: list[int]
    block: list[int]
    shared_bytes: int
    parameters: list[Parameter]


class Expected(TypedDict):
    """Elements of `components` numbers each, the first at `offset` and the others `stride` bytes apart."""

    name: str
    buffer: int
    type: str  # A key of FORMATS.
    offset: int
    stride: int
    components: int
    values: list[float]
    tolerance: list[float]  # Absolute and relative.


class Run(TypedDict):
    buffers: list[str]
    launches: list[Launch]
    expected: list[Expected]


class Case(TypedDict):
    name: str
    ptx: str
    runs: list[Run]


def idle_twin(runs: list[Run]) -> Case:
    """The same launches, or one if there are none, of kernels that do nothing."""
    single: Launch = {"entry": "idle", "grid": [1, 1, 1], "block": [1, 1, 1], "shared_bytes": 0, "parameters": []}
    runs = [{**run, "expected": []} for run in runs] or [{"buffers": [], "launches": [single], "expected": []}]
    entries = sorted({launch["entry"] for run in runs for launch in run["launches"]})
    kernels = "".join(f".visible .entry {entry}()\n{{\nret;\n}}\n" for entry in entries)
    return {"name": "idle", "ptx": ".version 7.8\n.target sm_50\n.address_size 64\n" + kernels, "runs": runs}


def suits(ptx: str, capability: int) -> bool:
    """sm_90a is for that architecture alone, sm_100f for later ones of its family too, and sm_80 for all later ones."""
    found = re.search(r"^\.target sm_(\d+)(\w?)", ptx, re.MULTILINE)
    target, suffix = (int(found[1]), found[2]) if found else (0, "")
    if suffix == "a":
        return capability == target
    return capability >= target and (suffix != "f" or capability // 10 == target // 10)


def compare(expected: Expected, data: bytes) -> None:
    element = struct.Struct(f"<{expected['components']}{FORMATS[expected['type']]}")
    starts = range(expected["offset"], len(data), expected["stride"])
    values = [value for start in starts for value in element.unpack_from(data, start)]
    if len(values) != len(expected["values"]):
        raise Fault(f"{expected['name']} has {len(values)} values, not {len(expected['values'])}")
    absolute, relative = expected["tolerance"]
    for index, (got, wanted) in enumerate(zip(values, expected["values"])):
        if got != wanted and not abs(got - wanted) <= absolute + relative * abs(wanted):
            raise Fault(f"{expected['name']}[{index}] is {got}, not {wanted}")


def filled_in(parameter: Parameter, addresses: list[int]) -> bytes:
    data = bytearray(base64.b64decode(parameter["bytes"]))
    for offset, buffer in parameter["pointers"]:
        struct.pack_into("<Q", data, offset, addresses[buffer])
    return bytes(data)


@contextmanager
def checked_buffers(driver: Driver, texts: list[str], expectations: list[Expected]) -> Iterator[list[int]]:
    """Gives the buffers' addresses on the device, and checks what they hold afterwards."""
    buffers = [base64.b64decode(text) for text in texts]
    addresses = [driver.upload(MARGIN + data + MARGIN) + len(MARGIN) for data in buffers]
    yield addresses
    for index, address in enumerate(addresses):
        after = driver.take_back(address - len(MARGIN), len(buffers[index]) + 2 * len(MARGIN))
        own = [expected for expected in expectations if expected["buffer"] == index]
        if not (after.startswith(MARGIN) and after.endswith(MARGIN)):
            raise Fault(f"it writes next to {own[0]['name'] if own else f'buffer {index}'}")
        for expected in own:
            compare(expected, after[len(MARGIN) : -len(MARGIN)])


def check_run(driver: Driver, module: int, run: Run) -> None:
    with checked_buffers(driver, run["buffers"], run["expected"]) as addresses:
        for launch in run["launches"]:
            parameters = [filled_in(parameter, addresses) for parameter in launch["parameters"]]
            driver.launch(module, launch["entry"], launch["grid"], launch["block"], launch["shared_bytes"], parameters)


def check_case(driver: Driver, case: Case) -> None:
    """Raises Fault or Unjudged unless it passes."""
    if not suits(case["ptx"], driver.capability):
        raise Unjudged("the GPU is not of the PTX's architecture")
    module = driver.load(case["ptx"])
    for number, run in enumerate(case["runs"], 1):
        try:
            check_run(driver, module, run)
        except Fault as fault:
            raise Fault(f"run {number}: {fault}") from None
    driver.unload(module)
