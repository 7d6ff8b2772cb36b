"""An endless stream of prompts."""

from __future__ import annotations

import importlib.util
import itertools
import os
from collections.abc import Iterator
from typing import Any, Literal

from kgen._errors import UsageError
from kgen._records import Record, stream
from kgen._server import Server

# `datasets` deals these out to DataLoader workers and to nodes. None of them ends, so each reader keeps to its first.
LANES = 256


def _rows(lanes: list[int], step: int, server: Server, fields: dict[str, Any]) -> Iterator[Record]:
    return stream(server, "problems", itertools.count(lanes[0], step), **fields)


def problems(
    target: str = "cpp",
    *,
    difficulty: Literal["easy", "medium", "hard"] | None = None,
    chat: bool = False,
    quoted_python: bool = False,
    tokenizer: Any = None,
    max_tokens: int | None = None,
    shard: tuple[int, int] = (0, 1),
    jobs: int | None = None,
    **settings: Any,
) -> Any:
    """Endless rows of prompts, with their answers and the records that Reward needs.

    It is a `datasets.IterableDataset` if that library is installed, and otherwise an iterator of the same rows.
    `shard=(i, n)` is the ith of n streams that share no index. The settings are those of a config file, as in `seed=5`.
    """
    index, count = shard
    if not 0 <= index < count:
        raise UsageError("shard must be (i, n) with 0 <= i < n")
    name = "" if tokenizer is None else os.fspath(getattr(tokenizer, "name_or_path", tokenizer))
    options = {"target": target, "difficulty": difficulty, "chat": chat, "quoted_python": quoted_python}
    fields = {"settings": settings, "options": options | {"tokenizer": name, "max_tokens": max_tokens}}
    server = Server(jobs)
    try:
        server.ask("problems", indices=[], **fields)  # So that a bad setting is reported here.
    finally:
        server.close()

    lanes, step = list(range(index, count * LANES, count)), count * LANES
    if importlib.util.find_spec("datasets") is None:
        return _rows(lanes, step, server, fields)
    from datasets import IterableDataset

    arguments = {"lanes": lanes, "step": step, "server": server, "fields": fields}
    return IterableDataset.from_generator(_rows, gen_kwargs=arguments)
