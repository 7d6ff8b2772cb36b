"""kgen's runner against real Warp, and against the sanitizers."""

import hashlib
import subprocess
import sys

import numpy as np
import pytest
import real_warp
import sanitize_kernels
import warp as wp
import warp_launch
import warp_oracle
from dataset import read_records
from made_records import metadata, write_lines
from warp._src.codegen import Struct

SCALARS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")] + ["float16", "float32", "float64"]

EVERY_SCALAR = (
    "@wp.kernel\ndef k("
    + "".join(f"a_{name}: wp.array[wp.{name}], v_{name}: wp.{name}, " for name in SCALARS)
    + "flags: wp.array[bool], flag: bool):\n    i = wp.tid()\n"
    + "".join(f"    a_{name}[i] = a_{name}[i] * v_{name} - v_{name}\n" for name in SCALARS if name != "uint64")
    + "    a_uint64[i] = a_uint64[i] * v_uint64\n    flags[i] = flags[i] != flag\n"
)

COMPOSITES = """\
@wp.kernel
def k(h: wp.vec3h, m: wp.array[wp.mat33], d: wp.mat22d, q: wp.array[wp.quat], t: wp.transform,
      poses: wp.array[wp.transform], b: wp.array[wp.vec3ub], p: wp.array2d[wp.vec2d], grid: wp.array4d[float]):
    i, j, a, c = wp.tid()
    grid[i, j, a, c] = grid[i, j, a, c] + float(h[c]) * m[i][j, a] + float(b[j][c])
    if a == 0 and c == 0:
        p[i, j] = d * p[i, j]
        if j == 0:
            poses[i] = poses[i] * t
            q[i] = q[i] * wp.transform_get_rotation(t)
"""

STRUCTS = """\
@wp.struct
class Inner:
    tag: wp.int8
    weight: wp.float64
    half: wp.float16

@wp.struct
class Body:
    alive: bool
    position: wp.vec3
    inner: Inner
    count: wp.int16

@wp.struct
class World:
    step: wp.uint8
    bodies: wp.array[Body]
    base: Inner
    field: wp.array3d[float]

@wp.kernel
def k(pad: wp.int8, world: World, out: wp.array[Body]):
    i = wp.tid()
    body = world.bodies[i]
    body.position = body.position * world.field[i, 1, 2]
    body.inner.weight = body.inner.weight + world.base.weight + wp.float64(world.base.half)
    body.count = body.count + wp.int16(world.step) + wp.int16(pad)
    out[i] = body
    world.field[i, 0, 1] = float(body.inner.tag)
"""

TILES = """\
@wp.kernel
def k(x: wp.array2d[float], y: wp.array2d[float], total: wp.array[float]):
    i = wp.tid()
    row = wp.tile_load(x[i], shape=5, storage="shared")
    wp.tile_store(y[i], wp.tile_scan_inclusive(row))
    wp.tile_store(total, wp.tile_sum(row), offset=i)
"""


def draw_inputs(name, kind, rng):
    if isinstance(kind, Struct):
        return [entry for field, var in kind.vars.items() for entry in draw_inputs(f"{name}.{field}", var.type, rng)]
    shape = [3, 5, 4, 3][: getattr(kind, "ndim", 0)]
    template = wp.zeros(shape or 1, dtype=kind.dtype if shape else kind, device="cpu").numpy()
    entries = []
    for key, view in warp_launch.leaves(name, template):
        values = rng.integers(0 if view.dtype.kind in "ub" else -9, 2 if view.dtype.kind == "b" else 10, view.size)
        values = values / 4 if view.dtype.kind == "f" else values
        entries.append({"name": key, "shape": shape, "values": values.astype(float).tolist()})
    return entries


def record_from_warp(source, dim):
    """A record whose text and example come from real Warp alone."""
    module = real_warp.load(source)
    kernel = real_warp.find_kernel(module, "k")
    support, forward = real_warp.split_forward(real_warp.generate(module, kernel, "cpu"), "k", "cpu")
    rng = np.random.default_rng(1)
    inputs = {entry["name"]: entry for arg in kernel.adj.args for entry in draw_inputs(arg.label, arg.type, rng)}
    views = {}
    arguments = [warp_launch.build_argument(arg.label, arg.type, inputs, views) for arg in kernel.adj.args]
    wp.launch(kernel, dim=dim, inputs=arguments, device="cpu")
    after = [inputs[key] | {"values": view.astype(float).ravel().tolist()} for key, view in views.items()]
    outputs = [entry for entry in after if entry != inputs[entry["name"]]]
    assert outputs
    return {
        "id": hashlib.sha256(source.encode()).hexdigest()[:16],
        "python_source": source,
        "cpp_forward": forward,
        "cpp_support": support,
        "examples": [{"dim": dim, "inputs": list(inputs.values()), "outputs": outputs}],
        "metadata": metadata("k"),
    }


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "dataset"
    kgen("batch", "-n", 22, "-s", 3001, "--checkpoint", folder)
    return folder


@pytest.fixture(scope="module")
def warp_records():
    cases = [(EVERY_SCALAR, [3]), (COMPOSITES, [3, 3, 2, 3]), (STRUCTS, [3]), (TILES, [3])]
    return [record_from_warp(source, dim) for source, dim in cases]


def test_real_warp_reproduces_generated_examples(dataset):
    for record in list(read_records(dataset))[:11]:
        assert len(record["examples"]) == 2
        assert list(warp_oracle.run_faults(record)) == [], record["python_source"]


def test_the_runner_reproduces_real_warp_for_every_type(kgen, warp_records, tmp_path):
    records = write_lines(tmp_path / "records.jsonl", warp_records)
    answers = [{"id": record["id"], "completion": record["cpp_forward"]} for record in warp_records]
    kgen("eval", records, write_lines(tmp_path / "answers.jsonl", answers), "-o", tmp_path / "verdicts.jsonl")
    for verdict in read_records(tmp_path / "verdicts.jsonl"):
        assert (verdict["reason"], verdict["stored_examples"]) == ("correct", 1), verdict


def test_the_sanitizer_check_passes_sound_kernels_and_fails_faulty_ones(dataset, warp_records, tmp_path):
    def faulty(name, statement):
        record = warp_records[0]
        return record | {"id": name, "cpp_forward": record["cpp_forward"][:-1] + statement + "}"}

    faults = {
        "index": ("wp::address(var_a_int32, 3);", "Warp's check fails"),
        "pointer": ("var_a_int32.data[3] = 1;", "heap-buffer-overflow"),
        "overflow": ("int big = 2147483647; big += var_a_int32.shape[0];", "signed integer overflow"),
        "value": ("var_a_int32.data[0] += 1;", "where an example has"),
    }
    sound = [*read_records(dataset), *warp_records]
    path = write_lines(tmp_path / "all.jsonl", sound + [faulty(name, code) for name, (code, _) in faults.items()])
    result = subprocess.run([sys.executable, sanitize_kernels.__file__, path], capture_output=True, text=True)
    reports = dict(report.split(" ", 1) for report in result.stdout.split("--- ")[1:])
    assert reports.keys() == faults.keys(), result.stdout + result.stderr
    for name, (_, expected) in faults.items():
        assert expected in reports[name]
    plain = sum(not any("#" in name for name in sanitize_kernels.input_names(record)) for record in sound)
    assert plain > len(sound) / 2
    assert f"{plain} of {plain + len(faults)} run" in result.stdout
    assert f"{len(sound) - plain} more take a mesh" in result.stdout
    assert result.returncode == 1
