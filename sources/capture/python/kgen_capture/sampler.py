"""Keeps a few of a kernel's launches, with their results, from which kgen picks the examples."""

import contextlib
import hashlib
import json
import math
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import EXAMPLE_VALUES, NoExample, write_whole
from .arguments import Argument, Field, shape_at, slots_of
from .memory import Memory
from .objects import Entry, with_objects
from .uses import Use

_MOST_LAUNCHES = 48  # For each kernel in each process, not counting any that is the smallest so far.
_MOST_THREADS = 1 << 16
_UNKNOWN = math.nan


def is_due(count: int) -> bool:
    """The 1st, 2nd, 4th, 8th...: a simulation takes new branches as it goes on."""
    return count & (count - 1) == 0


@dataclass
class Launch:
    dim: list[int]
    arguments: list[Argument]

    def rows(self, memory: Memory) -> list[Any]:
        return [argument.rows(memory) for argument in self.arguments]

    def is_read(self, argument: Argument, field: Field) -> bool:
        """One array may be passed for two parameters."""
        if field.use is not Use.WRITTEN:
            return field.use is Use.READ
        aliases = (other.slot for other in self.arguments if other.slot.rank and other.place == argument.place)
        return any(each.use is Use.READ and each.offset == field.offset for slot in aliases for each in slot.fields)


def _values(field: Field, is_read: bool, before: Any, after: Any | None) -> tuple[Any, Any | None]:
    """The input, and the output unless it is known to be the same."""
    inputs = field.values_in(before) if is_read else np.zeros(len(before) * field.count)
    if field.use is Use.NONE:
        return inputs, None
    if after is None:
        return inputs, np.full(len(inputs), _UNKNOWN)
    outputs = field.values_in(after)
    changed = (field.bytes_in(before) != field.bytes_in(after)).any(axis=1)
    if not is_read:
        # It may have come from wp.empty(), and hold anything that the process ever freed.
        inputs[changed & (outputs == 0)] = 1
        outputs[~changed] = _UNKNOWN
    return inputs, outputs if changed.any() else None


def _header(entries: list[Entry]) -> list[dict[str, Any]]:
    return [{"name": name, "shape": shape, "count": len(values)} for name, shape, values in entries]


class Sampler:
    def __init__(self, folder: str, kernel: Any, description: dict[str, Any]) -> None:
        self._folder = folder
        self._spans_block = description["spans_block"]
        self._reads_velocities = "velocit" in description["code"]
        self._launches_by_shape: Counter[int] = Counter()
        self._kept: set[str] = set()
        self._smallest = math.inf
        self._slots = None
        with self.noting_failure():
            self._slots = list(slots_of(kernel, {name: Use(use) for name, use in description["uses"].items()}))

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Nothing that goes wrong may reach the program, even if it has NumPy raise errors."""
        try:
            with np.errstate(all="ignore"):
                yield
        except Exception as error:
            self._write(f"{error if isinstance(error, NoExample) else 'capture_failed'}.skipped", b"")

    def choose(self, dim: list[int], block_dim: int, parameters: list[int]) -> Launch | None:
        """The launch, if it is worth a sample. `parameters` are the addresses of its packed arguments."""
        if self._spans_block and len(dim) > 1 and dim[-1] == block_dim:
            dim = dim[:-1]  # As wp.launch_tiled() was given it. Whoever runs an example has a block of their own.
        if self._slots is None or not 0 < math.prod(dim) <= _MOST_THREADS:
            return None
        shape = hash((*dim, *(extent for slot in self._slots for extent in shape_at(slot, parameters))))
        self._launches_by_shape[shape] += 1
        if not is_due(self._launches_by_shape[shape]):
            return None
        launch = Launch(dim, [Argument(slot, parameters) for slot in self._slots])
        return launch if self.has_room_for(launch) else None

    def has_room_for(self, launch: Launch) -> bool:
        size = sum(argument.count for argument in launch.arguments)
        return size <= EXAMPLE_VALUES and (len(self._kept) < _MOST_LAUNCHES or size < self._smallest)

    def keep(self, launch: Launch, memory: Memory, before: list[Any], after: list[Any] | None) -> None:
        """Without `after`, the results are left for kgen to compute."""
        inputs: list[Entry] = []
        outputs: list[Entry] = []
        for index, argument in enumerate(launch.arguments):
            for field in argument.slot.fields:
                given, left = _values(field, launch.is_read(argument, field), before[index], after and after[index])
                inputs.append((field.name, argument.shape, given))
                if left is not None and argument.shape:
                    outputs.append((field.name, argument.shape, left))
        if not outputs:
            raise NoExample("changes_no_array")
        inputs = with_objects(inputs, memory, self._reads_velocities)
        outputs = [entry for entry in outputs if any(entry[0] == name for name, _, _ in inputs)]  # Not ids.
        if (size := sum(len(values) for _, _, values in inputs)) <= EXAMPLE_VALUES:
            header = json.dumps({"dim": launch.dim, "inputs": _header(inputs), "outputs": _header(outputs)})
            content = header.encode() + b"\n" + b"".join(values.tobytes() for _, _, values in inputs + outputs)
            name = f"{size:09}-{hashlib.sha256(content).hexdigest()[:16]}.launch"
            self._smallest = min(self._smallest, size)
            self._write(name, content)

    def _write(self, name: str, content: bytes) -> None:
        if name not in self._kept:
            self._kept.add(name)
            write_whole(os.path.join(self._folder, name), content)
