"""Small kernels that call the installed Warp's builtins, on types taken from its own signatures."""

import itertools
import random
import typing
from collections.abc import Iterator
from typing import Any

import warp as wp
from warp._src import context

SCALARS = ["float", "int", "bool", "wp.float64", "wp.float16", "wp.uint8", "wp.uint32", "wp.int64", "wp.uint64"]
OTHERS = ["wp.vec3", "wp.vec2d", "wp.vec4i", "wp.mat33", "wp.quat", "wp.transform", "wp.array[float]"]


def builtins() -> dict[str, list[Any]]:
    """Each builtin's overloads, by its name."""
    return {name: it.overloads for name, it in sorted(context.builtin_functions.items()) if it.is_builtin()}


def annotation(kind: Any, scalar: str, size: int) -> str:
    """A concrete type for one parameter of a signature."""
    if hasattr(kind, "_wp_generic_type_str_"):
        *sizes, element = kind._wp_type_params_
        shape = [size if extent is Any else extent for extent in sizes]
        dtype = annotation(element, "wp.float32" if scalar == "float" else scalar, size)
        maker = {"vec_t": "vector", "mat_t": "matrix", "quat_t": "quaternion"}.get(kind._wp_generic_type_str_)
        extents = f"{shape[0]}, " if len(shape) == 1 else f"{tuple(shape)}, " if shape else ""
        return f"wp.types.{maker or 'transformation'}({extents}{dtype})"
    if wp.types.is_array(kind):
        return f"wp.array[{annotation(kind.dtype, scalar, size)}]"
    if kind is wp.Int:
        return "int"
    return f"wp.{kind.__name__}" if isinstance(kind, type) and hasattr(wp, kind.__name__) else scalar


def random_calls(count: int, rng: random.Random) -> Iterator[str]:
    """Calls of each builtin in turn. Some have a wrong type on purpose."""
    for index, (name, overloads) in zip(range(count), itertools.cycle(builtins().items())):
        overload = rng.choice(overloads)
        scalar, size = rng.choice(SCALARS[:1] * 6 + SCALARS), rng.choice([2, 3, 4, 5])
        given = [key for key in overload.input_types if key not in overload.defaults or rng.random() < 0.5]
        types = [annotation(overload.input_types[key], scalar, size) for key in given]
        if types and rng.random() < 0.3:
            types[rng.randrange(len(types))] = rng.choice(SCALARS + OTHERS)
        named = rng.random() < 0.3 and not overload.variadic
        parameters = ", ".join(f"a{position}: {kind}" for position, kind in enumerate(types))
        arguments = ", ".join(f"{key}=" * named + f"a{position}" for position, key in enumerate(given))
        module = "wp." if rng.random() < 0.9 else ""
        yield f"@wp.kernel\ndef call_{index}({parameters}):\n    {module}{name}({arguments})\n"


def argument(key: str, kind: Any, scalar: str, rank: int) -> tuple[str, str]:
    """An expression for the parameter, and the type of the variable `key` if it uses one."""
    if key == "dtype":
        return scalar, ""
    if key in ("op", "axis", "length", "n"):
        return {"op": "wp.add", "axis": "0"}.get(key, "3"), ""
    if typing.get_origin(kind) is tuple:
        return str((0 if key == "offset" else 3,) * rank), ""
    if key in ("shape", "min", "max", "*args") and not hasattr(kind, "dtype"):
        return {"shape": "3", "min": f"{scalar}(1)"}.get(key, f"{scalar}(3)"), ""
    if kind is str:
        return '"text"', ""
    if isinstance(kind, wp.tile):  # type: ignore[arg-type]  # Warp's stubs call it a function
        shape = typing.get_args(kind.shape)
        rank = len(shape) if shape and ... not in shape else rank
        return f"wp.tile_zeros({(3,) * rank}, {annotation(kind.dtype, scalar, 3)})", ""
    if wp.types.is_array(kind):
        return key, f"wp.{type(kind).__name__}(dtype={annotation(kind.dtype, scalar, 3)}, ndim={rank})"
    return key, annotation(kind, scalar, 3)


def candidate_calls(name: str, overload: Any) -> Iterator[str]:
    """Kernels called `probe` that may reach the overload, likeliest first."""
    given = [key for key in overload.input_types if key not in overload.defaults]
    for rank, scalar in itertools.product((1, 2, 3, 4), ("float", "int", "wp.uint32", "wp.vec3")):
        parts = [argument(key, overload.input_types[key], scalar, rank) for key in given]
        parameters = ", ".join(f"{text.lstrip('*')}: {kind}" for text, kind in parts if kind)
        arguments = ", ".join(text.lstrip("*") for text, _ in parts)
        yield f"@wp.kernel\ndef probe({parameters}):\n    wp.{name}({arguments})\n"
