"""The caller's values, which may come from NumPy or a table."""

from __future__ import annotations

import json
import math
import operator
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from kgen._errors import UsageError


def plain(value: Any) -> Any:
    """The same in JSON's types. NaN, which a table has for a missing value, becomes None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (Sequence, Set)):
        return [plain(item) for item in value]
    return str(value)


def whole_number(name: str, value: Any, low: int, high: int = sys.maxsize) -> int:
    if not hasattr(value, "__index__") or not low <= value <= high:
        raise UsageError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return operator.index(value)


def listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable):
        raise UsageError(f"{name} must be a list, not {type(values).__name__}: put a single one in brackets")
    return list(values)


def problem_text(problem: Any) -> str:
    """The JSON of a record, or of a row with its record alone."""
    is_row = hasattr(problem, "keys") and "record" in problem
    record = problem["record"] if is_row else problem
    if not isinstance(record, str) and not hasattr(record, "keys"):
        raise UsageError(f"a `record` is {record!r}: each must be a record or its JSON, as kgen.problems() gives it")
    text = record if isinstance(record, str) else json.dumps(plain(dict(record)))
    return json.dumps({"record": text}) if is_row else text
