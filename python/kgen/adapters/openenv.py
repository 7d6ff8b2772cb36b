"""An OpenEnv server, whose sessions share one judge."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import uvicorn
from openenv.core import env_server

from kgen import Environment, Episode, UsageError
from kgen._values import whole_number
from kgen.adapters._rows import finite


class Answer(env_server.Action):  # type: ignore[misc]
    answer: str


class Conversation(env_server.Observation):  # type: ignore[misc]
    """`messages` is the chat to continue: the prompt, then each answer and its feedback."""

    messages: list[dict[str, Any]]
    feedback: str = ""
    reason: str = ""


class Session(env_server.Environment):  # type: ignore[misc]
    """A client never sees the record, which holds the reference."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, environment: Environment, rows: Sequence[Mapping[str, Any]], order: Iterator[int]) -> None:
        super().__init__()
        self._environment, self._rows, self._order = environment, rows, order
        self._episode: Episode | None = None
        self._episode_id: str | None = None

    def reset(self, seed: int | None = None, episode_id: str | None = None) -> Conversation:
        """One seed gives one row, as a group needs. Without a seed the rows come in turn."""
        index = next(self._order) if seed is None else whole_number("seed", seed, 0)
        self._episode = self._environment.start(self._rows[index % len(self._rows)])
        self._episode_id = episode_id or str(uuid.uuid4())
        return Conversation(messages=self._episode.messages)

    def step(self, action: Answer) -> Conversation:
        if self._episode is None:
            raise UsageError("there is no episode: call reset() first, in the same WebSocket session")
        step = self._episode.step(action.answer)
        return Conversation(
            messages=self._episode.messages,
            feedback=step.feedback,
            reason=step.reason,
            reward=step.reward,
            done=step.done,
        )

    @property
    def state(self) -> Any:
        return env_server.State(episode_id=self._episode_id, step_count=self._episode.turn if self._episode else 0)


def create_app(rows: Sequence[Mapping[str, Any]], turns: int = 4, *, sessions: int = 256, **options: Any) -> Any:
    """A FastAPI app for up to `sessions` clients at once. The options are those of Environment."""
    listed = finite(rows)
    session = partial(Session, Environment(turns, **options), listed, itertools.count())
    return env_server.create_app(session, Answer, Conversation, env_name="kgen", max_concurrent_envs=sessions)


def serve(rows: Sequence[Mapping[str, Any]], *, host: str = "127.0.0.1", port: int = 8000, **options: Any) -> None:
    """Runs `create_app` until Ctrl-C. It asks for no password, so only this machine can reach it by default."""
    uvicorn.run(create_app(rows, **options), host=host, port=port)
