"""Verdicts and rewards."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union

from kgen._errors import UsageError
from kgen._server import Server

Completion = Union[str, Sequence[Mapping[str, Any]]]


@dataclass(frozen=True)
class Verdict:
    """As a line of `kgen eval`'s verdicts. What cannot be judged is None."""

    exact: bool | None
    compiles: bool | None
    correct: bool | None
    reason: str
    detail: str
    stored_examples: int
    fresh_inputs: int
    tests_passed: int
    branches_reached: float | None
    reward: float | None


class Judge:
    """Compiles and runs completions in kgen's sandbox. The options are those of `kgen eval`."""

    def __init__(self, target: str = "cpp", *, jobs: int | None = None, **options: int | bool) -> None:
        self._options = {"target": target, **options}
        self._server = Server(jobs)
        self.score({}, [])  # So that a bad option is reported here.

    def score(self, record: Mapping[str, Any] | str, completions: Sequence[Completion]) -> list[Verdict]:
        """A verdict for each completion: a string, or a list of messages.

        The record may be its JSON, or a row of `problems`.
        """
        if isinstance(completions, str):
            raise UsageError("completions must be a list: put a single one in brackets")
        given = record if isinstance(record, str) else record.get("record", record)
        text = given if isinstance(given, str) else json.dumps(dict(given), default=_plain)
        verdicts = self._server.ask("score", options=self._options, record=text, completions=list(completions))
        return [Verdict(**verdict) for verdict in verdicts]

    def close(self) -> None:
        self._server.close()

    def __enter__(self) -> Judge:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _plain(value: Any) -> Any:
    """A table's row holds arrays where a record has lists."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


class Reward(Judge):
    """A reward function for TRL's GRPOTrainer. The dataset needs the column `record`, as `problems` gives it."""

    def __init__(self, target: str = "cpp", *, self_contained: bool = True, **options: Any) -> None:
        super().__init__(target, self_contained=self_contained, **options)
        self.__name__ = f"kgen_{target}"  # For TRL's logs.

    def __call__(
        self, prompts: Any = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None]:
        if len(columns.get("record", ())) != len(completions):
            raise UsageError("Reward needs a `record` for each completion: train on kgen.problems(), or add the column")
        groups = itertools.groupby(zip(columns.get("record", ()), completions), lambda pair: pair[0])
        return [it.reward for record, pairs in groups for it in self.score(record, [pair[1] for pair in pairs])]
