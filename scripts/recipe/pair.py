"""One record as the model sees it."""

import ast
from functools import cached_property

from function_body import FunctionBody
from placeholders import Placeholders, Record
from prompt import PromptWriter, find_kernel
from restore import Malformed, restore
from shorten import shorten


class Pair:
    def __init__(self, record: Record) -> None:
        self.record = record
        self._tree = ast.parse(record["python_source"])
        self._placeholders = Placeholders(record)
        self.prompt = PromptWriter(self._tree, self._placeholders).tokens()

    @cached_property
    def answer(self) -> list[str]:
        """The reference. Its placeholders are a copy, so that a model's answer learns nothing from it."""
        known = self._placeholders.copy()
        return shorten(FunctionBody(self.record["cpp_forward"], known), find_kernel(self._tree, known.kernel), known)

    def cpp(self, answer: list[str]) -> str:
        """Raises Malformed."""
        return restore(answer, self._placeholders)

    def is_restored(self) -> bool:
        """Whether its own answer gives back every statement of the reference."""
        try:
            texts = self.record["cpp_forward"], self.cpp(self.answer)
        except Malformed:
            return False
        original, again = (FunctionBody(text, self._placeholders).canonical() for text in texts)
        return original == again
