"""An endless stream of prompts."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, Union

from kgen._curriculum import Curriculum, checked_curriculum
from kgen._errors import UsageError
from kgen._mix import mixed_rows, parts_of
from kgen._server import Server
from kgen._values import plain, whole_number

Choice = Union[str, Mapping[str, float]]


def problems(
    target: Choice | None = None,
    *,
    task: Choice = "translate",
    split: str | Sequence[float] = "train",
    shares: str | Sequence[float] | None = None,
    difficulty: Choice | None = None,
    curriculum: Curriculum | None = None,
    chat: bool = False,
    quoted_python: bool = False,
    tokenizer: Any = None,
    max_tokens: int | None = None,
    shard: tuple[int, int] = (0, 1),
    jobs: int | None = None,
    **settings: Any,
) -> Any:
    """Endless rows of prompts, with their answers and the records that Reward needs.

    `target` is the language of the answer, "cpp" by default. If the `task` asks for no code, it is that of the prompt.
    It is a `datasets.IterableDataset` if that library is installed, and otherwise an iterator of the same rows.
    `split` is "train", "validation" or "test", of a dataset with these `shares`. Shares in its place mean their train.
    `shard=(i, n)` is the ith of n streams that share no index. The settings are those of a config file, as in `seed=5`.
    `task`, `source`, `target` and `difficulty` may be dicts of weights, which a `curriculum` shifts in training.
    """
    if checked_curriculum(curriculum) and difficulty is None:
        difficulty = {"easy": 1, "medium": 1, "hard": 1}
    if not isinstance(split, str) or "," in split:
        if shares is not None:
            raise UsageError('with shares, split must be "train", "validation" or "test"')
        split, shares = "train", plain(split) or ""
    options = {
        "target": target,
        "task": task,
        "split": split,
        "difficulty": difficulty,
        "chat": chat,
        "quoted_python": quoted_python,
        "tokenizer": None if tokenizer is None else _tokenizer_name(tokenizer),
        "max_tokens": max_tokens,
    }
    fields = plain({"options": options, "settings": settings if shares is None else settings | {"split": shares}})
    with closing(Server(jobs)) as server:  # A bad setting is reported now, and no process is left running.
        parts = parts_of(server, fields)
    if curriculum and len(parts) == 1:
        raise UsageError("a curriculum needs a mix to shift: give weights, or leave out the difficulty")
    arguments: dict[str, Any] = {
        "shard": _checked_shard(shard),
        "server": server,
        "parts": parts,
        "curriculum": curriculum,
    }
    if importlib.util.find_spec("datasets") is None:
        return mixed_rows(**arguments)
    from datasets import IterableDataset

    # No argument may be a list, which `datasets` takes for shards. Accelerate would deal those out among processes,
    # while TRL forms its groups from slices of one stream that all processes read.
    return IterableDataset.from_generator(mixed_rows, gen_kwargs=arguments)


def _checked_shard(shard: Any) -> tuple[int, int]:
    pair = plain(shard)
    if not isinstance(pair, list) or len(pair) != 2:
        raise UsageError(f"shard must be a pair (i, n), not {shard!r}")
    count = whole_number("the n of shard", pair[1], 1)
    return whole_number("the i of shard", pair[0], 0, count - 1), count


def _tokenizer_name(tokenizer: Any) -> str:
    name = getattr(tokenizer, "name_or_path", tokenizer)
    if not isinstance(name, (str, os.PathLike)) or not name:
        raise UsageError("tokenizer must be a model's name or a path, or have been loaded from one")
    return str(name)
