"""Keeps track of meshes, BVHs and hash grids, so that a launch which passes their ids can be an example."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

Entry = tuple[str, list[int], Any]  # A name, an array's own shape, and flat float64 values.

_LOWEST_ADDRESS = 1 << 20

_by_id: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
# A grid keeps neither its size nor the points that it was built from.
_grid_parts: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


def _after(owner: type, name: str, note: Callable[..., None], harmless: Callable[[], Any]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with harmless():
            note(*args, **kwargs)
        return result

    setattr(owner, name, method)


def watch(types: Any, most_values: int, harmless: Callable[[], Any]) -> None:
    """`types` is the module warp._src.types."""

    def note_object(made: Any, *_: Any, **__: Any) -> None:
        _by_id[made.id] = made

    def note_grid(grid: Any, dim_x: int, dim_y: int, dim_z: int, *_: Any, **__: Any) -> None:
        _by_id[grid.id] = grid
        _grid_parts[grid] = {"dims": np.array([dim_x, dim_y, dim_z])}

    def note_points(grid: Any, points: Any, radius: float, *_: Any, **__: Any) -> None:
        is_kept = 3 * len(points) <= most_values and not points.device.is_capturing
        _grid_parts[grid] |= {"points": points.numpy().copy() if is_kept else None, "cell_width": np.array([radius])}

    _after(types.Mesh, "__init__", note_object, harmless)
    _after(types.Bvh, "__init__", note_object, harmless)
    _after(types.HashGrid, "__init__", note_grid, harmless)
    _after(types.HashGrid, "build", note_points, harmless)


def _parts(made: Any) -> tuple[str, dict[str, Any]]:
    if made in _grid_parts:
        return "hash_grid", _grid_parts[made]
    if hasattr(made, "lowers"):
        return "bvh", {"lowers": made.lowers, "uppers": made.uppers}
    return "mesh", {"points": made.points, "indices": made.indices, "velocities": made.velocities}


def _entries(number: int, made: Any) -> list[Entry]:
    kind, parts = _parts(made)
    entries = []
    for name, part in parts.items():
        if part is not None:
            values = part if isinstance(part, np.ndarray) else part.numpy()
            shape = [] if name in ("dims", "cell_width") else [len(values)]
            entries.append((f"#{number}.{kind}.{name}", shape, values.astype(np.float64).ravel()))
    return entries


def with_objects(inputs: list[Entry]) -> list[Entry]:
    """The inputs in the form of a record's: an id becomes a number, and the parts of its object follow."""
    numbers: dict[int, int] = {}
    entries = []
    for name, shape, values in inputs:
        may_hold_ids = len(values) > 0 and values.max() > _LOWEST_ADDRESS
        if may_hold_ids and all(value == 0 or value in _by_id for value in np.unique(values)):
            counted = [numbers.setdefault(int(value), len(numbers) + 1) if value else 0 for value in values]
            entries.append((f"{name}#", shape, np.array(counted, dtype=np.float64)))
        else:
            entries.append((name, shape, values))
    return entries + [entry for id_, number in numbers.items() for entry in _entries(number, _by_id[id_])]
