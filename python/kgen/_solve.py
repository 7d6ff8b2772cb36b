"""The host function `solve` that answers a Problem: its parameters, and what the prompt says of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kgen._cases import Argument, Case, as_array, check_alike
from kgen._errors import UsageError

# The first spelling of each is the one to write.
C_TYPES = {
    "bool": ["bool"],
    "int8": ["signed char", "char", "int8_t"],
    "uint8": ["unsigned char", "uint8_t"],
    "int16": ["short", "int16_t"],
    "uint16": ["unsigned short", "uint16_t"],
    "int32": ["int", "int32_t"],
    "uint32": ["unsigned int", "unsigned", "uint32_t"],
    "int64": ["long long", "long", "int64_t"],
    "uint64": ["unsigned long long", "unsigned long", "uint64_t", "size_t"],
    "float16": ["__half", "half"],
    "float32": ["float"],
    "float64": ["double"],
}
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
DEFINITION = re.compile(r"\bvoid\s+solve\s*\(([^(){};]*)\)\s*\{")
QUALIFIERS = {"const", "volatile", "__restrict__", "__restrict", "std"}


def fit_program(program: str, cases: list[Case]) -> str:
    """Puts the arguments in the order of the program's parameters, and returns the prompt's end."""
    definition = DEFINITION.search(COMMENT.sub(" ", program))
    if not definition:
        raise UsageError("the reference has neither a @wp.kernel nor a CUDA host function `void solve(...)`")
    parameters = [" ".join(text.split()) for text in definition[1].split(",") if text.strip()]
    words = [[it for it in re.findall(r"\b[^\W\d]\w*", text) if it not in QUALIFIERS] for text in parameters]
    names = [its[-1] if its else "" for its in words]
    given = cases[0].arguments
    if sorted(names) != sorted(given):
        raise UsageError(f"solve takes {names}, but inputs gave {list(given)}")
    for text, (*type_words, name) in zip(parameters, words):
        is_pointer = "*" in text or "[" in text
        if is_pointer == given[name].is_number:
            raise UsageError(f"solve takes `{text}`, but inputs gave {'a number' if is_pointer else 'an array'}")
        wanted = next((dtype for dtype, spellings in C_TYPES.items() if " ".join(type_words) in spellings), None)
        if is_pointer and wanted and wanted != given[name].array.dtype.name:
            raise UsageError(
                f"solve takes `{text}`, but inputs gave {given[name].array.dtype}: use .astype('{wanted}')"
            )
    for case in cases:
        case.arguments = {name: case.arguments[name] for name in names}
    return _contract(parameters, cases)


def run_function(function: Callable[..., Any], cases: list[Case]) -> str:
    """Gives the cases their results and the sizes that a program needs, and returns the prompt's end."""
    has_doubles = any(it.array.dtype == np.float64 and not it.is_number for it in cases[0].arguments.values())
    _narrow_numbers(cases, has_doubles)
    results = [_results(function, case, number, has_doubles) for number, case in enumerate(cases, 1)]
    for name, again in _results(function, cases[0], 1, has_doubles).items():
        if not np.array_equal(again, results[0].get(name, ()), equal_nan=True):
            raise UsageError(f"the reference gives another {name} when it is called again on case 1")
    for case, result in zip(cases, results):
        given = case.arguments
        for name in given.keys() & result.keys():
            given[name].after = result[name] if result[name].tobytes() != given[name].before.tobytes() else None
        outputs = [(name, Argument(None, after=array)) for name, array in result.items() if name not in given]
        place = max((index + 1 for index, it in enumerate(given.values()) if not it.is_number), default=0)
        case.arguments = dict([*given.items()][:place] + outputs + [*given.items()][place:])
    check_alike("the reference", cases)
    _add_sizes(cases)
    return _contract([_parameter(name, cases) for name in cases[0].arguments], cases)


