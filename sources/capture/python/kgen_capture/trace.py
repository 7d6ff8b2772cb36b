"""Notes what Warp comes to while it builds a kernel. Anything else in the program is none of a record's business."""

import ast
import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from warp._src import codegen, types

Span = tuple[int | None, ...]
# One evaluation of a wp.static(): what was known of the variables, under `name` and `len(name)`, and its value.
Evaluation = tuple[dict[str, Any], Any]


def span_of(node: ast.AST) -> Span:
    return tuple(getattr(node, name, None) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset"))


def blank(value: Any) -> Any:
    """Stands in for a value that the kernel does not read."""
    if isinstance(value, int):  # An enum need not have a member for 0.
        return False if isinstance(value, bool) else 0
    return type(value)() if isinstance(value, str) or types.is_value(value) else 0


def _lengths(kinds: dict[str, Any]) -> dict[str, Any]:
    lengths = {}
    for name, kind in kinds.items():
        with contextlib.suppress(TypeError):
            lengths[f"len({name})"] = types.type_length(kind)
    return lengths


class Trace:
    """A `function` is a Python one, and an `adj` one of its instances in Warp."""

    def __init__(self) -> None:
        # By function: the names that it read from its closure or globals.
        self.looked_up: defaultdict[Any, set[str]] = defaultdict(set)
        # By function: the parameters that some call leaves out.
        self.left_out: defaultdict[Any, set[str]] = defaultdict(set)
        # By function and place: each evaluation of a wp.static() that had to wait for the build.
        self.late_statics: defaultdict[tuple[Any, Span], list[Evaluation]] = defaultdict(list)
        # By adj and place: the types that an expression had.
        self.types_at: dict[Any, dict[Span, list[Any]]] = {}
        # By adj and place: the helpers that a call there resolved to.
        self.callees: defaultdict[tuple[Any, Span], list[Any]] = defaultdict(list)
        self._live_spans: dict[Any, set[Span]] = {}

    def live_nodes(self, adj: Any) -> Iterator[ast.AST]:
        """All but those in a branch or loop that a constant rules out."""
        evaluated = self.types_at[adj]
        pending: list[ast.AST] = list(adj.tree.body[0].body)
        while pending:
            node = pending.pop()
            if not isinstance(node, ast.stmt) or span_of(node) in evaluated:
                yield node
                children = list(ast.iter_child_nodes(node))
                is_choice = isinstance(node, ast.IfExp)
                pending += [child for child in children if not is_choice or span_of(child) in evaluated]

    def is_live(self, function: Any, node: ast.AST) -> bool:
        if function not in self._live_spans:
            nodes = (node for adj in self.instances(function) for node in self.live_nodes(adj))
            self._live_spans[function] = set(map(span_of, nodes))
        return span_of(node) in self._live_spans[function]

    def evaluations(self, function: Any, call: ast.AST) -> list[Evaluation]:
        """Those in the build, and those that Warp made for each instance before it."""
        place = span_of(call)
        found = list(self.late_statics.get((function, place), ()))
        for adj in self.instances(function):
            for node in ast.walk(adj.tree):
                if span_of(node) == place and (isinstance(node, ast.Constant) or hasattr(node, "warp_func")):
                    value = node.value if isinstance(node, ast.Constant) else node.warp_func
                    found.append((_lengths(adj.arg_types), value if node in self.live_nodes(adj) else blank(value)))
        return found

    def instances(self, function: Any) -> list[Any]:
        return [adj for adj in self.types_at if adj.func is function]

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        adjoint = codegen.Adjoint
        evaluate, resolve_name = adjoint.eval, adjoint.resolve_external_reference
        evaluate_static, resolve_callee = adjoint.evaluate_static_expression, adjoint.resolve_func

        places: list[Span] = [()]

        def note_node(adj: Any, node: ast.AST) -> Any:
            kinds = self.types_at.setdefault(adj, {}).setdefault(span_of(node), [])
            places.append(span_of(node))
            try:
                result = evaluate(adj, node)
            finally:
                places.pop()
            if isinstance(result, codegen.Var):
                kinds.append(codegen.strip_reference(result.type))
            return result

        def note_name(adj: Any, name: str) -> Any:
            self.looked_up[adj.func].add(name)
            return resolve_name(adj, name)

        def note_static(adj: Any, node: ast.Call) -> Any:
            value, code = evaluate_static(adj, node)
            if adj in self.types_at:
                variables = {name: var for name, var in adj.symbols.items() if isinstance(var, codegen.Var)}
                known = {name: var.constant for name, var in variables.items() if var.constant is not None}
                known |= _lengths({name: var.type for name, var in variables.items()})
                self.late_statics[adj.func, span_of(node)].append((known, value))
            return value, code

        def note_call(adj: Any, helper: Any, positional: Any, keywords: Any, *rest: Any) -> Any:
            callee = resolve_callee(adj, helper, positional, keywords, *rest)
            if not callee.is_builtin():
                self.callees[adj, places[-1]].append(callee)
                self.left_out[callee.func] |= set(list(callee.input_types)[len(positional) :]) - set(keywords or ())
            return callee

        adjoint.eval, adjoint.resolve_external_reference = note_node, note_name
        adjoint.evaluate_static_expression, adjoint.resolve_func = note_static, note_call
        try:
            yield
        finally:
            adjoint.eval, adjoint.resolve_external_reference = evaluate, resolve_name
            adjoint.evaluate_static_expression, adjoint.resolve_func = evaluate_static, resolve_callee
