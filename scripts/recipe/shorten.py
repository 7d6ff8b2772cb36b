"""Warp's forward function as tokens for a stack machine, which restore.py turns back into C++.

    x[i] * k    N0 N1 <\\ = wp::address($, $);> :wp::float32 load N2 <@ = wp::mul($, $);> :wp::float32

A pattern takes its operands from the stack, and the types of its new variables follow it. `= N3` names the value on
top, and `^` steps back to a name's earlier value. `t` names what Python left unnamed until its block ends, and `u` for
longer.
"""

import ast
from collections import Counter
from dataclasses import dataclass

from function_body import NEW, Declaration, FunctionBody, Statement, guess_names
from placeholders import Placeholders
from restore import Versions, implied_type


@dataclass(frozen=True)
class _Use:
    variable: str


@dataclass(frozen=True)
class _Naming:
    variable: str


_Item = str | _Use | _Naming


class _NeedsName(Exception):
    """The stack cannot bring this variable to its use."""


def _is_implied_load(body: FunctionBody, load: Statement, makers: dict[str, Statement]) -> bool:
    """Whether its other operands are those that restoring gives it."""
    if not load.pattern.startswith(f"{NEW} = wp::load("):
        return False
    maker = makers.get(load.reads[0])
    if maker is None or "= wp::address(" not in maker.pattern:
        return len(load.reads) == 1
    rank = Declaration("wp::int32", False, True, f" = {len(maker.reads) - 1}")
    return len(load.reads) == 3 and load.reads[1] == maker.reads[0] and body.declarations[load.reads[2]] == rank


def _fold_loads(body: FunctionBody) -> list[Statement]:
    """The loads that stand just before a call, in the order of its operands, become marks on those."""
    uses = Counter(variable for it in body.statements for variable in it.reads)
    makers = {variable: it for it in body.statements for variable in it.made}
    kept: list[Statement] = []
    for original in body.statements:
        statement = Statement(original.pattern, list(original.reads), original.names, original.made)
        for place in reversed(range(len(statement.reads))):
            variable = statement.reads[place]
            if (
                kept
                and kept[-1].made == [variable]
                and uses[variable] == 1
                and _is_implied_load(body, kept[-1], makers)
            ):
                statement.reads[place] = kept.pop().reads[0]
                statement.loaded.add(place)
        kept.append(statement)
    return kept


class _Shortener:
    def __init__(self, body: FunctionBody, kernel: ast.FunctionDef, placeholders: Placeholders) -> None:
        self.body, self.known = body, placeholders
        names, constants = guess_names(body, kernel)
        self.names = {variable: placeholders.name(name) for variable, name in names.items()}
        self.statements = _fold_loads(body)
        position_of = {id(it.names): position for position, it in enumerate(self.statements)}
        self.constants_before: dict[int, list[str]] = {}
        for start, variable in constants:
            later = (position_of.get(id(it.names)) for it in body.statements[start:])
            self.constants_before.setdefault(next((it for it in later if it is not None), -1), []).append(variable)
        uses = Counter(variable for it in self.statements for variable in it.reads)
        for statement in self.statements:
            for variable in statement.made:
                if uses[variable] != 1 or len(statement.made) > 1:
                    self.names.setdefault(variable, "t")

    def tokens(self) -> list[str]:
        while True:
            try:
                return [f"rank{self.body.rank}", *self._spelled(self._items())]
            except _NeedsName as need:
                self.names[need.args[0]] = "u" if need.args[0] in self.names else "t"

    def _constant(self, variable: str) -> list[_Item]:
        declaration = self.body.declarations[variable]
        text = declaration.initializer.removeprefix(" = ")
        cast = [] if declaration.type == implied_type(text) else ["as", *self.known.type_tokens(declaration.type)]
        return [self.known.known_literal(text.removeprefix("-")), *(["neg"] if text[0] == "-" else []), *cast]

    def _items(self) -> list[_Item]:
        items: list[_Item] = []
        stack: list[tuple[str, int]] = []  # Each value, and where the items that compute it start.
        for position, statement in enumerate(self.statements):
            for variable in self.constants_before.get(position, ()):
                items += [*self._constant(variable), _Naming(variable)]
            start = self._push_operands(statement, items, stack)
            items += [*map(self.known.name, statement.names), f"<{statement.pattern}>"]
            for variable in statement.made:
                declaration = self.body.declarations[variable]
                items += self.known.type_tokens(declaration.type)
                items += [f"init{declaration.initializer}"] if declaration.initializer else []
                if variable in self.names:
                    items.append(_Naming(variable))
                else:
                    stack.append((variable, start))
        return items

    def _push_operands(self, statement: Statement, items: list[_Item], stack: list[tuple[str, int]]) -> int:
        """Puts the other operands between those that are on the stack already. Returns where the first starts."""
        end = len(items)
        for place, variable in reversed(list(enumerate(statement.reads))):
            mark: list[_Item] = ["load"] if place in statement.loaded else []
            if variable in self.names:
                items[end:end] = [_Use(variable), *mark]
            elif self.body.declarations[variable].is_constant:
                items[end:end] = self._constant(variable)
            elif stack[-1][0] == variable:
                items[end:end] = mark
                end = stack.pop()[1]
            else:
                raise _NeedsName(variable)
        return end

    def _spelled(self, items: list[_Item]) -> list[str]:
        versions = Versions(self.known)
        tokens = []
        for position, item in enumerate(items):
            if isinstance(item, _Naming):
                versions.add(self.names[item.variable], item.variable)
                tokens += ["=", self.names[item.variable]]
            elif isinstance(item, _Use):
                name = self.names[item.variable]
                if item.variable not in versions.of(name):
                    raise _NeedsName(self._culprit(item, items[position:]))
                tokens += [name, *"^" * versions.of(name)[::-1].index(item.variable)]
            else:
                versions.follow(item)
                tokens.append(item)
        return tokens

    def _culprit(self, use: _Use, later: list[_Item]) -> str:
        """Either its block has ended, or it was put before a value that is computed earlier than itself."""
        if _Naming(use.variable) not in later:
            return use.variable
        readers = (it.reads for it in self.statements if use.variable in it.reads)
        declared = self.body.declarations
        return next(it for reads in readers for it in reads if it not in self.names and not declared[it].is_constant)


def shorten(body: FunctionBody, kernel: ast.FunctionDef, placeholders: Placeholders) -> list[str]:
    return _Shortener(body, kernel, placeholders).tokens()
