"""Keeps track of meshes, BVHs, hash grids and volumes, so that a launch which passes their ids can be an example."""

import contextlib
import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from . import EXAMPLE_VALUES, NoExample
from .memory import CudaMemory, Memory

Entry = tuple[str, list[int], Any]  # A name, an array's own shape, and flat float64 values.

_LOWEST_ADDRESS = 1 << 20
_MOST_LEAVES = 1000
_TREE = 672  # Where a NanoVDB grid lists the offsets of its levels.
_SINGLE_PARTS = ("dims", "cell_width", "background", "voxel_size", "translation")

_by_id: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_volumes: weakref.WeakSet[Any] = weakref.WeakSet()
# A grid keeps neither its size nor the points that it was built from.
_grid_parts: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


def _after(owner: type, name: str, note: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with contextlib.suppress(Exception):
            note(*args, **kwargs)
        return result

    setattr(owner, name, method)


def _numbers(array: Any, memory: Memory) -> Any:
    """A row for each element."""
    import warp as wp  # Only half imported when the hooks go in.

    scalar = getattr(array.dtype, "_wp_scalar_type_", array.dtype)
    count = getattr(array.dtype, "_length_", 1)
    if array.size * count > EXAMPLE_VALUES:
        raise NoExample("no_small_launch")
    rows = memory.elements(array.ptr, array.shape, array.strides, count * ctypes.sizeof(scalar._type_))
    return rows.view(wp.dtype_to_numpy(scalar))


def watch(context: Any, types: Any) -> None:
    """The two are modules of warp._src."""

    def note_object(made: Any, *_: Any, **__: Any) -> None:
        _by_id[made.id] = made

    def note_volume(volume: Any, *_: Any, **__: Any) -> None:
        _volumes.add(volume)  # Some get their id only later.

    def note_grid(grid: Any, dim_x: int, dim_y: int, dim_z: int, *_: Any, **__: Any) -> None:
        _by_id[grid.id] = grid
        _grid_parts[grid] = {"dims": np.array([dim_x, dim_y, dim_z])}

    def note_points(grid: Any, points: Any, radius: float, *_: Any, **__: Any) -> None:
        _grid_parts[grid].pop("points", None)
        if not (device := grid.device).is_capturing:
            memory = CudaMemory(context, device, device.stream.cuda_stream) if device.is_cuda else Memory()
            _grid_parts[grid] |= {"points": _numbers(points, memory), "cell_width": np.array([radius])}

    _after(types.Mesh, "__init__", note_object)
    _after(types.Bvh, "__init__", note_object)
    _after(types.Volume, "__init__", note_volume)
    _after(types.HashGrid, "__init__", note_grid)
    _after(types.HashGrid, "build", note_points)


def _volume_parts(volume: Any, memory: Memory) -> dict[str, Any]:
    """The voxels that differ from the background, read from a NanoVDB grid of float or vec3."""
    width = {"float": 1, "Vec3f": 3}.get(volume.get_grid_info().type_str)
    if width is None or volume.get_tile_count() > _MOST_LEAVES:
        return {}
    grid = volume.array()
    raw = memory.elements(grid.ptr, [1], [0], grid.size)[0]
    first_leaf, _, _, root = _TREE + raw[_TREE : _TREE + 32].view(np.int64)
    table = 96 if width == 1 else 128
    leaves = raw[first_leaf:][: volume.get_tile_count() * (table + 2048 * width)].reshape(-1, table + 2048 * width)
    voxels = (leaves[:, :12].copy().view(np.int32) & ~7)[:, None] + np.indices((8, 8, 8)).reshape(3, -1).T
    values = leaves[:, table:].copy().view(np.float32).reshape(-1, width)
    background = raw[root + 28 :][: 4 * width].view(np.float32)
    kept = (values != background).any(axis=1)
    kept[0] = True
    return {
        "voxels": voxels.reshape(-1, 3)[kept],
        "values": values[kept],
        "background": background,
        "voxel_size": np.array(volume.get_voxel_size()),
        "translation": np.array(volume.get_grid_info().translation),
    }


def _parts(made: Any, memory: Memory, has_velocities: bool) -> tuple[str, dict[str, Any]]:
    if made in _volumes:
        return "volume", _volume_parts(made, memory)
    if made in _grid_parts:
        if "points" not in _grid_parts[made]:
            raise NoExample("no_small_launch")
        return "hash_grid", _grid_parts[made]
    if hasattr(made, "lowers"):
        return "bvh", {"lowers": made.lowers, "uppers": made.uppers, "groups": made.groups}
    velocities = made.velocities if has_velocities else None
    return "mesh", {"points": made.points, "indices": made.indices, "velocities": velocities, "groups": made.groups}


def _entries(number: int, memory: Memory, kind: str, parts: dict[str, Any]) -> list[Entry]:
    entries: list[Entry] = []
    for name, part in parts.items():
        if part is not None:
            values = part if isinstance(part, np.ndarray) else _numbers(part, memory)
            shape = [] if name in _SINGLE_PARTS else [len(values)]
            entries.append((f"#{number}.{kind}.{name}", shape, values.astype(np.float64).ravel()))
    return entries


def with_objects(inputs: list[Entry], memory: Memory, has_velocities: bool) -> list[Entry]:
    """The inputs in the form of a record's: an id becomes a number, and the parts of its object follow."""
    _by_id.update({volume.id: volume for volume in _volumes if volume.id})
    numbers: dict[int, int] = {}
    entries = []
    for name, shape, values in inputs:
        may_hold_ids = len(values) > 0 and values.max() > _LOWEST_ADDRESS
        if may_hold_ids and all(value == 0 or value in _by_id for value in np.unique(values)):
            counted = [numbers.setdefault(int(value), len(numbers) + 1) if value else 0 for value in values]
            entries.append((f"{name}#", shape, np.array(counted, dtype=np.float64)))
        else:
            entries.append((name, shape, values))
    for id_, number in numbers.items():
        entries += _entries(number, memory, *_parts(_by_id[id_], memory, has_velocities))
    return entries
