"""Reads the numbers in a launch's arguments, in the form of an example's inputs."""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import warp as wp
from warp._src import codegen, types

from . import NoExample
from .memory import Memory
from .uses import Use

_LARGEST_EXACT_INTEGER = 2**53


@dataclass
class Field:
    """The numbers under one name of an example, within a value or each element of an array."""

    name: str
    offset: int
    dtype: Any
    count: int
    use: Use

    def bytes_in(self, rows: Any) -> Any:
        """A row for each number."""
        size = self.dtype.itemsize
        return np.ascontiguousarray(rows[:, self.offset : self.offset + size * self.count]).reshape(-1, size)

    def values_in(self, rows: Any) -> Any:
        """JSON has no NaN, infinity or huge integer. kgen keeps a launch only if stand-ins give the same results."""
        numbers = self.bytes_in(rows).view(self.dtype).ravel()
        if self.dtype.kind == "f":
            huge = 6e4 if self.dtype == np.float16 else 1e30
            return np.nan_to_num(numbers, nan=0.0, posinf=huge, neginf=-huge).astype(np.float64)
        values = numbers.astype(np.float64)
        return np.where(np.abs(values) < _LARGEST_EXACT_INTEGER, values, 0.0)


@dataclass
class Slot:
    """An array, number, vector or matrix within a packed parameter."""

    parameter: int
    offset: int
    rank: int  # 0 for a value.
    size: int  # Of the value, or of an element.
    fields: list[Field]


def _members(name: str, kind: Any, offset: int, use: Use, uses: dict[str, Use]) -> Iterator[tuple[str, Any, int, Use]]:
    """The thing itself, or all that is in it if it is a struct."""
    if not isinstance(kind, codegen.Struct):
        yield name, kind, offset, use
        return
    for label, field in kind.vars.items():
        place = offset + getattr(kind.ctype, label).offset
        yield from _members(f"{name}.{label}", field.type, place, min(use, uses.get(f".{label}", Use.NONE)), uses)


def _field(name: str, kind: Any, offset: int, use: Use) -> Field:
    scalar = None if types.is_array(kind) else types.type_scalar_type(types.type_to_warp(kind))
    scalar = wp.uint64 if scalar is wp.handle else scalar
    if scalar not in types.scalar_and_bool_types or scalar is wp.bfloat16:
        raise NoExample("unsupported_argument")
    return Field(name, offset, np.dtype(wp.dtype_to_numpy(scalar)), types.type_size(types.type_to_warp(kind)), use)


def slots_of(kernel: Any, uses: dict[str, Use]) -> Iterator[Slot]:
    """Raises NoExample."""
    for index, parameter in enumerate(kernel.adj.args):
        members = _members(parameter.label, parameter.type, 0, uses.get(parameter.label, Use.NONE), uses)
        for name, kind, offset, use in members:
            if types.is_array(kind) and types.concrete_array_type(kind) is wp.array:
                fields = [_field(*member) for member in _members(name, kind.dtype, 0, use, uses)]
                yield Slot(index, offset, kind.ndim, types.type_size_in_bytes(kind.dtype), fields)
            else:
                field = _field(name, kind, 0, Use.READ if use is Use.READ else Use.NONE)
                yield Slot(index, offset, 0, field.dtype.itemsize * field.count, [field])


def shape_at(slot: Slot, parameters: list[int]) -> list[int]:
    if slot.rank == 0:
        return []
    return list(types.array_t.from_address(parameters[slot.parameter] + slot.offset).shape[: slot.rank])


class Argument:
    """What one launch has in a slot. `parameters` are the addresses of its packed arguments."""

    def __init__(self, slot: Slot, parameters: list[int]) -> None:
        self.slot = slot
        self.shape = shape_at(slot, parameters)
        self.count = math.prod(self.shape) * sum(field.count for field in slot.fields)
        address = parameters[slot.parameter] + slot.offset
        if slot.rank == 0:
            self._value = ctypes.string_at(address, slot.size)
        else:
            array = types.array_t.from_address(address)
            self.place = (array.data, tuple(self.shape), tuple(array.strides[: slot.rank]), slot.size)

    def rows(self, memory: Memory) -> Any:
        """The bytes of each element."""
        if all(field.use is Use.NONE for field in self.slot.fields):
            return np.zeros((math.prod(self.shape), self.slot.size), np.uint8)
        return memory.elements(*self.place) if self.slot.rank else np.frombuffer(self._value, np.uint8)[None]