def _narrow_numbers(cases: list[Case], has_doubles: bool) -> None:
    """Python's numbers become the `int` and `float` that a CUDA programmer expects."""
    for name, first in cases[0].arguments.items():
        if not (name.isidentifier() and name.isascii()):
            raise UsageError(f"the input {name!r} needs a name that a C++ parameter can have")
        if not first.is_number:
            continue
        values = np.array([case.arguments[name].before for case in cases])
        if values.dtype.kind == "f" and not has_doubles:
            values = values.astype(np.float32)
        elif values.dtype == np.int64 and np.array_equal(values, values.astype(np.int32)):
            values = values.astype(np.int32)
        for case, value in zip(cases, values):
            case.arguments[name].before = np.array(value)


def _results(function: Callable[..., Any], case: Case, number: int, has_doubles: bool) -> dict[str, Any]:
    """What the function returns, by name. If that is nothing, the arrays as it leaves them."""
    copies = {name: it.before.item() if it.is_number else it.before.copy() for name, it in case.arguments.items()}
    arrays = {name: copies[name] for name, it in case.arguments.items() if not it.is_number}
    try:
        returned = function(**copies)
    except Exception as error:
        raise UsageError(f"the reference fails on case {number}: {type(error).__name__}: {error}") from error
    if returned is None:
        return arrays
    if isinstance(returned, tuple):
        returned = {f"out{index}": value for index, value in enumerate(returned)}
    results = {}
    for name, value in (returned if isinstance(returned, Mapping) else {"out": returned}).items():
        own_name = next((key for key, array in arrays.items() if array is value), None)
        array = as_array(f"the reference's result {name}", value)
        if own_name and (own_name == name or array.tobytes() != case.arguments[own_name].before.tobytes()):
            results[own_name] = array
            continue
        if not (isinstance(name, str) and name.isidentifier()):
            raise UsageError(f"the result {name!r} needs a name that a C++ parameter can have")
        # NumPy widens floats unasked, and the extra digits are not to be trusted.
        is_widened = array.dtype == np.float64 and not has_doubles
        results[_unused(name, {**copies, **results})] = array.astype(np.float32) if is_widened else array
    return results


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _extent(cases: list[Case], name: str, axis: int) -> str | None:
    """The parameter that gives an array's length along the axis in every case, or else a constant."""
    lengths = [case.arguments[name].array.shape[axis] for case in cases]
    for other, it in cases[0].arguments.items():
        is_count = it.is_number and it.array.dtype.kind in "iu"
        if is_count and lengths == [case.arguments[other].array.item() for case in cases]:
            return other
    return str(lengths[0]) if len(set(lengths)) == 1 else None


def _add_sizes(cases: list[Case]) -> None:
    for name, it in list(cases[0].arguments.items()):
        for axis in range(it.array.ndim):
            if _extent(cases, name, axis) is None:
                size = _unused(f"{name}_size{axis if it.array.ndim > 1 else ''}", cases[0].arguments)
                for case in cases:
                    case.arguments[size] = Argument(np.array(case.arguments[name].array.shape[axis], np.int32), True)


def _parameter(name: str, cases: list[Case]) -> str:
    first = cases[0].arguments[name]
    is_changed = any(case.arguments[name].after is not None for case in cases)
    kind = C_TYPES[first.array.dtype.name][0]
    return f"{kind} {name}" if first.is_number else f"{'' if is_changed else 'const '}{kind}* {name}"


def _contract(parameters: list[str], cases: list[Case]) -> str:
    rules = ["The pointers are to dense row-major arrays in device memory."]
    for name, it in cases[0].arguments.items():
        extents = [_extent(cases, name, axis) for axis in range(it.array.ndim)]
        facts = [] if None in extents else [f"has the shape ({', '.join(map(str, extents))})"]
        facts = facts if extents else ["holds one value"]
        if it.before is None:
            facts.append("starts with arbitrary contents")
        elif not any(case.arguments[name].before.any() for case in cases):
            facts.append("starts as zeros")
        if facts and not it.is_number:
            rules.append(f"`{name}` {' and '.join(facts)}.")
    rules.append("Compute on the GPU, in your own kernels, with no races and no access out of bounds.")
    declaration = f'extern "C" void solve({", ".join(parameters)});'
    listed = "".join(f"- {rule}\n" for rule in rules)
    request = "Answer with one whole CUDA program that defines this host function:"
    return f"\n{request}\n\n```cuda\n{declaration}\n```\n\n{listed}"
