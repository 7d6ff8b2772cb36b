"""A problem over several turns, with feedback after each."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kgen._curriculum import Curriculum, checked_curriculum
from kgen._errors import UsageError
from kgen._judge import Completion, Judge, Verdict
from kgen._values import listed, plain, problem_text, whole_number


@dataclass(frozen=True)
class Step:
    """`reward` is 0 until `done`, and None if the problem cannot be judged. `reason` is that of a Verdict."""

    feedback: str
    reward: float | None
    done: bool
    reason: str


class Environment:
    """Gives a model up to `turns` tries at a row of any task. The options are those of Judge.

    Feedback comes from practice tests, and the reward from hidden ones. `reset` and `step` run one episode at a time,
    and `start` any number side by side.
    """

    def __init__(self, turns: int = 4, *, curriculum: Curriculum | None = None, **options: Any) -> None:
        self.turns = whole_number("turns", turns, 1)
        self._curriculum = checked_curriculum(curriculum)
        if options.get("fresh_inputs") == 0:
            raise UsageError("fresh_inputs must be at least 1: feedback shows the stored examples")
        if "practice" in options:
            raise UsageError("practice cannot be honoured: an Environment uses both kinds of test")
        self._hidden = Judge(**options)
        self._practice = copy.copy(self._hidden)  # The two share one server.
        self._practice._options = {**self._hidden._options, "practice": True}
        self._episode: Episode | None = None

    def reset(self, row: Mapping[str, Any]) -> Any:
        """Starts the episode that `step` and `finish` act on, and returns the row's prompt."""
        self._episode = self.start(row)
        return self._episode.prompt

    def step(self, answer: Completion) -> Step:
        return self._current().step(answer)

    def finish(self) -> Step:
        return self._current().finish()

    def start(self, row: Mapping[str, Any]) -> Episode:
        return Episode(self, row)

    def step_batch(self, episodes: Sequence[Episode], answers: Sequence[Completion]) -> list[Step]:
        """One turn of each episode, judged together. If this raises, no episode has moved."""
        turn = _Turn(episodes, answers)
        finalists = turn.finalists(self._practice.score_batch(turn.problems, turn.answers))
        return turn.steps(self._hidden.score_batch(*finalists))

    async def step_batch_async(self, episodes: Sequence[Episode], answers: Sequence[Completion]) -> list[Step]:
        turn = _Turn(episodes, answers)
        finalists = turn.finalists(await self._practice.score_batch_async(turn.problems, turn.answers))
        return turn.steps(await self._hidden.score_batch_async(*finalists))

    def close(self) -> None:
        self._hidden.close()

    def __enter__(self) -> Environment:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current(self) -> Episode:
        if self._episode is None:
            raise UsageError("there is no episode: call reset(row) first")
        return self._episode


class Episode:
    """One try at one row. It can be pickled, and then takes a copy of its Environment along."""

    def __init__(self, environment: Environment, row: Mapping[str, Any]) -> None:
        if not hasattr(row, "keys") or "prompt" not in row or "record" not in row:
            raise UsageError("an episode needs a row with a `prompt` and a `record`, as kgen.problems() gives it")
        self.prompt = plain(row["prompt"])
        self.messages: list[dict[str, Any]] = _as_messages("user", self.prompt)
        self._environment = environment
        self._problem = problem_text(row)
        self._state = _State(environment.turns)
        self._step = Step("", 0.0, False, "")

    @property
    def turn(self) -> int:
        """How many answers it has had."""
        return self._state.turn

    @property
    def done(self) -> bool:
        return self._step.done

    @property
    def reward(self) -> float | None:
        return self._step.reward

    def step(self, answer: Completion) -> Step:
        return self._environment.step_batch([self], [answer])[0]

    async def step_async(self, answer: Completion) -> Step:
        return (await self._environment.step_batch_async([self], [answer]))[0]

    def finish(self) -> Step:
        """Ends it with the answers so far, as when the model has run out of tokens. Returns its last step."""
        if not self.done:
            best = self._state.best
            hidden = self._environment._hidden.score(self._problem, [best[0]])[0] if best else None
            self._end(hidden)
        return self._step

    def _advance(self, answer: Completion, state: _State, hidden: Verdict | None) -> None:
        self._state = state
        self.messages += _as_messages("assistant", plain(answer))
        if state.is_last:
            self._end(hidden)
        else:
            self._step = state.invitation()
            self.messages.append({"role": "user", "content": self._step.feedback})

    def _end(self, hidden: Verdict | None) -> None:
        self._step = self._state.ending(hidden)
        if self._environment._curriculum:
            self._environment._curriculum.report([self._problem], [self.reward])


