"""Several turns in TRL's GRPOTrainer. For one turn, kgen.Reward is all that it needs."""

from __future__ import annotations

import asyncio
import json
from functools import partial
from typing import Any

from kgen import Environment, Error, UsageError


def several_turns(turns: int = 4, **options: Any) -> dict[str, Any]:
    """Keyword arguments for GRPOTrainer, which give the model a tool to try its answers with.

    The rows must be chats, and the model's template must know tools. The options are those of Environment.
    """
    return {"environment_factory": partial(_Rollout, Environment(turns, **options)), "reward_funcs": kgen}


async def kgen(environments: list[_Rollout], completions: list[Any], **_: Any) -> list[float | None]:
    """The reward function. TRL's logs go by its name."""
    return await asyncio.gather(*(rollout._reward(chat[-1]) for rollout, chat in zip(environments, completions)))


class _Rollout:
    """TRL shows the model each public method but `reset` as a tool, with its docstring."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def reset(self, /, **row: Any) -> str:
        if isinstance(row.get("prompt"), str):
            raise UsageError("TRL needs chats for several turns: use kgen.problems(chat=True)")
        self._episode = self._environment.start(row)
        self._failure: Error | None = None
        self._lock = asyncio.Lock()  # TRL runs the calls of one message at once.
        tries = "1 try" if self._environment.turns == 1 else f"{self._environment.turns} tries"
        return f"\n\nSend your answer with the tool `submit`. You have {tries}."

    async def submit(self, answer: str) -> str:
        """Tests an answer, and says what is wrong with it.

        Args:
            answer: The whole answer.
        """
        async with self._lock:
            if self._episode.done:
                return "There are no more tries."
            try:
                # A model may send the JSON that a task asks for as it is.
                step = await self._episode.step_async(answer if isinstance(answer, str) else json.dumps(answer))
            except Error as error:  # TRL would only show it to the model, and train on.
                self._failure = error
                raise
            return f"{step.feedback}\n\nThere are no more tries." if step.done else step.feedback

    async def _reward(self, last: dict[str, Any]) -> float | None:
        if self._failure:
            raise self._failure
        if not self._episode.done and last.get("role") == "assistant" and not last.get("tool_calls"):
            await self._episode.step_async([last])  # An answer outside the tool counts too.
        return (await asyncio.to_thread(self._episode.finish)).reward
