"""Verdicts and rewards."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union

from kgen._errors import UsageError
from kgen._server import Server
from kgen._values import plain

Completion = Union[str, Sequence[Mapping[str, Any]], None]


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
    """Compiles and runs completions in kgen's sandbox. The options are those of `kgen eval`.

    A row is scored by its own task and target. `task` and `target` are for records that name none, and are
    "translate" and "cpp" by default.
    """

    def __init__(self, target: str | None = None, *, jobs: int | None = None, **options: Any) -> None:
        self._options = {"target": target, **options}
        self._server = Server(jobs)
        self._check(self._server.ask("score", options=self._options)["obstacle"])

    def score(self, record: Mapping[str, Any] | str, completions: Sequence[Completion]) -> list[Verdict]:
        """A verdict for each completion: a string, or a list of messages. Anything else is an empty answer.

        The record may be its JSON, or a row of `problems`.
        """
        return self._score(_problem_text(record), _listed("completions", completions))[0]

    def close(self) -> None:
        self._server.close()

    def __enter__(self) -> Judge:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check(self, obstacle: str | None) -> None:
        """A verdict says whether an answer compiles, even where this machine cannot run it."""

    def _score(self, problem: str, completions: list[Any]) -> tuple[list[Verdict], str | None]:
        # Other objects would be sent as their str(), and be taken for code.
        answers = [it if isinstance(it, (Sequence, Mapping)) or hasattr(it, "tolist") else None for it in completions]
        reply = self._server.ask("score", options=self._options, problem=problem, completions=answers)
        return [Verdict(**verdict) for verdict in reply["verdicts"]], reply["obstacle"]


class Reward(Judge):
    """A reward function for TRL's GRPOTrainer. The dataset needs the column `record`, as `problems` gives it.

    The reward is None, which TRL leaves out, where the record or the machine keeps an answer from being judged.
    """

    def __init__(self, target: str | None = None, **options: Any) -> None:
        self._can_judge = False
        super().__init__(target, **options)
        self.__name__ = "kgen" if target is None else f"kgen_{target}"  # For TRL's logs.

    def __call__(
        self, prompts: Any = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None]:
        answers, records = _listed("completions", completions), _listed("`record`", columns.get("record", ()))
        if len(records) != len(answers):
            raise UsageError("Reward needs a `record` for each completion: train on kgen.problems(), or add the column")
        for index, (prompt, answer) in enumerate(zip(prompts if isinstance(prompts, list) else (), answers)):
            if isinstance(prompt, str) and isinstance(answer, str):  # Its end may open the answer's reasoning.
                answers[index] = {"prompt": prompt[-100:], "completion": answer}
        problems = [_problem_text({"record": record}) for record in records]
        groups = itertools.groupby(zip(problems, answers), lambda pair: pair[0])
        replies = [self._score(problem, [answer for _, answer in pairs]) for problem, pairs in groups]
        self._can_judge = self._can_judge or any(obstacle is None for _, obstacle in replies)
        for _, obstacle in replies:
            self._check(obstacle)
        return [verdict.reward for verdicts, _ in replies for verdict in verdicts]

    def _check(self, obstacle: str | None) -> None:
        if obstacle is not None and not self._can_judge:
            self.close()
            raise UsageError(f"this Reward can judge nothing here: {obstacle}")


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable):
        raise UsageError(f"{name} must be a list, not {type(values).__name__}: put a single one in brackets")
    return list(values)


def _problem_text(problem: Any) -> str:
    """The JSON of a record, or of a row with its record alone."""
    is_row = hasattr(problem, "keys") and "record" in problem
    record = problem["record"] if is_row else problem
    if not isinstance(record, str) and not hasattr(record, "keys"):
        raise UsageError(f"a `record` is {record!r}: each must be a record or its JSON, as kgen.problems() gives it")
    text = record if isinstance(record, str) else json.dumps(plain(dict(record)))
    return json.dumps({"record": text}) if is_row else text
