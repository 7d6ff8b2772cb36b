"""Rewrites one live function so that it needs only the symbols of a standalone source.

Of the program's values, only those that the kernel reads get into the text. So an expression that Python evaluates
stays only if it reads all that it names, and code that a constant rules out brings no value with it.
"""

import ast
import builtins
import copy
import re
from collections.abc import Iterator
from typing import Any

import warp as wp
from warp._src import codegen, types

from .build import Build, Refused
from .references import References, follow, is_constant, path_of
from .spelling import Speller, Unspellable, is_helper
from .static_table import table_of, terms_of
from .symbols import Symbol, Symbols, Text
from .trace import Evaluation, blank, span_of

# What may stay in an annotation or a wp.static(): kgen evaluates these without Python.
_PLAIN_SYNTAX = (
    *(ast.Name, ast.Attribute, ast.Constant, ast.Tuple, ast.Subscript, ast.Call, ast.keyword, ast.IfExp, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.operator, ast.unaryop, ast.boolop, ast.cmpop),
)
_PLAIN_BUILTINS = (abs, min, max, len, float, int, bool, tuple)
_MISSING = object()

Edits = dict[ast.AST, Text]


def _paths_in(node: ast.AST, is_sure: bool = True) -> Iterator[tuple[ast.AST, list[str], bool]]:
    """Each name or dotted path, and whether Python evaluates it whatever the others hold."""
    if path := path_of(node):
        yield node, path, is_sure
        return
    children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr | ast.keyword)]
    sure_ones = {ast.IfExp: 1, ast.BoolOp: 1, ast.Compare: 2}.get(type(node), len(children))
    for index, child in enumerate(children):
        yield from _paths_in(child, is_sure and index < sure_ones)


def _is_data(thing: Any) -> bool:
    return is_constant(thing) or types.is_struct(thing)


