"""Inspect tasks. The wheel's entry point registers them, as in `inspect eval kgen/problems`."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import solver

import kgen
from kgen._values import whole_number
from kgen.adapters._rows import finite, messages_of

_MESSAGES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}


@task  # type: ignore[untyped-decorator]
def problems(count: int = 100, turns: int = 1, split: str = "test", **options: Any) -> Any:
    """The first `count` rows of kgen.problems, with its options."""
    rows = itertools.islice(kgen.problems(split=split, **options), whole_number("count", count, 1))
    return task_of(list(rows), turns)


def task_of(rows: Sequence[Mapping[str, Any]], turns: int = 1, **options: Any) -> Any:
    """A Task of any rows. The options are those of Environment."""
    samples = [
        Sample(
            [_MESSAGES[message["role"]](content=message["content"]) for message in messages_of(row)],
            metadata={name: row[name] for name in ("id", "category", "record") if name in row},
        )
        for row in finite(rows)
    ]
    return Task(samples, solver=with_feedback(turns, options), scorer=hidden_tests(turns, options))


@solver  # type: ignore[untyped-decorator]
def with_feedback(turns: int, options: dict[str, Any]) -> Any:
    environment = kgen.Environment(turns, **options)

    async def solve(state: Any, generate: Any) -> Any:
        episode = _episode(environment, state)
        for _ in range(turns - 1):
            state = await generate(state)
            step = await episode.step_async(state.output.completion)
            if step.done:
                return state
            state.messages.append(ChatMessageUser(content=step.feedback))
        return await generate(state)

    return solve


@scorer(metrics={"correct": [mean(), stderr()], "reward": [mean(), stderr()]})  # type: ignore[untyped-decorator]
def hidden_tests(turns: int, options: dict[str, Any]) -> Any:
    """Judges the last `turns` answers afresh, so it suits any solver, a sample that met a limit, and a saved log."""
    environment = kgen.Environment(turns, **options)

    async def score(state: Any, target: Any) -> Any:
        episode = _episode(environment, state)
        answers = [it.text for it in state.messages if it.role == "assistant" and it.source != "input"]
        for answer in answers[-turns:]:
            if not episode.done:
                await episode.step_async(answer)
        step = await asyncio.to_thread(episode.finish)
        notes = {"explanation": step.feedback, "metadata": {"reason": step.reason, "turns": episode.turn}}
        if step.reward is None:
            return Score.unscored(**notes)
        return Score(value={"correct": float(step.reason == "correct"), "reward": step.reward}, **notes)

    return score


def _episode(environment: kgen.Environment, state: Any) -> kgen.Episode:
    return environment.start({"prompt": state.input_text, "record": state.metadata["record"]})
