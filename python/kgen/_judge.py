"""Verdicts and rewards."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union

from kgen._cuda import Cost
from kgen._curriculum import Curriculum, checked_curriculum
from kgen._errors import UsageError
from kgen._server import Server
from kgen._values import listed, problem_text

Completion = Union[str, Sequence[Mapping[str, Any]], None]
Row = Union[Mapping[str, Any], str]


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
    cost: Cost | None  # Of a whole CUDA program that is correct.


class Judge:
    """Compiles and runs completions in kgen's sandbox, on every core. The options are those of `kgen eval`.

    A row is scored by its own task and target. `task` and `target` are for records that name none, and are
    "translate" and "cpp" by default. Threads and coroutines may share a judge.
    """

    def __init__(self, target: str | None = None, *, jobs: int | None = None, **options: Any) -> None:
        self._options = {"target": target, **options}
        self._server = Server(jobs)
        self._check(self._server.ask("score", options=self._options, groups=[{}]))

    def score(self, record: Row, completions: Sequence[Completion], *, seed: int | None = None) -> list[Verdict]:
        """A verdict for each completion: a string, or a list of messages. Anything else is an empty answer.

        The record may be its JSON, or a row of `problems`. A `seed` takes the place of the judge's.
        """
        return self._score(_Batch.for_one(record, completions), seed)

    def score_batch(
        self, records: Sequence[Row], completions: Sequence[Completion], *, seed: int | None = None
    ) -> list[Verdict]:
        """A verdict for each completion, on the record at the same place."""
        return self._score(_Batch.of_pairs(records, completions), seed)

    async def score_async(
        self, record: Row, completions: Sequence[Completion], *, seed: int | None = None
    ) -> list[Verdict]:
        return await self._score_async(_Batch.for_one(record, completions), seed)

    async def score_batch_async(
        self, records: Sequence[Row], completions: Sequence[Completion], *, seed: int | None = None
    ) -> list[Verdict]:
        return await self._score_async(_Batch.of_pairs(records, completions), seed)

    def close(self) -> None:
        self._server.close()

    def __enter__(self) -> Judge:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check(self, replies: list[dict[str, Any]]) -> None:
        """A verdict says whether an answer compiles, even where this machine cannot run it."""

    def _score(self, batch: _Batch, seed: int | None) -> list[Verdict]:
        return self._verdicts(batch, self._server.ask("score", **self._request(batch, seed)))

    async def _score_async(self, batch: _Batch, seed: int | None) -> list[Verdict]:
        return self._verdicts(batch, await self._server.ask_async("score", **self._request(batch, seed)))

    def _request(self, batch: _Batch, seed: int | None) -> dict[str, Any]:
        groups = [{"problem": problem, "completions": answers} for problem, answers in batch.groups.items()]
        return {"options": self._options if seed is None else self._options | {"seed": seed}, "groups": groups}

    def _verdicts(self, batch: _Batch, replies: list[dict[str, Any]]) -> list[Verdict]:
        self._check(replies)
        verdicts = {problem: iter(reply["verdicts"]) for problem, reply in zip(batch.groups, replies)}
        return [_verdict(next(verdicts[problem])) for problem in batch.problems]


class Reward(Judge):
    """A reward function for TRL's GRPOTrainer. The dataset needs the column `record`, as `problems` gives it.

    The reward is None, which TRL leaves out, where the record or the machine keeps an answer from being judged.
    """

    def __init__(self, target: str | None = None, *, curriculum: Curriculum | None = None, **options: Any) -> None:
        self._curriculum = checked_curriculum(curriculum)
        self._can_judge = False
        super().__init__(target, **options)
        self.__name__ = "kgen" if target is None else f"kgen_{target}"  # For TRL's logs.
        self._can_judge = False  # Rows may name other targets than the one that was checked.

    def __call__(
        self, prompts: Any = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None]:
        return [it.reward for it in self._score(_Batch.of_columns(prompts, completions, columns), None)]

    async def call_async(
        self, prompts: Any = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None]:
        return [it.reward for it in await self._score_async(_Batch.of_columns(prompts, completions, columns), None)]

    def _verdicts(self, batch: _Batch, replies: list[dict[str, Any]]) -> list[Verdict]:
        verdicts = super()._verdicts(batch, replies)
        if self._curriculum:
            self._curriculum.report(batch.problems, [it.reward for it in verdicts])
        return verdicts

    def _check(self, replies: list[dict[str, Any]]) -> None:
        self._can_judge = self._can_judge or any("obstacle" not in reply for reply in replies)
        if replies and not self._can_judge:
            self.close()
            raise UsageError(f"this Reward can judge nothing here: {replies[0]['obstacle']}")


class _Batch:
    """Completions, grouped by the text of their problem."""

    def __init__(self, problems: list[str], completions: list[Any]) -> None:
        self.problems = problems
        self.groups: dict[str, list[Any]] = {}
        for problem, it in zip(problems, completions):
            # Other objects would be sent as their str(), and be taken for code.
            answer = it if isinstance(it, (Sequence, Mapping)) or hasattr(it, "tolist") else None
            self.groups.setdefault(problem, []).append(answer)

    @classmethod
    def for_one(cls, record: Any, completions: Any) -> _Batch:
        problem, answers = problem_text(record), listed("completions", completions)
        batch = cls([problem] * len(answers), answers)
        batch.groups.setdefault(problem, [])  # A bad record is an error even without completions.
        return batch

    @classmethod
    def of_pairs(cls, records: Any, completions: Any) -> _Batch:
        records, answers = listed("records", records), listed("completions", completions)
        if len(records) != len(answers):
            raise UsageError(f"each completion needs a record, but there are {len(answers)} and {len(records)}")
        return cls(_each_once(problem_text, records), answers)

    @classmethod
    def of_columns(cls, prompts: Any, completions: Any, columns: Mapping[str, Any]) -> _Batch:
        answers, records = listed("completions", completions), listed("`record`", columns.get("record", ()))
        if len(records) != len(answers):
            raise UsageError("Reward needs a `record` for each completion: train on kgen.problems(), or add the column")
        for index, (prompt, answer) in enumerate(zip(prompts if isinstance(prompts, list) else (), answers)):
            if isinstance(prompt, str) and isinstance(answer, str):  # Its end may open the answer's reasoning.
                answers[index] = {"prompt": prompt[-100:], "completion": answer}
        return cls(_each_once(lambda record: problem_text({"record": record}), records), answers)


def _each_once(to_text: Callable[[Any], str], records: list[Any]) -> list[str]:
    """A batch repeats each record, and a record is long."""
    keys = [record if isinstance(record, str) else id(record) for record in records]
    texts = {key: to_text(record) for key, record in dict(zip(keys, records)).items()}
    return [texts[key] for key in keys]


def _verdict(fields: dict[str, Any]) -> Verdict:
    cost: Any = fields["cost"] and Cost(**fields["cost"])
    return Verdict(**fields | {"cost": cost})
