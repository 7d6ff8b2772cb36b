"""A reward function for verl, and rows in its format."""

from __future__ import annotations

import functools
import json
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from kgen import Reward
from kgen.adapters._rows import finite, messages_of

_FROM_VERL = ("reward_router_address", "reward_model_tokenizer")
_starting = threading.Lock()


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: Any = None, **reward_kwargs: Any
) -> dict[str, Any]:
    """`ground_truth` is a row's `record`, and `reward_kwargs` are the options of Reward.

    verl cannot leave an answer out, so one that cannot be judged has the score 0, and `judged` 0.
    """
    with _starting:
        judge = _judge(**{name: value for name, value in reward_kwargs.items() if name not in _FROM_VERL})
    [verdict] = judge.score({"record": ground_truth}, [solution_str])
    return {
        "score": float(verdict.reward or 0),
        "acc": float(bool(verdict.correct)),
        "judged": float(verdict.reward is not None),
        "reason": verdict.reason,
    }


def write_parquet(rows: Sequence[Mapping[str, Any]], path: str | os.PathLike[str]) -> None:
    """A file for `data.train_files` or `data.val_files`. verl reports each task apart, as its `data_source`."""
    import pyarrow.parquet

    converted = [
        {
            "data_source": f"kgen/{json.loads(row['record']).get('task', 'translate')}",
            "prompt": messages_of(row),
            "reward_model": {"style": "rule", "ground_truth": row["record"]},
            "extra_info": {"index": index},
        }
        for index, row in enumerate(finite(rows))
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(converted), path)


@functools.cache
def _judge(**options: Any) -> Reward:
    return Reward(**options)
