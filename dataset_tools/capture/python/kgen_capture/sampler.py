"""Keeps a few of a kernel's launches, with their results, from which kgen picks the examples."""

import hashlib
import json
import math
import os
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from warp._src import context

from . import EXAMPLE_VALUES, write_whole
from .arguments import Argument, NoExample, arguments_of
from .objects import Entry, with_objects

_MOST_LAUNCHES = 48  # For each kernel in each process, not counting any that is the smallest so far.
_MOST_THREADS = 1 << 16


def _read(arguments: list[Argument]) -> list[Entry]:
    return [entry for argument in arguments for entry in argument.read()]


def _header(entries: list[Entry]) -> list[dict[str, Any]]:
    return [{"name": name, "shape": shape, "count": len(values)} for name, shape, values in entries]


class Sample:
    """A launch that is about to run."""

    def __init__(self, sampler: "Sampler", dim: list[int], arguments: list[Argument]) -> None:
        self._sampler = sampler
        self._dim = dim
        self._arguments = arguments
        self._inputs = _read(arguments)
        self._stored = with_objects(self._inputs)

    def finish(self) -> None:
        pairs = zip(self._inputs, _read(self._arguments), strict=True)
        outputs = [after for before, after in pairs if not np.array_equal(before[2], after[2])]
        size = sum(len(values) for _, _, values in self._stored)
        if outputs and size <= EXAMPLE_VALUES:
            header = json.dumps({"dim": self._dim, "inputs": _header(self._stored), "outputs": _header(outputs)})
            values = b"".join(values.tobytes() for _, _, values in self._stored + outputs)
            self._sampler.keep(size, header.encode() + b"\n" + values)


class Sampler:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._launches_by_shape: Counter[int] = Counter()
        self._kept: set[str] = set()
        self._smallest = math.inf

    def begin(self, kernel: Any, device: Any, dim: Any, values: Sequence[Any], packed: bool) -> Sample | None:
        """Samples the 1st, 2nd, 4th, 8th... launch of each shape: a simulation takes new branches as it goes on."""
        dim = [int(extent) for extent in (dim if hasattr(dim, "__len__") else [dim])]
        shape = hash((*dim, *(tuple(getattr(value, "shape", ())) for value in values)))
        count = self._launches_by_shape[shape] = self._launches_by_shape[shape] + 1
        if count & (count - 1) or math.prod(dim) > _MOST_THREADS or device.is_capturing:
            return None
        try:
            arguments = self._arguments(kernel, device, values, packed)
        except NoExample:
            return None
        size = sum(argument.count for argument in arguments)
        if size > EXAMPLE_VALUES or (len(self._kept) >= _MOST_LAUNCHES and size >= self._smallest):
            return None
        return Sample(self, dim, arguments)

    @staticmethod
    def _arguments(kernel: Any, device: Any, values: Sequence[Any], packed: bool) -> list[Argument]:
        arguments: list[Argument] = []
        for parameter, value in zip(kernel.adj.args, values, strict=False):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    if not packed:
                        value = context.pack_arg(kernel, parameter.type, parameter.label, value, device)
            except Exception as error:  # The launch itself is about to report it.
                raise NoExample from error
            arguments += arguments_of(parameter.label, parameter.type, value, device)
        return arguments

    def keep(self, size: int, content: bytes) -> None:
        name = f"{size:09}-{hashlib.sha256(content).hexdigest()[:16]}.launch"
        self._smallest = min(self._smallest, size)
        if name not in self._kept:
            self._kept.add(name)
            write_whole(os.path.join(self._folder, name), content)
