"""A kernel's Python as tokens: the types that it is given, and then its body, with operands before their operation."""

import ast
import re
from collections.abc import Iterator, Sequence

from placeholders import Placeholders

_PYTHON_BUILTINS = {"abs", "bool", "float", "int", "len", "max", "min", "print", "range", "reversed", "type"}
_WRAPPERS = {"wp.constant", "wp.static"}
_DEEPEST_DEFINITION = 6


def _dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _assignments(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.expr]]:
    for statement in body:
        match statement:
            case ast.ClassDef():
                yield from _assignments(statement.body, f"{prefix}{statement.name}.")
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield prefix + name, value


def _rank(annotation: ast.expr | None) -> list[str]:
    """C++ does not say how many axes an array has."""
    found = re.search(r"array([2-4])d|ndim=([2-4])", ast.unparse(annotation)) if annotation else None
    return [f"{found[1] or found[2]}d"] if found else []


def find_kernel(tree: ast.Module, name: str) -> ast.FunctionDef:
    return next(node for node in reversed(tree.body) if isinstance(node, ast.FunctionDef) and node.name == name)


class PromptWriter:
    def __init__(self, tree: ast.Module, placeholders: Placeholders) -> None:
        self.tree, self.placeholders = tree, placeholders
        self.kernel = find_kernel(tree, placeholders.kernel)
        nodes = list(ast.walk(self.kernel))
        self.mentioned = {node.id for node in nodes if isinstance(node, ast.Name)}
        self.mentioned |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        self.locals = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        self.locals |= set(placeholders.parameters)
        self.definitions = dict(_assignments(tree.body))
        self.depth = 0

    def tokens(self) -> list[str]:
        return [*self._declarations(), "body", *self._block(self.kernel.body)]

    def _declarations(self) -> Iterator[str]:
        known = self.placeholders
        for parameter in self.kernel.args.args:
            if parameter.arg in self.mentioned:
                yield from (known.name(parameter.arg), *known.type_tokens(known.parameters[parameter.arg]))
                yield from _rank(parameter.annotation)
        for struct in self.tree.body:
            if not isinstance(struct, ast.ClassDef) or struct.name not in known.fields:
                continue
            yield from ("struct", known.name(struct.name))
            for field in struct.body:
                if isinstance(field, ast.AnnAssign) and (name := ast.unparse(field.target)) in self.mentioned:
                    yield from (known.name(name), *known.type_tokens(known.fields[struct.name][name]))
                    yield from _rank(field.annotation)
        for helper, results in known.results.items():
            if helper in self.mentioned:
                yield from ("def", known.name(helper), *(part for it in results for part in known.type_tokens(it)))

    def _block(self, statements: list[ast.stmt]) -> Iterator[str]:
        for statement in statements:
            match statement:
                case ast.Expr(ast.Constant()):
                    pass
                case ast.Assign([target], value):
                    yield from (*self._value(value), "=", *self._value(target), ";")
                case ast.AugAssign(target, operator, value):
                    yield from (*self._value(target), *self._value(value), type(operator).__name__ + "=", ";")
                case ast.For(target, iterated, body):
                    yield from (*self._value(iterated), "for", *self._value(target), *self._block(body), "end-loop")
                case ast.While(test, body):
                    yield from ("while", *self._value(test), "do", *self._block(body), "end-loop")
                case ast.If(test, body, otherwise):
                    yield from (*self._value(test), "if", *self._block(body))
                    yield from (*(["else", *self._block(otherwise)] if otherwise else []), "end-if")
                case _:
                    yield from (*self._value(statement), ";")

    def _value(self, node: ast.AST) -> list[str]:
        match node:
            case ast.Constant(str() as text):
                return [self.placeholders.literal(f'"{text.encode("unicode-escape").decode()}"')]
            case ast.Constant(value):
                return [self.placeholders.literal(repr(value).lower())]
            case ast.Name() | ast.Attribute():
                return self._path(node)
            case ast.Call(function, [argument]) if _dotted(function) in _WRAPPERS or (
                self.depth and _dotted(function) in ("wp.int32", "wp.float32", "int", "float")
            ):
                return self._value(argument)
            case ast.Call(function, arguments, keywords):
                count = len(arguments) + len(keywords)
                return [*self._values([*arguments, *keywords]), *self._value(function), f"call{count}"]
            case ast.keyword(name, value):
                return [*self._value(value), f"{name}="]
            case ast.Subscript(whole, index):
                indices = index.elts if isinstance(index, ast.Tuple) else [index]
                return [*self._values([whole, *indices]), f"index{len(indices)}"]
            case ast.BoolOp(operator, [first, *rest]):
                word = type(operator).__name__
                return [*self._value(first), *(token for it in rest for token in (word, *self._value(it))), "end-test"]
            case ast.IfExp(test, body, otherwise):
                return [*self._value(test), "?", *self._value(body), "or-else", *self._value(otherwise), "end-choice"]
        children = list(ast.iter_child_nodes(node))
        operands = [child for child in children if isinstance(child, ast.expr)]
        words = [
            type(child).__name__ for child in children if isinstance(child, ast.operator | ast.unaryop | ast.cmpop)
        ]
        return [*self._values(operands), *(words or [f"{type(node).__name__}{len(operands)}"])]

    def _values(self, nodes: Sequence[ast.AST]) -> list[str]:
        return [token for node in nodes for token in self._value(node)]

    def _path(self, node: ast.Name | ast.Attribute) -> list[str]:
        """A module's constant is written out where it is used."""
        known = self.placeholders
        path = _dotted(node) or ""
        root, last = path.partition(".")[0], path.rpartition(".")[2]
        if path and root not in self.locals:
            definition = self.definitions.get(path) or self.definitions.get(path.partition(".")[2])
            if last in known.cpp_names:
                return [known.name(last)]
            if definition is not None and self.depth < _DEEPEST_DEFINITION:
                self.depth += 1
                tokens = self._value(definition)
                self.depth -= 1
                return tokens
            if root in ("wp", "math") or path in _PYTHON_BUILTINS:
                return [path]
        if isinstance(node, ast.Name):
            return [known.name(node.id)]
        field = [known.name(node.attr), "field"] if node.attr in known.field_names else [f".{node.attr}"]
        return [*self._value(node.value), *field]
