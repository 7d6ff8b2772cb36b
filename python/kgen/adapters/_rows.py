"""Rows, for libraries that want them all at once."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from typing import Any

from kgen import UsageError
from kgen._values import plain


def finite(rows: Any) -> list[Mapping[str, Any]]:
    """A stream would never end."""
    if not isinstance(rows, Sized) or isinstance(rows, (str, Mapping)) or not len(rows):
        raise UsageError("rows must be a list with at least one row, such as list(islice(kgen.problems(), 1000))")
    listed = list(rows)  # type: ignore[call-overload]
    for index, row in enumerate(listed):
        if not isinstance(row, Mapping) or not row.get("prompt") or not isinstance(row.get("record"), str):
            raise UsageError(f"row {index} needs a `prompt` and a `record`, as kgen.problems() gives them")
    return listed  # type: ignore[no-any-return]


def messages_of(row: Mapping[str, Any]) -> Any:
    prompt = plain(row["prompt"])
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