@dataclass(frozen=True)
class _State:
    """What an episode's answers have come to in practice."""

    turns: int
    turn: int = 0
    last: Verdict | None = None
    best: tuple[Completion, float] | None = None  # Of the answers that passed, with its reward.

    def after(self, answer: Completion, verdict: Verdict) -> _State:
        reward = verdict.reward or 0.0
        is_best = verdict.correct and (self.best is None or reward >= self.best[1])
        return _State(self.turns, self.turn + 1, verdict, (copy.deepcopy(answer), reward) if is_best else self.best)

    @property
    def is_last(self) -> bool:
        # A right answer has a detail only where it could be better, as with its costs.
        assert self.last
        return self.turn == self.turns or self.last.correct is None or (self.last.correct and not self.last.detail)

    def invitation(self) -> Step:
        assert self.last
        left = "1 try" if self.turn + 1 == self.turns else f"{self.turns - self.turn} tries"
        request = "Your best answer counts. Send a better one" if self.last.correct else "Send your whole answer again"
        return Step(f"{self._findings()}\n\n{request}. You have {left} left.", 0.0, False, self.last.reason)

    def ending(self, hidden: Verdict | None) -> Step:
        """A wrong answer earns nothing, since it may have learnt its right values from the feedback."""
        verdict = hidden or self.last
        if verdict is None:
            return Step("There was no answer.", 0.0, True, "empty")
        if verdict.correct is None:
            return Step(f"It cannot be judged: {verdict.detail}", None, True, verdict.reason)
        outcome = "\nIt fails a hidden test." if hidden and not hidden.correct else ""
        return Step(self._findings() + outcome, verdict.reward if verdict.correct else 0.0, True, verdict.reason)

    def _findings(self) -> str:
        assert self.last
        return f"It passes the practice tests.\n{self.last.detail}".strip() if self.last.correct else self.last.detail


class _Turn:
    """An answer for each of some episodes, on its way through the two judges."""

    def __init__(self, episodes: Sequence[Episode], answers: Sequence[Completion]) -> None:
        self.episodes: list[Episode] = listed("episodes", episodes)
        self.answers = listed("answers", answers)
        if len(self.episodes) != len(self.answers) or len(set(self.episodes)) != len(self.episodes):
            raise UsageError("step_batch needs one answer for each episode, and each episode once")
        if any(episode.done for episode in self.episodes):
            raise UsageError("the episode is done: call reset() or start() for another")
        self.problems = [episode._problem for episode in self.episodes]

    def finalists(self, verdicts: list[Verdict]) -> tuple[list[str], list[Completion]]:
        """The problems and answers for the hidden tests. Only one that has passed in practice meets those."""
        self._states = {
            episode: episode._state.after(answer, verdict)
            for episode, answer, verdict in zip(self.episodes, self.answers, verdicts)
        }
        self._best = {it: state.best[0] for it, state in self._states.items() if state.best and state.is_last}
        return [episode._problem for episode in self._best], list(self._best.values())

    def steps(self, verdicts: list[Verdict]) -> list[Step]:
        hidden = dict(zip(self._best, verdicts))
        for episode, answer in zip(self.episodes, self.answers):
            episode._advance(answer, self._states[episode], hidden.get(episode))
        return [episode._step for episode in self.episodes]


def _as_messages(role: str, content: Any) -> list[dict[str, Any]]:
    if isinstance(content, list) and all(isinstance(item, dict) and "role" in item for item in content):
        return list(content)
    return [content] if isinstance(content, dict) and "role" in content else [{"role": role, "content": content or ""}]
