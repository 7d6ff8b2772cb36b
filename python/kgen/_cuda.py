"""Runs a whole CUDA program on the CPU."""

from __future__ import annotations

import numbers
import tempfile
from dataclasses import dataclass
from typing import IO, Any

from kgen._errors import UsageError
from kgen._server import Server

_server = Server()


@dataclass(frozen=True)
class Cost:
    """Counts that are the same on every machine, and an estimate that combines them. See cuda.md in kgen's docs."""

    launches: int
    sectors_read: int
    sectors_written: int
    shared_accesses: int
    bank_conflicts: int
    atomics: int
    arithmetic: int
    instructions: int
    barriers: int
    divergent_branches: int
    host_work: int
    estimate: float


@dataclass(frozen=True)
class CudaRun:
    """`reason` is "ok" or the kind of fault, `detail` says where that is, and `output` is what the program printed."""

    ok: bool
    reason: str
    detail: str
    output: str
    cost: Cost


def run_cuda(source: str, *arguments: Any, entry: str = "solve") -> CudaRun:
    """Calls the host function `entry`. NumPy arrays are copied to device memory, and back if the run is ok."""
    if not isinstance(source, str):
        raise UsageError(f"source must be the program's text, not {type(source).__name__}")
    # As text, large arrays would take longer to send than to work on.
    with tempfile.NamedTemporaryFile(prefix="kgen-") as file:
        values = [_value(arguments, index, file) for index in range(len(arguments))]
        file.flush()
        reply = _server.ask("run_cuda", source=source, entry=entry, arguments=values, file=file.name)
        for index in reply["changed"]:
            if not arguments[index].flags.writeable:
                raise UsageError(f"the program changes argument {index + 1}, which is read-only")
        for array in (arguments[index] for index in reply["changed"]):
            array[...] = _like(array, file.read(array.nbytes))
    return CudaRun(reply["reason"] == "ok", reply["reason"], reply["detail"], reply["output"], Cost(**reply["cost"]))


def _like(array: Any, data: bytes) -> Any:
    import numpy  # The caller has it, and the rest of the package does not need it.

    return numpy.frombuffer(data, array.dtype.newbyteorder("=")).reshape(array.shape)


def _value(arguments: tuple[Any, ...], index: int, file: IO[bytes]) -> dict[str, Any]:
    value = arguments[index]
    if any(kind.__name__ == "ndarray" for kind in type(value).__mro__) and not value.dtype.hasobject:
        first = next(earlier for earlier, other in enumerate(arguments) if other is value)
        if first < index:
            return {"same_as": first}
        native = value.astype(value.dtype.newbyteorder("="), order="C", copy=False)
        return {"array": file.write(native.__array__().reshape(-1).view("u1"))}
    if getattr(value, "shape", None) == ():
        value = value.item()
    if value is None:
        return {"integer": 0}
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
        return {"integer": int(value)}
    if isinstance(value, float):
        return {"real": value.hex()}  # JSON has no infinity.
    raise UsageError(
        f"argument {index + 1} must be a NumPy array of numbers, or a number that fits 64 bits: {value!r:.60}"
    )
