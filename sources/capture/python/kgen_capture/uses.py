"""Finds which parameters and struct fields a kernel reads. An example holds the values of no others."""

import ast
import enum
from collections.abc import Iterator
from typing import Any

from warp._src import codegen, types

from .build import Build
from .references import path_of
from .trace import Trace, span_of

_GEOMETRY = ("shape", "ndim", "dtype")


class Use(enum.IntEnum):
    NONE = 0
    WRITTEN = 1  # And never read.
    READ = 2


_FIRST_ARGUMENTS = {"len": Use.NONE, "tile_store": Use.WRITTEN}


def _spine(node: ast.AST) -> Iterator[ast.AST]:
    """`a.b[i]`, `a.b` and `a` for a.b[i]"""
    yield node
    if isinstance(node, ast.Attribute | ast.Subscript):
        yield from _spine(node.value)


def _field_names(kind: Any) -> Iterator[str]:
    kind = kind.dtype if types.is_array(kind) else kind
    if isinstance(kind, codegen.Struct):
        for name, field in kind.vars.items():
            yield from (f".{name}", *_field_names(field.type))


class _Finder:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._by_function: dict[Any, dict[str, Use]] = {}

    def uses_in(self, function: Any) -> dict[str, Use]:
        """Over all its instances, and of the fields that it names itself."""
        if function not in self._by_function:
            uses: dict[str, Use] = {}
            # One instance of a generic may call another.
            self._by_function[function] = dict.fromkeys(function.__code__.co_varnames, Use.READ)
            for adj in self._trace.instances(function):
                nodes = list(self._trace.live_nodes(adj))
                lesser = {part: use for node in nodes for part, use in self._lesser_uses(adj, node)}
                for name, use in (pair for node in nodes for pair in self._named_in(adj, node, lesser)):
                    uses[name] = max(uses.get(name, Use.NONE), use)
            self._by_function[function] = uses
        return self._by_function[function]

    def _types_of(self, adj: Any, node: ast.AST) -> list[Any]:
        return self._trace.types_at[adj].get(span_of(node), [])

    def _named_in(self, adj: Any, node: ast.AST, lesser: dict[ast.AST, Use]) -> Iterator[tuple[str, Use]]:
        if isinstance(node, ast.Name | ast.Attribute):
            yield node.id if isinstance(node, ast.Name) else f".{node.attr}", lesser.get(node, Use.READ)
        elif isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name):  # It may store a whole struct.
            for value in getattr(node.value, "elts", [node.value]):
                yield from ((name, Use.READ) for kind in self._types_of(adj, value) for name in _field_names(kind))

    def _lesser_uses(self, adj: Any, node: ast.AST) -> Iterator[tuple[ast.AST, Use]]:
        """The parts of this node that may name something without reading its values."""
        if isinstance(node, ast.Assign):
            targets = (part for target in node.targets for part in getattr(target, "elts", [target]))
            yield from ((part, Use.WRITTEN) for target in targets for part in _spine(target))
        elif isinstance(node, ast.Attribute) and node.attr in _GEOMETRY:
            if all(map(types.is_array, self._types_of(adj, node.value))):
                yield from ((part, Use.NONE) for part in _spine(node))
        elif isinstance(node, ast.Call) and not any(isinstance(each, ast.Starred) for each in node.args):
            for key, argument in [*enumerate(node.args), *((each.arg, each.value) for each in node.keywords)]:
                yield from ((part, self._use_by_callee(adj, node, key, argument)) for part in _spine(argument))

    def _use_by_callee(self, adj: Any, call: ast.Call, key: int | str | None, argument: ast.AST) -> Use:
        callees = self._trace.callees.get((adj, span_of(call)))
        if not callees:
            return _FIRST_ARGUMENTS.get((path_of(call.func) or [""])[-1], Use.READ) if key == 0 else Use.READ
        is_array = any(map(types.is_array, self._types_of(adj, argument)))
        is_python = all(callee.native_snippet is None and self._trace.instances(callee.func) for callee in callees)
        if not (is_array and is_python):
            return Use.READ
        names = ((callee, list(callee.input_types)[key] if isinstance(key, int) else str(key)) for callee in callees)
        return max(self.uses_in(callee.func).get(name, Use.NONE) for callee, name in names)


def uses_in(build: Build) -> dict[str, Use]:
    """By a parameter's name, or by a field's with a dot before it. Fields of one name count as one."""
    finder = _Finder(build.trace)
    uses = dict(finder.uses_in(build.kernel.adj.func))
    for adj in build.trace.types_at:
        fields = {name: use for name, use in finder.uses_in(adj.func).items() if name.startswith(".")}
        uses |= {name: max(use, uses.get(name, Use.NONE)) for name, use in fields.items()}
    native = (kind for each in build.functions if each.native_snippet is not None for kind in each.input_types.values())
    return uses | {name: Use.READ for kind in native for name in _field_names(kind)}
