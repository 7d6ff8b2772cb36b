"""Warp's forward function as a list of statements, each a pattern with holes for its variables and names."""

import ast
import itertools
import re
from dataclasses import dataclass, field

from placeholders import Placeholders

# The holes of a pattern.
READ, NEW, NEW_POINTER, NEW_AGAIN, FUNCTION, FIELD, LABEL = "$", "@", "\\", "'", "?", "`", "#"
HOLES = re.compile(r"[$@\\'?`#]")

_PREAMBLE_LINES = 2
_DECLARATION = re.compile(r"^ +(const )?(\S.*?)(\*?) (var_\d+)(.*);$", re.MULTILINE)
_WORD = re.compile(r"\b(?:((?:start|end)_(?:for|while)_)\d+|[A-Za-z_]\w*)")


@dataclass(frozen=True)
class Declaration:
    type: str
    is_pointer: bool = False
    is_constant: bool = False
    initializer: str = ""


@dataclass
class Statement:
    pattern: str
    reads: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    made: list[str] = field(default_factory=list)
    loaded: set[int] = field(default_factory=set)  # Those of `reads` that are pointers, and loaded just before it.


class FunctionBody:
    def __init__(self, text: str, placeholders: Placeholders) -> None:
        head, _, body = text.partition("    // forward\n")
        self.rank = int(re.findall(r"launch_bounds_t<(\d)>", head)[0])
        self.declarations = {
            name: Declaration(kind, bool(star), bool(const), rest)
            for const, kind, star, name, rest in _DECLARATION.findall(head)
        }
        self.statements: list[Statement] = []
        self.quoted_lines: list[tuple[int, int]] = []  # Each quoted line, and how many statements came before it.
        self._placeholders = placeholders
        self._seen: set[str] = set()
        for code in map(str.strip, body.split("\n")[:-1]):
            if code.startswith("//"):
                line = int(code[code.rindex("<L ") + 3 : -1]) - _PREAMBLE_LINES
                self.quoted_lines.append((line, len(self.statements)))
            elif code and not code.startswith("assert("):  # It quotes the source, and is compiled away.
                self.statements.append(self._read(code))

    def _read(self, code: str) -> Statement:
        statement = Statement("")
        known = self._placeholders

        def hole(found: re.Match[str]) -> str:
            word = found[0]
            if found[1]:
                return found[1] + LABEL
            if word in known.field_names and code[: found.start()].endswith((".", "->")):
                statement.names.append(word)
                return FIELD
            if statement.made[-1:] == [word]:
                return NEW_AGAIN
            if word.startswith("var_"):
                declaration = self.declarations.get(word)
                if declaration is None or declaration.is_constant or word in self._seen:
                    statement.reads.append(word)
                    return READ
                self._seen.add(word)
                statement.made.append(word)
                return NEW_POINTER if declaration.is_pointer else NEW
            if word in known.python_names:
                statement.names.append(known.python_names[word])
                return FUNCTION
            return word

        statement.pattern = _WORD.sub(hole, code)
        return statement

    def canonical(self) -> list[object]:
        """Equal for two functions that differ only in comments, unused declarations and the names of variables."""
        numbers: dict[str, int] = {}

        def meaning(variable: str) -> object:
            declaration = self.declarations.get(variable)
            if declaration is None or declaration.is_constant:
                return declaration or variable
            return numbers.setdefault(variable, len(numbers)), declaration

        return [self.rank, *((it.pattern, it.names, [*map(meaning, it.reads + it.made)]) for it in self.statements)]


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _assigned_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Assign([target]) | ast.AugAssign(target) | ast.For(target):
            parts = target.elts if isinstance(target, ast.Tuple) else [target]
            return [part.id for part in parts if isinstance(part, ast.Name)]
    return []


def _until_block_ends(statements: list[Statement]) -> list[tuple[Statement, int]]:
    """Each with its depth in braces."""
    depths = itertools.accumulate(it.pattern.count("{") - it.pattern.count("}") for it in statements)
    return list(itertools.takewhile(lambda pair: pair[1] >= 0, zip(statements, depths, strict=True)))


def guess_names(body: FunctionBody, kernel: ast.FunctionDef) -> tuple[dict[str, str], list[tuple[int, str]]]:
    """The Python name of each variable that has one, and where each named constant is set.

    The guess comes from the lines that Warp quotes. A wrong one makes the pair harder to learn, but not untrue.
    """
    by_line = {node.lineno: node for node in ast.walk(kernel) if isinstance(node, ast.stmt)}
    starts: list[tuple[ast.stmt, int]] = []
    for line, position in body.quoted_lines:
        if line in by_line and (not starts or starts[-1][0] is not by_line[line]):
            starts.append((by_line[line], position))
    names = {f"var_{parameter.arg}": parameter.arg for parameter in kernel.args.args}
    constants = []
    highest = -1
    ends = [position for _, position in starts[1:]] + [len(body.statements)]
    for (source, start), end in zip(starts, ends, strict=True):
        targets = _assigned_names(source)
        if targets and isinstance(source, ast.Assign) and _is_literal(source.value):
            highest += 1
            if body.declarations.get(f"var_{highest}", Declaration("")).is_constant:
                names[f"var_{highest}"] = targets.pop()
                constants.append((start, f"var_{highest}"))
        statements = body.statements[start:end]
        own = _until_block_ends(statements) if targets else []
        results = next((it.made for it, depth in reversed(own) if it.made and depth == 0), [])
        if len(results) == len(targets):
            names.update(zip(results, targets, strict=True))
        for merge in statements[len(own) :]:
            if merge.pattern.startswith(f"{NEW} = wp::where("):
                names.update((merge.made[0], names[it]) for it in merge.reads[1:] if it in names)
        numbers = (variable[4:] for it in statements for variable in it.reads + it.made)
        highest = max([highest, *(int(number) for number in numbers if number.isdigit())])
    return names, constants
