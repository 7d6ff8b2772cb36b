"""The author's names and numbers in one pair, and the numbered tokens that stand for them."""

import copy
import re
from typing import Any

Record = dict[str, Any]

_STRUCT = re.compile(r"^struct (\w+)\s*\{\n((?:    [^\n(]+;\n)*)", re.MULTILINE)
_HELPER = re.compile(
    r"^static (?:WP_\w+ |CUDA_CALLABLE )*(.+) (?!adj_|replay_)(\w+_\d+)\(\n([^{]*)\)\n\{", re.MULTILINE
)
_SMALL_INTEGERS = {str(number) for number in range(10)} | {"true", "false"}


def _stem(cpp_name: str) -> str:
    """As Python has it: without Warp's number or hash, and without the class around it."""
    return cpp_name.rpartition("_")[0].rpartition("__")[2]


def _members(body: str) -> dict[str, str]:
    return {name: kind for kind, name in re.findall(r"    (.+) (\w+);", body)}


class Placeholders:
    """Reads only the declarations in the record's support, which the task gives with the source."""

    def __init__(self, record: Record) -> None:
        self.kernel: str = record["metadata"]["kernel_name"]
        structs = {name: _members(body) for name, body in _STRUCT.findall(record["cpp_support"])}
        self.parameters = structs.pop(f"wp_args_{self.kernel}")
        self.fields = {_stem(name): members for name, members in structs.items()}
        self.field_names = {field for members in structs.values() for field in members}
        self.results: dict[str, list[str]] = {}
        self.cpp_names = {_stem(name): name for name in structs}
        for result, name, parameters in _HELPER.findall(record["cpp_support"]):
            self.cpp_names.setdefault(_stem(name), name)
            self.results.setdefault(_stem(name), re.findall(r"    (.+) & ret_\d", parameters) or [result])
        self.python_names = {cpp: python for python, cpp in self.cpp_names.items()}
        self._tokens: dict[str, str] = {}
        self._counts = {"N": 0, "L": 0}
        self.texts: dict[str, str] = {}

    def copy(self) -> "Placeholders":
        other = copy.copy(self)
        other._tokens, other._counts, other.texts = dict(self._tokens), dict(self._counts), dict(self.texts)
        return other

    def _numbered(self, letter: str, text: str) -> str:
        if text not in self._tokens:
            token = self._tokens[text] = f"{letter}{self._counts[letter]}"
            self._counts[letter] += 1
            self.texts[token] = text
        return self._tokens[text]

    def name(self, text: str) -> str:
        return self._numbered("N", text)

    def literal(self, text: str) -> str:
        return f"#{text}" if text in _SMALL_INTEGERS else self._numbered("L", text)

    def known_literal(self, text: str) -> str:
        """A number that the prompt lacks has to be spelled out."""
        return self._tokens.get(text, f"#{text}")

    def type_tokens(self, cpp_type: str) -> list[str]:
        if found := re.fullmatch(r"wp::array_t<(.*)>", cpp_type):
            return ["array", *self.type_tokens(found[1])]
        return [self.name(self.python_names[cpp_type])] if cpp_type in self.python_names else [f":{cpp_type}"]
