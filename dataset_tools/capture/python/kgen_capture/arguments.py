"""Reads the numbers in a launch's arguments, in the form of an example's inputs."""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import warp as wp
from warp._src import codegen, types

from .objects import Entry

_LARGEST_EXACT_INTEGER = 2**53


class NoExample(Exception):
    """An example cannot hold this launch."""


def _storable(numbers: Any) -> Any:
    """JSON has no NaN, infinity or huge integer. kgen keeps the launch only if the stand-ins give the same results."""
    if numbers.dtype.kind == "f":
        huge = 6e4 if numbers.dtype == np.float16 else 1e30
        return np.nan_to_num(numbers, nan=0.0, posinf=huge, neginf=-huge).astype(np.float64).ravel()
    values = numbers.astype(np.float64).ravel()
    return np.where(np.abs(values) < _LARGEST_EXACT_INTEGER, values, 0.0)


def _scalar_dtype(kind: Any) -> Any:
    scalar = types.type_scalar_type(types.type_to_warp(kind))
    scalar = wp.uint64 if scalar is wp.handle else scalar
    if scalar not in types.scalar_and_bool_types or scalar is wp.bfloat16:
        raise NoExample
    return wp.dtype_to_numpy(scalar)


def _count(kind: Any) -> int:
    if isinstance(kind, codegen.Struct):
        return sum(_count(field.type) for field in kind.vars.values())
    _scalar_dtype(kind)
    return int(types.type_size(types.type_to_warp(kind)))


def _element_fields(name: str, kind: Any, elements: Any, shape: list[int]) -> Iterator[Entry]:
    if isinstance(kind, codegen.Struct):
        for label, field in kind.vars.items():
            yield from _element_fields(f"{name}.{label}", field.type, elements[label], shape)
    else:
        yield name, shape, _storable(elements)


class Argument:
    """An array, number, vector or matrix, as the kernel gets it."""

    def __init__(self, name: str, kind: Any, packed: Any, device: Any) -> None:
        self.name, self.kind, self.packed, self.device = name, kind, packed, device
        self.is_array = types.is_array(kind)
        if self.is_array and not isinstance(packed, types.array_t):
            raise NoExample
        self.shape = list(packed.shape[: kind.ndim]) if self.is_array else []
        self.count = math.prod(self.shape) * _count(kind.dtype if self.is_array else kind)

    def read(self) -> Iterator[Entry]:
        if not self.is_array:
            scalar = types.type_to_warp(self.kind)
            value = self.packed if isinstance(self.packed, ctypes.Array | ctypes._SimpleCData) else None
            raw = bytes(scalar._type_(self.packed) if value is None else value)  # ctypes unwraps a struct's scalars.
            yield self.name, [], _storable(np.frombuffer(raw, _scalar_dtype(self.kind)))
        elif self.count == 0:
            yield from _empty_fields(self.name, self.kind.dtype, self.shape)
        else:
            strides = tuple(self.packed.strides[: len(self.shape)])
            view = wp.array(
                ptr=self.packed.data, dtype=self.kind.dtype, shape=self.shape, strides=strides, device=self.device
            )
            yield from _element_fields(self.name, self.kind.dtype, view.numpy(), self.shape)


def _empty_fields(name: str, kind: Any, shape: list[int]) -> Iterator[Entry]:
    if isinstance(kind, codegen.Struct):
        for label, field in kind.vars.items():
            yield from _empty_fields(f"{name}.{label}", field.type, shape)
    else:
        yield name, shape, np.empty(0)


def arguments_of(name: str, kind: Any, packed: Any, device: Any) -> Iterator[Argument]:
    """One for a parameter, or one for each field if it is a struct. Raises NoExample."""
    if isinstance(kind, codegen.Struct):
        for label, field in kind.vars.items():
            yield from arguments_of(f"{name}.{label}", field.type, getattr(packed, label), device)
    else:
        yield Argument(name, kind, packed, device)
