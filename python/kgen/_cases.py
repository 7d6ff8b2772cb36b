"""The arguments that a user draws for a Problem."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kgen._errors import UsageError

DRAWS_FOR_A_CASE = 10
MOST_BYTES = 64 << 20


@dataclass
class Argument:
    before: Any  # An array. None for an output that starts with arbitrary contents.
    is_number: bool = False
    after: Any = None  # If the reference is known to change it.

    @property
    def array(self) -> Any:
        return self.after if self.before is None else self.before


@dataclass
class Case:
    arguments: dict[str, Argument]
    dim: list[int] = field(default_factory=list)


def draw(inputs: Any, count: int, seed: int) -> list[Case]:
    """Cases that all differ, so that none shows another's result."""
    if not callable(inputs):
        raise UsageError("inputs must be a function that takes a NumPy Generator, and gives a dict of arguments")
    cases: dict[tuple[Any, ...], Case] = {}
    for number in range(DRAWS_FOR_A_CASE * count):
        given = inputs(np.random.default_rng([seed, number]))
        if not isinstance(given, Mapping) or not given or not all(isinstance(name, str) for name in given):
            raise UsageError(f"inputs must give a dict of the arguments by name, not {given!r:.60}")
        arguments = {
            name: Argument(as_array(f"the input {name}", value), np.isscalar(value)) for name, value in given.items()
        }
        key = tuple((name, it.array.shape, it.array.tobytes()) for name, it in sorted(arguments.items()))
        cases.setdefault(key, Case(arguments))
        if count * sum(it.array.nbytes for it in arguments.values()) > MOST_BYTES:
            raise UsageError(f"the row would hold over {MOST_BYTES >> 20} MB of inputs: draw smaller arrays")
        if len(cases) == count:
            check_alike("inputs", list(cases.values()))
            return list(cases.values())
    raise UsageError(f"inputs gave only {len(cases)} different cases, not {count}: draw them with its Generator")


def as_array(what: str, value: Any) -> Any:
    try:
        array = np.array(value, order="C")
    except (TypeError, ValueError) as error:
        raise UsageError(f"{what} must be a number or an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        raise UsageError(f"{what} must be a real number or an array of them, not {value!r:.60}")
    return array.astype(array.dtype.newbyteorder("="))


def check_alike(giver: str, cases: list[Case]) -> None:
    """One function must take them all."""

    def kind(it: Argument) -> str:
        return "a number" if it.is_number else f"a {it.array.ndim}-dimensional array of {it.array.dtype}"

    first = cases[0].arguments
    for number, case in enumerate(cases, 1):
        if case.arguments.keys() != first.keys():
            raise UsageError(f"{giver} gave {list(first)} in case 1, but {list(case.arguments)} in case {number}")
        case.arguments = {name: case.arguments[name] for name in first}
        for name, it in case.arguments.items():
            if kind(it) != kind(first[name]):
                raise UsageError(
                    f"{giver} gave {name} as {kind(first[name])} in case 1, but {kind(it)} in case {number}"
                )


def take_launches(cases: list[Case]) -> str:
    """Moves each case's `dim` out of its arguments, and says how the kernel is launched, where the arrays show that."""
    key = "launch_dim" if "launch_dim" in cases[0].arguments else "dim"
    if key not in cases[0].arguments:
        raise UsageError("for a Warp kernel, inputs must also give the launch's `dim`, or `launch_dim`")
    for case in cases:
        dim = case.arguments.pop(key).array
        if dim.dtype.kind not in "iu" or dim.ndim > 1 or not dim.size or not 0 <= dim.min() <= dim.max() < 2**31:
            raise UsageError(f"{key} must be a count of threads, or one for each axis, not {dim.tolist()!r:.60}")
        case.dim = dim.reshape(-1).tolist()
    for name in reversed(cases[0].arguments):
        if all(list(case.arguments[name].array.shape[: len(case.dim)]) == case.dim for case in cases):
            extents = ", ".join(f"{name}.shape[{axis}]" for axis in range(len(cases[0].dim)))
            return f"The kernel is launched with dim=[{extents}]."
    return f"The kernel is launched with dim={cases[0].dim}." if all(it.dim == cases[0].dim for it in cases) else ""


def stored(cases: list[Case]) -> list[dict[str, Any]]:
    def encoded(name: str, it: Argument) -> dict[str, Any]:
        states = {"before": it.before, "after": it.after}
        fields = {key: base64.b64encode(array.tobytes()).decode() for key, array in states.items() if array is not None}
        return {"name": name, "type": it.array.dtype.name, **fields} | (
            {} if it.is_number else {"shape": it.array.shape}
        )

    return [{"dim": case.dim, "arguments": [encoded(*item) for item in case.arguments.items()]} for case in cases]
