"""Decides what a name, or a dotted path, in a live function becomes in the standalone source."""

import ast
import enum
import math
from types import ModuleType
from typing import Any

import numpy as np
import warp as wp
from warp._src import codegen, context, types

from .spelling import Speller, identifier, is_helper, public_name
from .symbols import Symbols, Text

_MODULE_CONSTANTS = ("pi", "e", "inf", "nan")


def path_of(node: ast.AST) -> list[str] | None:
    """["a", "b", "c"] for a.b.c"""
    if isinstance(node, ast.Attribute):
        start = path_of(node.value)
        return start and [*start, node.attr]
    return [node.id] if isinstance(node, ast.Name) else None


def is_constant(thing: Any) -> bool:
    return types.is_value(thing) or isinstance(thing, str | tuple | list | dict)


def follow(root: Any, path: list[str]) -> list[Any]:
    """The objects along the path, up to the first number or vector. Its attributes are Warp's business."""
    objects = [root]
    for name in path[1:]:
        last = objects[-1]
        is_element_type = name == "dtype" and hasattr(last, "_wp_scalar_type_")
        if types.is_value(last) or is_element_type or not hasattr(last, name):
            break
        objects.append(getattr(last, name))
    return objects


class References:
    def __init__(self, symbols: Symbols, speller: Speller) -> None:
        self._symbols = symbols
        self._speller = speller

    def text_for(self, path: list[str], objects: list[Any]) -> Text:
        """Raises Unspellable. `objects` is what follow() gave."""
        rest = "".join(f".{name}" for name in path[len(objects) :])
        return [*self._head(path[: len(objects)], objects), rest]

    def _head(self, path: list[str], objects: list[Any]) -> Text:
        name, thing = path[-1], objects[-1]
        if thing is wp:
            return ["wp"]
        if objects[0] is wp and not is_helper(thing) and (len(path) == 2 or path[1] in ("types", "Volume")):
            return [".".join(["wp", *path[1:]])]
        if len(path) > 1 and is_constant(thing):
            return self._member(path[-2], objects[-2], name, thing)
        if is_helper(thing) or isinstance(thing, codegen.Struct):
            return self._definition(name if len(path) == 1 else None, thing)
        if is_constant(thing) or (isinstance(thing, type) and hasattr(thing, "_wp_scalar_type_")):
            return self._assigned(name, thing)
        if any(thing is scalar for scalar in (*types.scalar_and_bool_types, wp.handle, float, int, bool)):
            return self._assigned(name, thing)
        if callable(thing) and not public_name(thing) and not isinstance(thing, context.Function):
            if name in context.builtin_functions:  # Warp takes math.sqrt for its own sqrt.
                return [f"wp.{name}"]
            if getattr(wp.types, own_name := getattr(thing, "__name__", ""), None) is thing:
                return [f"wp.types.{own_name}"]
        return self._speller.spell(thing)

    def _assigned(self, name: str, thing: Any) -> Text:
        """Warp makes one variable for all uses of a bare name, so the name must stay."""
        value = self._speller.spell(thing)
        if value == [name]:
            return value
        symbol, _ = self._symbols.get(("assigned", name, tuple(value)), name)
        symbol.definition = [symbol, " = ", *value]
        return [symbol]

    def _definition(self, alias: str | None, thing: Any) -> Text:
        text = self._speller.spell(thing)
        target = text[0]
        if isinstance(target, str) or alias in (None, target.wish):
            return text
        symbol, _ = self._symbols.get(("alias", alias, target), str(alias))
        symbol.stands_for = target
        symbol.definition = [symbol, " = ", target]
        return [symbol]

    def _member(self, holder_name: str, holder: Any, name: str, value: Any) -> Text:
        """Warp makes a new variable for each use of an attribute, so it must stay one. A class stands in."""
        if (holder is math or holder is np) and name in _MODULE_CONSTANTS:
            self._symbols.need_import("import math" if holder is math else "import numpy as np")
            return [f"{'math' if holder is math else 'np'}.{name}"]
        base = ""
        if isinstance(holder, enum.EnumMeta) and isinstance(value, enum.IntEnum | enum.IntFlag):
            self._symbols.need_import("import enum")
            base = "(enum.IntFlag)" if isinstance(value, enum.IntFlag) else "(enum.IntEnum)"
        if not isinstance(holder, ModuleType | type) and holder_name == "self":
            holder_name = type(holder).__name__
        symbol, _ = self._symbols.get(("holder", id(holder), base), identifier(holder_name))
        symbol.is_block = True
        symbol.definition = ["class ", symbol, f"{base}:"]
        symbol.members[name] = self._speller.spell(value)
        return [symbol, f".{name}"]
