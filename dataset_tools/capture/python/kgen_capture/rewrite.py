"""Rewrites one live function so that it needs only the symbols of a standalone source."""

import ast
import builtins
import copy
import re
from typing import Any

import warp as wp
from warp._src import codegen, types

from .build import Build, Refused, span_of
from .references import References, follow, path_of
from .spelling import Speller, Unspellable, is_helper
from .symbols import Symbol, Symbols, Text

# What may stay in an annotation or a wp.static(): kgen evaluates these without Python.
_PLAIN_SYNTAX = (
    *(ast.Name, ast.Attribute, ast.Constant, ast.Tuple, ast.Subscript, ast.Call, ast.keyword, ast.IfExp, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.operator, ast.unaryop, ast.boolop, ast.cmpop),
)
_PLAIN_BUILTINS = (abs, min, max, len, float, int, bool, tuple)
_MISSING = object()

Edits = dict[ast.AST, Text]


class Rewriter:
    """With `literal`, each annotation and wp.static() is replaced by its value, even where it could stay."""

    def __init__(self, build: Build, symbols: Symbols, speller: Speller, adj: Any, literal: bool) -> None:
        self._build = build
        self._symbols = symbols
        self._speller = speller
        self._references = References(symbols, speller)
        self._adj = adj
        self._literal = literal
        self._scope = adj.func.__globals__ | codegen.get_closure_vars(adj.func)
        self._function: ast.FunctionDef = adj.tree.body[0]
        written = ast.parse(adj.source)
        self._written_calls = {span_of(node): node for node in ast.walk(written) if isinstance(node, ast.Call)}
        self._parameters = {node.arg for node in ast.walk(self._function.args) if isinstance(node, ast.arg)}
        names = [node for node in ast.walk(self._function) if isinstance(node, ast.Name)]
        self._variables = self._parameters | {node.id for node in names if isinstance(node.ctx, ast.Store)}
        self._edits: Edits = {}
        # A code transformer leaves a tree that the text no longer matches.
        self._keeps_layout = not adj.transformers

    def text(self, name: Symbol, defaults: dict[str, Any]) -> Text:
        """The definition, without decorators."""
        self._visit_signature(defaults)
        for statement in self._function.body:
            self._visit(statement)
        text = self._spliced() if self._keeps_layout else self._unparsed()
        before, after = re.split(r"(?<=def)\s+\w+", str(text[0]), maxsplit=1)
        return [before, " ", name, after, *text[1:]]

    def _visit_signature(self, defaults: dict[str, Any]) -> None:
        arguments = self._function.args
        positional = [*arguments.posonlyargs, *arguments.args]
        for parameter in [*positional, *arguments.kwonlyargs]:
            parameter.annotation = parameter.annotation or ast.Constant(None)
            self._keeps_layout &= hasattr(parameter.annotation, "lineno")
            self._require(parameter.annotation, self._adj.arg_types[parameter.arg], f"the type of `{parameter.arg}`")
        for parameter, default in zip(reversed(positional), reversed(arguments.defaults), strict=False):
            if parameter.arg in defaults:
                self._require(default, defaults[parameter.arg], f"the default of `{parameter.arg}`")
        if self._function.returns is not None:
            self._require(self._function.returns, self._adj.arg_types.get("return"), "the type of the result")

    def _require(self, node: ast.expr, value: Any, what: str) -> None:
        """Python evaluated the header in a scope that may be gone, so its text stays only if it still holds."""
        variables, self._variables = self._variables, set()
        try:
            if self._literal or not self._keep_if_it_gives(node, value):
                self._edits[node] = self._speller.spell(value)
        except Unspellable as error:
            raise Refused("unsupported_feature", f"in {self._adj.fun_name}, {what} needs {error}") from None
        finally:
            self._variables = variables

    def _keep_if_it_gives(self, node: ast.expr, value: Any) -> bool:
        if not self._is_plain(node):
            return False
        try:
            now = eval(ast.unparse(node), dict(self._scope))
            return self._speller.key_of(now) == self._speller.key_of(value) and self._keep(node)
        except Exception:
            return False

    def _is_plain(self, expression: ast.expr) -> bool:
        for node in ast.walk(expression):
            if not isinstance(node, _PLAIN_SYNTAX):
                return False
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node is expression:
                return False
            if isinstance(node, ast.Call):
                callee = self._resolve(node.func)
                is_warps = getattr(callee, "__module__", "") == "warp._src.types"
                if not is_warps and not any(callee is builtin for builtin in _PLAIN_BUILTINS):
                    return False
        return True

    def _resolve(self, node: ast.AST) -> Any:
        path = path_of(node)
        if not path or path[0] in self._variables:
            return _MISSING
        root = self._scope.get(path[0], getattr(builtins, path[0], getattr(wp, path[0], _MISSING)))
        objects = follow(root, path)
        return objects[-1] if len(objects) == len(path) else _MISSING

    def _keep(self, node: ast.AST) -> bool:
        """Keeps an expression that Python evaluates, if all that it names can be defined."""
        edits: Edits = {}
        pending = [node]
        try:
            while pending:
                part = pending.pop()
                if (path := path_of(part)) is None:
                    pending += ast.iter_child_nodes(part)
                elif self._is_outer(path[0]):
                    edits[part] = self._reference(path)
                else:
                    self._reserve(path[0])
        except Unspellable:
            return False
        self._edits |= edits
        return True

    def _is_outer(self, name: str) -> bool:
        """Warp reads a name from outside the function until the function assigns it."""
        if name not in self._scope:
            return False
        is_read_first = name not in self._parameters and name in self._build.looked_up[self._adj.func]
        return name not in self._variables or (is_read_first and types.is_value(self._scope[name]))

    def _reserve(self, name: str) -> None:
        if name not in self._variables:
            self._symbols.reserved.add(name)

    def _reference(self, path: list[str]) -> Text:
        text = self._references.text_for(path, follow(self._scope[path[0]], path))
        self._show(text, path[0])
        return text

    def _show(self, text: Text, replaced: str = "") -> None:
        """No variable of this function may hide a symbol in the text."""
        for part in text:
            if isinstance(part, Symbol):
                for symbol in (part, part.stands_for or part):
                    symbol.avoid |= self._variables - {replaced}

    def _visit(self, node: ast.AST) -> None:
        written = self._written_calls.get(span_of(node))
        if hasattr(node, "warp_func"):
            self._folded_static(node, written, node.warp_func)
        elif isinstance(node, ast.Constant) and written is not None and self._is_static(written):
            self._folded_static(node, written, node.value)
        elif isinstance(node, ast.Call) and self._is_static(node):
            self._late_static(node)
        elif path := path_of(node):
            self._visit_path(node, path)
        elif isinstance(node, ast.Call) and self._is_unused_helper(self._resolve(node.func)):
            for argument in [*node.args, *node.keywords]:
                self._visit(argument)
        else:
            for child in ast.iter_child_nodes(node):
                self._visit(child)

    def _is_unused_helper(self, callee: Any) -> bool:
        """Its call is in a branch that a constant rules out."""
        return is_helper(callee) and not self._build.used_overloads(callee)

    def _visit_path(self, node: ast.AST, path: list[str]) -> None:
        if not self._is_outer(path[0]):
            return self._reserve(path[0])
        try:
            self._edits[node] = self._reference(path)
        except Unspellable:
            self._reserve(path[0])  # Harmless where Warp never gets to it. Elsewhere kgen refuses the name.

    def _is_static(self, call: ast.Call) -> bool:
        return self._resolve(call.func) is wp.static

    def _static_of(self, value: Text) -> Text:
        self._show(value)
        return ["wp.static(", *value, ")"]

    def _folded_static(self, node: ast.AST, written: ast.Call | None, value: Any) -> None:
        """Warp evaluated it when the function was defined. The names in it may have changed since."""
        if written is not None and written.args and self._keeps_layout:
            argument = written.args[0]
            if self._variables_in(argument):  # As in len(v), which each instance of a generic evaluates anew.
                is_kept = self._is_plain(argument) and self._keep(argument)
            else:
                is_kept = not self._literal and self._keep_if_it_gives(argument, value)
            if is_kept:
                self._edits[written.func] = ["wp.static"]
                return
        try:
            self._edits[node] = self._static_of(self._speller.spell(value))
        except Unspellable as error:
            raise Refused("unsupported_feature", f"a wp.static() in {self._adj.fun_name} gives {error}") from None

    def _variables_in(self, node: ast.AST) -> list[str]:
        names = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
        return sorted(self._variables.intersection(names))

    def _late_static(self, call: ast.Call) -> None:
        """Warp evaluates it on each pass of an unrolled loop. What only Python can compute becomes a table."""
        argument = call.args[0] if call.args else call.keywords[0].value
        seen = self._build.late_statics[self._adj.func, span_of(call)]
        indices = [name for name in self._variables_in(argument) if any(at.get(name) is not None for at, _ in seen)]
        if not seen and not self._variables_in(argument):  # It fails, in a branch that a constant rules out.
            self._edits[call] = self._static_of(["0"])
        elif not (self._literal and indices) and self._is_plain(argument) and self._keep(argument):
            self._edits[call.func] = ["wp.static"]
        elif seen and not indices:
            self._edits[call] = self._static_of(self._speller.spell(seen[0][1]))
        elif seen:
            table: dict[Any, Any] = {}
            for constants, value in seen:
                row = table
                for name in indices[:-1]:
                    row = row.setdefault(constants[name], {})
                row[constants[indices[-1]]] = value
            name = f"{self._adj.fun_name}_table"
            lookup = "".join(f"[{index}]" for index in indices)
            self._edits[call] = self._static_of([*self._references.text_for([name], [table]), lookup])

    def _spliced(self) -> Text:
        source = self._adj.source.encode()
        starts = [0, 0, *(match.end() for match in re.finditer(rb"\r\n|\n|\r", source))]
        position = starts[self._function.lineno]
        text: Text = []
        for node in sorted(self._edits, key=span_of):
            line, column, end_line, end_column = (place or 0 for place in span_of(node))
            text += [source[position : starts[line] + column].decode(), *self._edits[node]]
            position = starts[end_line] + end_column
        return [*text, source[position:].decode()]

    def _unparsed(self) -> Text:
        texts = list(self._edits.values())
        marks = {id(node): ast.Name(f"\0{index}\0") for index, node in enumerate(self._edits)}
        function = copy.deepcopy(self._function, marks)
        function.decorator_list = []
        text: Text = []
        for index, piece in enumerate(ast.unparse(function).split("\0")):
            text += texts[int(piece)] if index % 2 else [piece]
        return text