class Rewriter:
    """With `literal`, each annotation and wp.static() is replaced by its value, even where it could stay."""

    def __init__(self, build: Build, symbols: Symbols, speller: Speller, adj: Any, literal: bool) -> None:
        self._build = build
        self._trace = build.trace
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
        self._read_paths: set[str] = set()
        self._dead_nodes: list[ast.AST] = []
        # A code transformer leaves a tree that the text no longer matches.
        self._keeps_layout = not adj.transformers

    def text(self, name: Symbol, defaults: dict[str, Any]) -> Text:
        """The definition, without decorators."""
        self._visit_signature(defaults)
        for statement in self._function.body:
            self._visit(statement)
        for node in self._dead_nodes:
            self._visit_dead(node)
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
                value = defaults[parameter.arg]
                is_read = parameter.arg in self._trace.left_out[self._adj.func]
                if not is_read and _is_data(value) and not self._is_written_out(default):
                    self._edits[default] = self._speller.spell(blank(value))
                else:
                    self._require(default, value, f"the default of `{parameter.arg}`")
        if self._function.returns is not None:
            self._require(self._function.returns, self._adj.arg_types.get("return"), "the type of the result")

    def _is_written_out(self, node: ast.expr) -> bool:
        """As in `2.0` or `wp.vec3(1.0)`, whose value is in the function's own text."""
        callees = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
        return self._is_plain(node) and all(part in callees for part, _, _ in _paths_in(node))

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
        """Keeps an expression that Python evaluates, if it reads the whole of all that it names."""
        edits: Edits = {}
        try:
            for part, path, is_sure in _paths_in(node):
                if not self._is_outer(path[0]):
                    self._reserve(path[0])
                    continue
                thing = follow(self._scope[path[0]], path)[-1]
                is_whole = types.is_scalar(thing) or isinstance(thing, int | float) or self._resolve(node) is thing
                if _is_data(thing) and not (is_sure and is_whole):
                    return False
                edits[part] = self._reference(path)
        except Unspellable:
            return False
        self._edits |= edits
        self._read_paths |= self._data_paths(node)
        return True

    def _data_paths(self, node: ast.AST) -> set[str]:
        """Those that lead to a value of the program's."""
        outer = (path for _, path, _ in _paths_in(node) if self._is_outer(path[0]))
        own = (path for path in outer if self._scope[path[0]] is not wp)
        return {".".join(path) for path in own if _is_data(follow(self._scope[path[0]], path)[-1])}

    def _is_outer(self, name: str) -> bool:
        """Warp reads a name from outside the function until the function assigns it."""
        if name not in self._scope:
            return False
        is_read_first = name not in self._parameters and name in self._trace.looked_up[self._adj.func]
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
        if isinstance(node, ast.stmt | ast.expr) and not self._trace.is_live(self._adj.func, node):
            self._dead_nodes.append(node)
        elif (value := self._folded_value(node)) is not _MISSING:
            self._folded_static(node, value)
        elif isinstance(node, ast.Call) and self._is_static(node):
            self._late_static(node)
        elif path := path_of(node):
            self._visit_path(node, path)
        else:
            for child in ast.iter_child_nodes(node):
                self._visit(child)

    def _visit_dead(self, node: ast.AST) -> None:
        """Warp never gets here, so a name may stay undefined. Types and modules are needed to read the text."""
        if (value := self._folded_value(node)) is not _MISSING:
            written = self._written_calls.get(span_of(node))
            is_harmless = written is not None and self._data_paths(written) <= self._read_paths
            if not (is_harmless and self._keep_folded(node, value)):
                self._edits[node] = self._static_of(self._speller.spell(blank(value)))
        elif isinstance(node, ast.Call) and self._is_static(node):
            self._edits |= {node.func: ["wp.static"]} if self._variables_in(node) else {node: self._static_of(["0"])}
        elif path := path_of(node):
            if self._data_paths(node) <= self._read_paths and not self._is_unused_helper(self._resolve(node)):
                self._visit_path(node, path)
        else:
            for child in ast.iter_child_nodes(node):
                self._visit_dead(child)

    def _is_unused_helper(self, callee: Any) -> bool:
        return is_helper(callee) and not self._build.used_overloads(callee)

    def _visit_path(self, node: ast.AST, path: list[str]) -> None:
        if not self._is_outer(path[0]):
            return self._reserve(path[0])
        try:
            self._edits[node] = self._reference(path)
            self._read_paths.add(".".join(path))
        except Unspellable:
            self._reserve(path[0])  # So kgen refuses the name, if Warp gets to it.

    def _is_static(self, call: ast.Call) -> bool:
        return self._resolve(call.func) is wp.static

    def _static_of(self, value: Text) -> Text:
        self._show(value)
        return ["wp.static(", *value, ")"]

    def _folded_value(self, node: ast.AST) -> Any:
        """What Warp put in the place of a wp.static() when the function was defined."""
        written = self._written_calls.get(span_of(node))
        if isinstance(node, ast.Constant) and written is not None and self._is_static(written):
            return node.value
        return getattr(node, "warp_func", _MISSING)

    def _keep_folded(self, node: ast.AST, value: Any) -> bool:
        """The names in it may have changed since Warp evaluated it."""
        written = self._written_calls.get(span_of(node))
        if written is None or not written.args or not self._keeps_layout:
            return False
        argument = written.args[0]
        if self._parameters.intersection(self._variables_in(argument)):  # As in len(v), which varies by instance.
            is_kept = not self._literal and self._is_plain(argument) and self._keep(argument)
        else:
            is_kept = not self._literal and self._keep_if_it_gives(argument, value)
        if is_kept:
            self._edits[written.func] = ["wp.static"]
        return is_kept

    def _folded_static(self, node: ast.AST, value: Any) -> None:
        if not self._keep_folded(node, value):
            self._replace_static(node, self._written_calls.get(span_of(node)), value)

    def _variables_in(self, node: ast.AST) -> list[str]:
        names = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
        return sorted(self._variables.intersection(names))

    def _late_static(self, call: ast.Call) -> None:
        """Warp evaluates it on each pass of an unrolled loop."""
        argument = call.args[0] if call.args else call.keywords[0].value
        evaluations = self._trace.evaluations(self._adj.func, call)
        needs_table = self._literal and self._terms_of(argument, evaluations)
        if not needs_table and self._is_plain(argument) and self._keep(argument):
            self._edits[call.func] = ["wp.static"]
        elif evaluations:
            self._replace_static(call, call, evaluations[0][1])

    def _terms_of(self, argument: ast.AST, evaluations: list[Evaluation]) -> list[str]:
        """A parameter's length matters only where instances differ in it."""
        lengths = {f"len({name})" for name in self._parameters}
        terms = terms_of(argument, self._variables, evaluations)
        return [term for term in terms if term not in lengths or len({known[term] for known, _ in evaluations}) > 1]

    def _replace_static(self, node: ast.AST, written: ast.Call | None, value: Any) -> None:
        """By its value, or by a table of just those values that it takes."""
        argument = next(iter([*written.args, *written.keywords]), written) if written else ast.Constant(None)
        evaluations = self._trace.evaluations(self._adj.func, node)
        terms = self._terms_of(argument, evaluations)
        try:
            if sum(term.startswith("len(") for term in terms) > 1:  # Warp garbles table[len(a)][len(b)].
                raise Unspellable("a value that depends on two lengths")
            if not terms:
                is_by_instance = evaluations and self._parameters.intersection(self._variables_in(argument))
                text = self._speller.spell(evaluations[0][1] if is_by_instance else value)
            else:
                lookup = "".join(f"[{term}]" for term in terms)
                entry = re.fullmatch(rf"(?:\w+\.)*(\w+){re.escape(lookup)}", ast.unparse(argument))
                name = entry[1] if entry else f"{self._adj.fun_name}_table"
                text = [*self._references.text_for([name], [table_of(terms, evaluations)]), lookup]
        except Unspellable as error:
            raise Refused("unsupported_feature", f"a wp.static() in {self._adj.fun_name} gives {error}") from None
        self._edits[node] = self._static_of(text)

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
