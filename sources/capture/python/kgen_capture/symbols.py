"""The top-level names of a standalone source. They are chosen last, once every clash is known."""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(eq=False)
class Symbol:
    wish: str
    definition: "Text" = field(default_factory=list)
    is_block: bool = False  # A function or class, which has empty lines around it.
    stands_for: "Symbol | None" = None  # An alias, which is dropped if its own name is taken.
    members: "dict[str, Text]" = field(default_factory=dict)  # Of a class that holds only constants.
    avoid: set[str] = field(default_factory=set)  # Variables that would hide it.
    name: str = ""


# Source in which the names of symbols are still open.
Text = list[str | Symbol]


def joined(separator: str, texts: Iterable[Text]) -> Text:
    result: Text = []
    for index, text in enumerate(texts):
        result += [separator, *text] if index else text
    return result


def render(text: Text) -> str:
    return "".join(part if isinstance(part, str) else part.name for part in text)


def _candidates(wish: str) -> Iterator[str]:
    return itertools.chain([wish], (f"{wish}_{number}" for number in itertools.count(2)))


class Symbols:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.reserved = {"wp", "float", "int", "bool"}  # Names that must go on meaning a builtin, or nothing.
        self._by_key: dict[Hashable, Symbol] = {}

    def get(self, key: Hashable, wish: str) -> tuple[Symbol, bool]:
        """The symbol, and whether it is new, in which case the caller defines it."""
        is_new = key not in self._by_key
        return self._by_key.setdefault(key, Symbol(wish)), is_new

    def need_import(self, line: str) -> None:
        self.imports.add(line)
        self.reserved.add(line.split()[-1])

    def module_text(self, kernel: Symbol) -> str:
        """Each definition that the kernel needs, after those that it needs in turn."""
        ordered: list[Symbol] = []
        self._visit(kernel, set(), ordered)
        self._choose_names(ordered)
        lines = "".join(f"{line}\n" for line in sorted(self.imports, key=lambda line: (line[0] == "f", line)))
        pieces = [(lines, True)] if lines else []
        for symbol in ordered:
            if symbol.definition and (symbol.stands_for is None or symbol.name != symbol.stands_for.name):
                members = (f"    {name} = {render(value)}\n" for name, value in symbol.members.items())
                pieces.append((render(symbol.definition).rstrip() + "\n" + "".join(members), symbol.is_block))
        text = pieces[0][0]
        for (_, after_block), (piece, is_block) in itertools.pairwise(pieces):
            text += "\n\n" + piece if after_block or is_block else piece
        return text

    def _visit(self, symbol: Symbol, seen: set[Symbol], ordered: list[Symbol]) -> None:
        seen.add(symbol)
        parts = itertools.chain(symbol.definition, *symbol.members.values())
        for needed in sorted((part for part in parts if isinstance(part, Symbol)), key=lambda part: part.is_block):
            if needed not in seen:
                self._visit(needed, seen, ordered)
        ordered.append(symbol)

    def _choose_names(self, ordered: list[Symbol]) -> None:
        """The kernel and what is nearest to it keep their names."""
        taken = set(self.reserved)
        for symbol in sorted(reversed(ordered), key=lambda symbol: symbol.stands_for is not None):
            free = (name for name in _candidates(symbol.wish) if name not in taken and name not in symbol.avoid)
            symbol.name = next(free)
            if symbol.stands_for is not None and symbol.name != symbol.wish:
                symbol.name = symbol.stands_for.name
            taken.add(symbol.name)
