"""The caller's values, which may come from NumPy or a table."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Mapping, Sequence, Set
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
