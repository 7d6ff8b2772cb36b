"""Python source for the values and types that a live kernel refers to."""

import ctypes
import enum
import math
import re
import typing
from collections.abc import Callable
from typing import Any

import warp as wp
from warp._src import codegen, context, types

from .symbols import Symbol, Symbols, Text, joined

# The shortest name wins: wp.vec3, not wp.vec3f.
_PUBLIC_NAMES = {
    id(value): name
    for name, value in sorted(vars(wp).items(), key=lambda item: -len(item[0]))
    if callable(value) or isinstance(value, typing.TypeVar)
    if not name.startswith("_") and getattr(value, "__module__", "").split(".")[0] == "warp"
}
_MOST_ITEMS = 4096


class Unspellable(Exception):
    """No source gives this object without running the program that made it."""


def public_name(thing: Any) -> str | None:
    return _PUBLIC_NAMES.get(id(thing))


def is_helper(thing: Any) -> bool:
    return isinstance(thing, context.Function) and not thing.is_builtin() and not public_name(thing)


def identifier(name: str) -> str:
    name = re.sub(r"\W+", "_", name)
    return name if name.isidentifier() else f"_{name}"


def _number(value: Any) -> str:
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f'float("{float(value)}")'
    if isinstance(value, int):
        return repr(value if isinstance(value, bool) else int(value))
    # NumPy's. Warp prints a float32 with as few digits as it does.
    return _number(float(str(value)) if isinstance(value.item(), float) else value.item())


def _string(text: str) -> str:
    plain = not re.search(r'\\|"""|"$', text) and text.replace("\n", "").isprintable()
    return f'"""{text}"""' if plain and "\n" in text else f'"{text}"' if plain and '"' not in text else repr(text)


class Speller:
    def __init__(self, symbols: Symbols, helper: Callable[[Any], Symbol]) -> None:
        self._symbols = symbols
        self._helper = helper

    def spell(self, thing: Any) -> Text:
        """An expression that gives an equal object. Raises Unspellable."""
        if is_helper(thing):
            return [self._helper(thing)]
        if isinstance(thing, codegen.Struct):
            return [self._struct(thing)]
        if isinstance(thing, context.GradWrapper):
            return ["wp.grad(", *self.spell(thing.func), ")"]
        if name := public_name(thing):
            return [f"wp.{name}"]
        if isinstance(thing, enum.IntEnum | enum.IntFlag):
            return [_number(int(thing))]
        if thing is None or type(thing) in (bool, int, float, str):
            return ["None" if thing is None else _string(thing) if isinstance(thing, str) else _number(thing)]
        if type(thing) in types.scalar_and_bool_types:
            return [*self.spell(type(thing)), f"({_number(thing.value)})"]
        if isinstance(thing, ctypes.Array) and hasattr(thing, "_wp_scalar_type_"):
            return self._composite(thing)
        if isinstance(thing, codegen.StructInstance):
            fields = (self.spell(getattr(thing, name)) for name in thing._cls.vars)
            return [self._struct(thing._cls), "(", *joined(", ", fields), ")"]
        if type(thing) in (tuple, list, dict) and len(thing) <= _MOST_ITEMS:
            return self._collection(thing)
        return self._type(thing)

    def key_of(self, thing: Any) -> tuple[str | Symbol, ...]:
        """Equal for objects that are spelled alike."""
        return tuple(self.spell(thing))

    def _composite(self, value: Any) -> Text:
        numbers = [ctypes.Array.__getitem__(value, index) for index in range(value._length_)]
        if value._wp_scalar_type_ is wp.float16:
            numbers = [types.half_bits_to_float(bits) for bits in numbers]
        return [*self.spell(type(value)), "(", ", ".join(map(_number, numbers)), ")"]

    def _collection(self, items: Any) -> Text:
        if isinstance(items, dict):
            pairs = ([*self.spell(key), ": ", *self.spell(value)] for key, value in items.items())
            return ["{", *joined(", ", pairs), "}"]
        inner = joined(", ", map(self.spell, items))
        return ["[", *inner, "]"] if isinstance(items, list) else ["(", *inner, ",)" if len(items) == 1 else ")"]

    def _struct(self, struct: Any) -> Symbol:
        symbol, is_new = self._symbols.get(("struct", struct.hash), identifier(struct.cls.__name__))
        if is_new:
            symbol.is_block = True
            symbol.definition = ["@wp.struct\nclass ", symbol, ":\n"]
            for name, kind in codegen.get_annotations(struct.cls).items():
                symbol.definition += [f"    {name}: ", *self.spell(kind), "\n"]
            symbol.definition += [] if struct.vars else ["    pass\n"]
        return symbol

    def _type(self, kind: Any) -> Text:
        if kind is Any:
            self._symbols.need_import("from typing import Any")
            return ["Any"]
        if any(kind is builtin for builtin in (float, int, bool, tuple)):
            return [kind.__name__]
        if isinstance(kind, type) and hasattr(kind, "_wp_generic_type_str_"):
            return self._composite_type(kind)
        if isinstance(kind, types._ArrayAnnotationBase) or (types.is_array(kind) and not getattr(kind, "ptr", None)):
            return self._array_type(kind)
        if types.is_tile(kind):
            storage = ', storage="shared"' if kind.storage == "shared" else ""
            return ["wp.tile(dtype=", *self.spell(kind.dtype), ", shape=", *self.spell(kind.shape), storage, ")"]
        if codegen.is_reference(kind):
            return ["wp.ref[", *self.spell(kind.value_type), "]"]
        if typing.get_origin(kind) is tuple:
            return ["tuple[", *joined(", ", map(self.spell, typing.get_args(kind))), "]"]
        if isinstance(kind, context.Function) and hasattr(wp, kind.key):
            return [f"wp.{kind.key}"]
        raise Unspellable(f"the type {kind.__name__}" if isinstance(kind, type) else f"a {type(kind).__name__}")

    def _composite_type(self, kind: Any) -> Text:
        dtype = self.spell(kind._wp_scalar_type_)
        for name in ("vec2", "vec3", "vec4", "mat22", "mat33", "mat44", "quat", "transform"):
            if not types.type_is_generic(kind) and types.types_equal(kind, getattr(wp, name)):
                return [f"wp.{name}"]
        sizes = [self.spell(size or Any) for size in kind._shape_]
        if types.type_is_vector(kind):
            return ["wp.types.vector(length=", *sizes[0], ", dtype=", *dtype, ")"]
        if types.type_is_matrix(kind):
            return ["wp.types.matrix(shape=(", *joined(", ", sizes), "), dtype=", *dtype, ")"]
        return [f"wp.types.{'quaternion' if types.type_is_quaternion(kind) else 'transformation'}(dtype=", *dtype, ")"]

    def _array_type(self, kind: Any) -> Text:
        family = types.concrete_array_type(kind).__name__
        dtype = self.spell({wp.float32: float, wp.int32: int}.get(kind.dtype, kind.dtype))
        if family == "array" and kind.ndim is not Any:
            return [f"wp.array{kind.ndim}d[" if kind.ndim > 1 else "wp.array[", *dtype, "]"]
        return [f"wp.{family}(dtype=", *dtype, ", ndim=", *self.spell(kind.ndim), ")"]
