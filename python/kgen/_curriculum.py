"""A mix of problems that follows the pass rate."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from kgen._errors import Error, UsageError
from kgen._values import listed, problem_text, whole_number

MOST_FOR_A_WRONG_ANSWER = 0.5

SCHEMA = """
CREATE TABLE IF NOT EXISTS rows (
    stream TEXT, position INTEGER, part TEXT, problem TEXT,
    answers INTEGER DEFAULT 0, passed INTEGER DEFAULT 0, reported REAL, PRIMARY KEY (stream, position));
CREATE INDEX IF NOT EXISTS by_problem ON rows (problem);
CREATE INDEX IF NOT EXISTS by_part ON rows (part, reported);
"""


class Curriculum:
    """Shifts a mix towards the parts whose rows get both right and wrong answers, among the last `window` of each.

    All that it knows is in the file at `path`, with each choice that it has made. So processes that name one file get
    one stream, whatever rewards each has seen, and so does a run that is resumed.
    """

    def __init__(self, path: str | os.PathLike[str], window: int = 32) -> None:
        self.path = os.path.abspath(path)
        self.window = whole_number("window", window, 1)
        with self._database() as database:
            database.executescript(SCHEMA)

    def report(self, rows: Sequence[Any], rewards: Sequence[float | None]) -> None:
        """Notes an answer's reward for each row, as Reward and Environment do. Rows of other streams are ignored."""
        rows, rewards = listed("rows", rows), listed("rewards", rewards)
        if len(rows) != len(rewards):
            raise UsageError(f"each reward needs a row, but there are {len(rewards)} and {len(rows)}")
        outcomes = [
            (int(reward > MOST_FOR_A_WRONG_ANSWER), time.time(), _key_of(row))
            for row, reward in zip(rows, rewards)
            if reward is not None
        ]
        with self._database() as database:
            database.executemany(
                "UPDATE rows SET answers = answers + 1, passed = passed + ?, reported = ? WHERE problem = ?", outcomes
            )

    def pass_rates(self) -> dict[str, float]:
        """The share of right answers to the latest rows of each part that has had any."""
        with self._database() as database:
            parts = [part for (part,) in database.execute("SELECT DISTINCT part FROM rows WHERE answers > 0")]
            groups = {part: self._latest(database, part) for part in parts}
        return {part: sum(passed for passed, _ in it) / sum(size for _, size in it) for part, it in groups.items()}

    def _choose(self, stream: str, position: int, weights: dict[str, float], pick: Callable[..., str]) -> str:
        """The part for this place in the stream. The first process to ask decides."""
        with self._database() as database:
            shifted = {part: weight * self._use_of(database, part) for part, weight in weights.items()}
            place = (stream, position)
            chosen = pick(shifted, position)
            database.execute("INSERT OR IGNORE INTO rows (stream, position, part) VALUES (?, ?, ?)", (*place, chosen))
            return str(database.execute("SELECT part FROM rows WHERE stream = ? AND position = ?", place).fetchone()[0])

    def _note(self, stream: str, position: int, row: Any) -> None:
        with self._database() as database:
            database.execute(
                "UPDATE rows SET problem = ? WHERE stream = ? AND position = ?", (_key_of(row), stream, position)
            )

    def _use_of(self, database: sqlite3.Connection, part: str) -> float:
        """The chance that a group teaches something. It is never 0, so a part that becomes useful is noticed."""
        groups = [(passed, size) for passed, size in self._latest(database, part) if size > 1]
        return (sum(0 < passed < size for passed, size in groups) + 1) / (len(groups) + 2)

    def _latest(self, database: sqlite3.Connection, part: str) -> list[tuple[int, int]]:
        query = "SELECT passed, answers FROM rows WHERE part = ? AND answers > 0 ORDER BY reported DESC LIMIT ?"
        return database.execute(query, (part, self.window)).fetchall()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        # A connection would survive neither a fork nor pickling.
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise Error(f"cannot keep a curriculum in {self.path}: {error}") from None


def checked_curriculum(curriculum: Any) -> Curriculum | None:
    if curriculum is not None and not isinstance(curriculum, Curriculum):
        raise UsageError(f"curriculum must be a kgen.Curriculum, not {curriculum!r}")
    return curriculum


def _key_of(row: Any) -> str:
    return hashlib.sha256(problem_text(row).encode(errors="replace")).hexdigest()[:32]
