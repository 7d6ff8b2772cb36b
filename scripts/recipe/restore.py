"""C++ from the tokens of shorten.py. Every statement and type comes from the tokens, and none is worked out here."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass

from function_body import FIELD, FUNCTION, HOLES, LABEL, NEW, NEW_AGAIN, NEW_POINTER, READ
from placeholders import Placeholders

_HEAD = """template <bool wp_linear_contiguous>
static void {kernel}_cpu_kernel_forward(wp::launch_bounds_t<{rank}> dim, size_t task_index, wp_args_{kernel} *_wp_args)
{{
    static constexpr bool wp_linear_tid = wp_linear_contiguous;
"""


class Malformed(Exception):
    """The tokens are no program."""


def implied_type(literal: str) -> str:
    if literal in ("true", "false"):
        return "bool"
    return "wp::str" if literal[0] == '"' else "wp::int32" if re.fullmatch(r"-?\d+", literal) else "wp::float32"


class Versions:
    """The variables that each name has stood for, oldest first."""

    def __init__(self, placeholders: Placeholders) -> None:
        self._variables: dict[str, list[str]] = defaultdict(list)
        self._block_starts: list[int] = []
        for token, text in placeholders.texts.items():
            if text in placeholders.parameters:
                self.add(token, f"var_{text}")

    def add(self, name: str, variable: str) -> None:
        self._variables[name].append(variable)

    def of(self, name: str) -> list[str]:
        return self._variables[name]

    def follow(self, token: str) -> None:
        if token == "<}>":
            del self._variables["t"][self._block_starts.pop() :]
        elif token.endswith("{>"):
            self._block_starts.append(len(self._variables["t"]))


@dataclass
class _Value:
    name: str = ""  # Its token, if it was pushed by name.
    older: tuple[str, ...] = ()  # The variables that it may be. It is the last.
    literal: str = ""
    type: str = ""
    is_loaded: bool = False


class _Restorer:
    def __init__(self, tokens: list[str], placeholders: Placeholders) -> None:
        self.tokens, self.known = deque(tokens), placeholders
        self.versions = Versions(placeholders)
        self.stack: list[_Value] = []
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.loads: dict[str, tuple[str, list[str]]] = {}  # For each pointer: the type, and its address's operands.
        self.loops: list[int] = []

    def text(self) -> str:
        rank = int(self.tokens.popleft().removeprefix("rank"))
        while self.tokens:
            self._step(self.tokens.popleft())
        if self.stack:
            raise Malformed("a value is left over")
        arguments = [f"{kind} var_{name} = _wp_args->{name};" for name, kind in self.known.parameters.items()]
        lines = [*arguments, *self.declarations, "// forward", *self.lines]
        return _HEAD.format(kernel=self.known.kernel, rank=rank) + "".join(f"    {line}\n" for line in lines) + "}"

    def _step(self, token: str) -> None:
        if token[0] == "<":
            self._statement(token[1:-1])
        elif token == "=":
            self.versions.add(self.tokens.popleft(), self._variable(self.stack.pop()))
        elif token == "^":
            self.stack[-1].older = self.stack[-1].older[:-1]
        elif token == "load":
            self.stack[-1].is_loaded = True
        elif token == "neg":
            self.stack[-1].literal = "-" + self.stack[-1].literal
        elif token == "as":
            self.stack[-1].type = self._type()
        elif token[0] in "#L":
            self.stack.append(_Value(literal=token[1:] if token[0] == "#" else self.known.texts[token]))
        else:
            self.stack.append(_Value(token, tuple(self.versions.of(token))))

    def _type(self) -> str:
        token = self.tokens.popleft()
        if token == "array":
            return f"wp::array_t<{self._type()}>"
        return token[1:] if token[0] == ":" else self.known.cpp_names[self.known.texts[token]]

    def _declare(self, kind: str, initializer: str = "") -> str:
        self.declarations.append(f"{kind} var_{len(self.declarations)}{initializer};")
        return f"var_{len(self.declarations) - 1}"

    def _variable(self, value: _Value) -> str:
        if value.literal:
            return self._declare(f"const {value.type or implied_type(value.literal)}", f" = {value.literal}")
        if not value.is_loaded:
            return value.older[-1]
        kind, address = self.loads[value.older[-1]]
        rest = [address[0], self._variable(_Value(literal=str(len(address) - 1)))] if address else []
        result = self._declare(kind)
        self.lines.append(f"{result} = wp::load({', '.join([value.older[-1], *rest])});")
        return result

    def _take(self, count: int) -> list[_Value]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _make(self, is_pointer: bool, address: list[str]) -> str:
        kind = self._type()
        initializer = self.tokens.popleft()[4:] if self.tokens and self.tokens[0].startswith("init") else ""
        variable = self._declare(kind + "*" * is_pointer, initializer)
        if is_pointer:
            self.loads[variable] = kind, address
        self.stack.append(_Value(older=(variable,)))
        if self.tokens and self.tokens[0] == "=":
            self._step(self.tokens.popleft())
        return variable

    def _statement(self, pattern: str) -> None:
        names = deque(self.known.texts[it.name] for it in self._take(pattern.count(FUNCTION) + pattern.count(FIELD)))
        operands = [self._variable(value) for value in self._take(pattern.count(READ))]
        unread = deque(operands)
        if pattern.startswith("start_"):
            self.loops.append(len(self.lines))

        def filled(found: re.Match[str]) -> str:
            if found[0] in (NEW, NEW_POINTER):
                return self._make(found[0] == NEW_POINTER, operands if "= wp::address(" in pattern else [])
            if found[0] == NEW_AGAIN:
                return f"var_{len(self.declarations) - 1}"
            if found[0] == FUNCTION:
                return str(self.known.cpp_names[names.popleft()])
            return str(self.loops[-1]) if found[0] == LABEL else (names if found[0] == FIELD else unread).popleft()

        self.lines.append(HOLES.sub(filled, pattern))
        self.versions.follow(f"<{pattern}>")
        if pattern.startswith("end_"):
            self.loops.pop()


def restore(tokens: list[str], placeholders: Placeholders) -> str:
    """Raises Malformed."""
    try:
        return _Restorer(tokens, placeholders).text()
    except (LookupError, ValueError) as error:
        raise Malformed(f"a token lacks what it needs: {error!r}") from error
