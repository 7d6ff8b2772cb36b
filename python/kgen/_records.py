"""Records of generated kernels, and of the user's own."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kgen._errors import UsageError
from kgen._server import Server
from kgen._values import whole_number

Record = dict[str, Any]

LARGEST_REQUEST = 64
LONGEST_DROUGHT = 20_000
MOST_FIRST_TRIES = 1_000
OTHER_DIFFICULTY = "lacking that difficulty"
OTHER_SPLIT = "being in another split"

_lowering = Server(jobs=1)


class Drought(UsageError):
    """The settings give nothing, or nothing more."""


def stream(server: Server, request: str, indices: Iterator[int], **fields: Any) -> Iterator[Record]:
    """What the server makes of each index, without rejects and repeated structures. Raises Drought."""
    seen: set[int] = set()
    causes: Counter[str] = Counter()  # Of the draws since the last record.
    size, has_begun = 1, False
    while (draws := sum(causes.values())) < LONGEST_DROUGHT and (has_begun or not _is_hopeless(causes)):
        for item in server.ask(request, indices=list(itertools.islice(indices, size)), **fields):
            structure = int(item["structure"] or "0", 16)
            if item["value"] is None or structure in seen:
                causes[item["left_out_for"] or "repeating an earlier one"] += 1
            else:
                causes.clear()
                has_begun = True
                yield item["value"]
            seen.add(structure)
        size = min(2 * size, LARGEST_REQUEST)
    wanted = [fields.get("options", {}).get("difficulty"), "problem" if request == "problems" else "record"]
    lack = " ".join(filter(None, ["no more new" if has_begun else "no", *wanted]))
    counts = ", ".join(f"{count} for {cause}" for cause, count in causes.most_common(4))
    raise Drought(f"these settings give {lack}s: of {draws} draws, kgen left out {counts}")


def _is_hopeless(causes: Counter[str]) -> bool:
    """Whether one sieve has let nothing through. The difficulty is the first, and a small split only takes longer."""
    later = sum(count for cause, count in causes.items() if cause not in (OTHER_DIFFICULTY, OTHER_SPLIT))
    return (later if later or causes[OTHER_SPLIT] else causes[OTHER_DIFFICULTY]) >= MOST_FIRST_TRIES


def generate(count: int | None = None, *, jobs: int | None = None, **settings: Any) -> Iterator[Record]:
    """The records that `kgen batch -n COUNT` would write, in the order of their indices. With no count, it never ends.

    The settings are those of a config file, such as `seed=5, emit=["cpp"]`.
    """
    count = None if count is None else whole_number("count", count, 0)
    with closing(Server(jobs)) as server:  # A bad setting is reported now, and no process is left running.
        server.ask("generate", indices=[], settings=settings)
    return _generated(server, count, settings)


def _generated(server: Server, count: int | None, settings: dict[str, Any]) -> Iterator[Record]:
    with closing(server):
        yield from itertools.islice(stream(server, "generate", itertools.count(), settings=settings), count)


def lower(source: str, *, kernel: str = "", **settings: Any) -> Record:
    """The record of a kernel in the source, which is never run. `kernel` names one of several. Raises Refused."""
    record: Record = _lowering.ask("lower", source=source, kernel=kernel, settings=settings)
    return record
