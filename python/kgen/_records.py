"""Records of generated kernels, and of the user's own."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kgen._errors import Error
from kgen._server import Server
from kgen._values import whole_number

Record = dict[str, Any]

LARGEST_REQUEST = 64
LONGEST_DROUGHT = 20_000

_lowering = Server(jobs=1)


def stream(server: Server, request: str, indices: Iterator[int], **fields: Any) -> Iterator[Record]:
    """What the server makes of each index, without rejects and repeated structures."""
    seen: set[int] = set()
    size, drought = 1, 0
    while drought < LONGEST_DROUGHT:
        for item in server.ask(request, indices=list(itertools.islice(indices, size)), **fields):
            structure = int(item["structure"] or "0", 16)
            drought += 1
            if item["value"] is not None and structure not in seen:
                drought = 0
                yield item["value"]
            seen.add(structure)
        size = min(2 * size, LARGEST_REQUEST)
    raise Error(f"these settings gave nothing new in {LONGEST_DROUGHT} kernels: allow more, or longer ones")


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
