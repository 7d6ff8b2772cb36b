"""Several streams of problems as one."""

from __future__ import annotations

import bisect
import hashlib
import itertools
import json
import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kgen._curriculum import Curriculum
from kgen._errors import UsageError
from kgen._records import Drought, Record, stream
from kgen._server import Server

GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Part:
    name: str  # Such as "repair/tensor". Empty for the only part of a plain stream.
    weight: float
    fields: dict[str, Any]  # Of its requests.


def parts_of(server: Server, fields: dict[str, Any]) -> tuple[Part, ...]:
    """Each combination of the weighted choices in the fields that kgen has problems for. Raises UsageError."""
    given = {name: fields["options"][name] for name in ("task", "target", "difficulty")}
    given["source"] = fields["settings"].get("source")
    axes = {name: _weights(name, given[name]) for name in ("task", "source", "target", "difficulty")}
    mixed = [name for name in axes if isinstance(given[name], Mapping)]
    choices = [dict(zip(axes, values)) for values in itertools.product(*axes.values())]
    if mixed:
        choices = _possible(server, choices)

    def weight_within_task(choice: dict[str, Any]) -> float:
        return math.prod(axes[name][value] for name, value in choice.items() if name != "task")

    parts = []
    for choice in choices:
        # A task keeps its share, even if only one source has it.
        total = sum(weight_within_task(other) for other in choices if other["task"] == choice["task"])
        weight = axes["task"][choice["task"]] * weight_within_task(choice) / total
        parts.append(Part("/".join(choice[name] for name in mixed), weight, _with_choice(fields, choice)))
        server.ask("problems", indices=[], **parts[-1].fields)
    return tuple(parts)


def mixed_rows(
    shard: tuple[int, int], server: Server, parts: tuple[Part, ...], curriculum: Curriculum | None
) -> Iterator[Record]:
    """The same in every process. No two parts or shards share an index, or one's answer could be another's prompt."""
    first, step = shard
    streams = {
        part.name: stream(server, "problems", itertools.count(first + step * place, step * len(parts)), **part.fields)
        for place, part in enumerate(parts)
    }
    if "" in streams:
        yield from streams[""]
    weights = {part.name: part.weight for part in parts}

    def next_of(name: str) -> Record | None:
        """Nothing if a curriculum must go on without the part. Each process finds that at the same place."""
        try:
            return next(streams[name])
        except Drought as drought:
            del weights[name]
            if not curriculum or not weights:
                raise UsageError(f"in the part {name}, {drought}") from None
            warnings.warn(f"the curriculum leaves out the part {name}, as {drought}", stacklevel=1)
            return None

    # Tables and trainers want the same columns in every row.
    heads = {name: head for name in streams if (head := next_of(name))}
    blank = {column: "" for head in heads.values() for column in head}
    identity = hashlib.sha256(json.dumps([shard, [vars(part) for part in parts]], sort_keys=True).encode()).hexdigest()
    for position in itertools.count():
        name = curriculum._choose(identity, position, weights, _pick) if curriculum else _pick(weights, position)
        if name not in weights or (drawn := heads.pop(name, None) or next_of(name)) is None:
            continue
        row = blank | drawn | {"part": name}
        if curriculum:
            curriculum._note(identity, position, row)
        yield row


def _pick(weights: dict[str, float], position: int) -> str:
    """Multiples of the golden ratio fall evenly, so even a short stretch has each part's share."""
    ends = list(itertools.accumulate(weights.values()))
    return list(weights)[bisect.bisect_left(ends, position * GOLDEN_RATIO % 1 * ends[-1])]


def _weights(name: str, given: Any) -> dict[Any, float]:
    if not isinstance(given, Mapping):
        if given is not None and not isinstance(given, str):
            raise UsageError(f"{name} must be a string, or a dict of weights, not {given!r}")
        return {given: 1}
    if not all(isinstance(it, (int, float)) and it >= 0 for it in given.values()) or not any(given.values()):
        raise UsageError(f"the weights of {name} must be numbers from 0 up, and not all 0: {given!r}")
    return {value: weight for value, weight in given.items() if weight > 0}


def _with_choice(fields: dict[str, Any], choice: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in choice.items() if name != "source"}
    source = {} if choice["source"] is None else {"source": choice["source"]}
    return {"options": fields["options"] | options, "settings": fields["settings"] | source}


def _possible(server: Server, choices: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Not every source has every task and target. But each that was named must be in some part."""
    kept, refused = [], []
    for choice in choices:
        try:
            server.ask("problems", indices=[], **_with_choice({"options": {}, "settings": {}}, choice))
            kept.append(choice)
        except UsageError as error:
            refused.append((choice, error))
    named = {item for choice in kept for item in choice.items()}
    for choice, cause in refused:
        if not named.issuperset(choice.items()):
            raise cause
    return kept
