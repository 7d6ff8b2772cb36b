"""Meshes, BVHs and hash grids as inputs. Each example's outputs are what real Warp computes, with its own trees."""

import copy
import json
import re

import numpy as np
import pytest
import warp_calls
from dataset import read_records
from eval_tools import scorer
from made_records import write_lines
from warp_versions import VERSIONS

KERNELS = """
import warp as wp

@wp.struct
class Scene:
    shapes: wp.array[wp.uint64]
    boxes: wp.uint64

@wp.kernel
def surface(mesh: wp.uint64, x: wp.array[wp.vec3], y: wp.array[wp.vec4]):
    i = wp.tid()
    near = wp.mesh_query_point(mesh, x[i], 10.0)
    normal = wp.mesh_query_point_sign_normal(mesh, x[i], 10.0)
    ray = wp.mesh_query_ray(mesh, x[i], wp.normalize(-x[i]), 10.0)
    p = wp.mesh_eval_position(mesh, near.face, near.u, near.v)
    v = wp.mesh_eval_velocity(mesh, near.face, near.u, near.v)
    y[i] = wp.vec4(near.sign * wp.length(p - x[i]), normal.sign, ray.t, v[0] + float(wp.mesh_get(mesh).indices[4]))

@wp.kernel
def overlaps(scene: Scene, x: wp.array[wp.vec3], y: wp.array[wp.vec4]):
    i = wp.tid()
    total = wp.vec4()
    for face in wp.mesh_query_aabb(scene.shapes[1], x[i] - wp.vec3(0.4), x[i] + wp.vec3(0.4)):
        total[0] += float(face * face + 1)
    box = int(0)
    near = wp.bvh_query_aabb(scene.boxes, x[i] - wp.vec3(0.4), x[i] + wp.vec3(0.4))
    while wp.bvh_query_next(near, box):
        total[1] += float(box * box + 1)
    ray = wp.bvh_query_ray(scene.boxes, x[i], wp.normalize(-x[i]))
    while wp.bvh_query_next(ray, box):
        total[2] += float(box * box + 1)
    y[i] = total

@wp.kernel
def neighbours(grid: wp.uint64, x: wp.array[wp.vec3], y: wp.array[wp.vec4]):
    i = wp.tid()
    in_order = int(0)
    for other in wp.hash_grid_query(grid, x[i], 0.7):
        in_order = (in_order * 31 + other) % 10007
    y[i] = wp.vec4(float(in_order), float(wp.hash_grid_point_id(grid, i)), 0.0, 0.0)

@wp.kernel
def grouped(mesh: wp.uint64, bvh: wp.uint64, x: wp.array[wp.vec3], y: wp.array[wp.vec4]):
    i = wp.tid()
    total = wp.vec4()
    box = int(0)
    near = wp.bvh_query_aabb(bvh, x[i] - wp.vec3(1.0), x[i] + wp.vec3(1.0), wp.bvh_get_group_root(bvh, i % 7))
    while wp.bvh_query_next(near, box):
        total[0] += float(box * box + 1)
    total[1] = wp.mesh_query_ray(mesh, x[i], wp.normalize(-x[i]), 10.0, wp.mesh_get_group_root(mesh, i % 4)).t
    y[i] = total

@wp.kernel
def first_face(mesh: wp.uint64, x: wp.array[wp.vec3], y: wp.array[wp.vec4]):
    i = wp.tid()
    y[i] = wp.vec4(float(wp.mesh_query_point_no_sign(mesh, x[i] * 100.0, 1000.0).face))
"""
BLOCK_QUERY = """
import warp as wp

@wp.kernel
def count_hits(bvh: wp.uint64, x: wp.array[wp.vec3], hits: wp.array[int]):
    i = wp.tid()
    query = wp.bvh_query_aabb_tiled(bvh, x[i] - wp.vec3(0.5), x[i] + wp.vec3(0.5))
    while wp.tile_query_valid(query):
        box = wp.untile(wp.bvh_query_next_tiled(query))
        if box >= 0:
            wp.atomic_add(hits, i, 1)
"""
RANDOM = np.random.default_rng(5)
# An octahedron.
CORNERS = np.concatenate([np.eye(3), -np.eye(3)]) * [1.1, 0.9, 1.3]
FACES = [0, 1, 2, 1, 3, 2, 3, 4, 2, 4, 0, 2, 1, 0, 5, 3, 1, 5, 4, 3, 5, 0, 4, 5]
POINTS = RANDOM.uniform(-1.2, 1.2, (24, 3))


def entry(name, values, shape=None):
    values = np.asarray(values, np.float32)
    return {
        "name": name,
        "shape": list(values.shape[:1]) if shape is None else shape,
        "values": values.ravel().tolist(),
    }


MESH = [entry("#1.mesh.points", CORNERS), entry("#1.mesh.indices", FACES), entry("#1.mesh.velocities", CORNERS * 2)]
BOXES = [entry("#2.bvh.lowers", POINTS[:9] - 0.3), entry("#2.bvh.uppers", POINTS[:9] + 0.2)]
GRID = [
    entry("#1.hash_grid.points", POINTS),
    entry("#1.hash_grid.cell_width", 0.6),
    entry("#1.hash_grid.dims", [4, 8, 2], []),
]
OBJECTS = {
    "surface": [entry("mesh#", 1), *MESH],
    "overlaps": [entry("scene.shapes#", [0, 1]), entry("scene.boxes#", 2), *MESH, *BOXES],
    "neighbours": [entry("grid#", 1), *GRID],
    "grouped": [
        entry("mesh#", 1),
        entry("bvh#", 2),
        *MESH,
        entry("#1.mesh.groups", [2, 0, 1, 1, 0, 2, 2, 0]),
        *BOXES,
        entry("#2.bvh.groups", [5, 0, 3, 0, 1, 5, 2, 3, 0]),
    ],
    "first_face": [entry("mesh#", 1), *MESH],
}


def make_records(kgen, warp, folder):
    (folder / "queries.py").write_text(KERNELS)
    kgen("extract", folder / "queries.py", "-o", folder / "out", "--emit", "cpp,cuda", *warp.flags)
    records = {record["metadata"]["kernel_name"]: record for record in read_records(folder / "out")}
    arrays = [entry("x", POINTS), entry("y", np.zeros((24, 4)))]
    launches = {name: {"dim": [24], "inputs": arrays + OBJECTS[name]} for name in records}
    for name, outputs in warp.call(warp_calls.launch_each, KERNELS, launches).items():
        assert len(np.unique(outputs["y"])) > 3
        records[name]["examples"] = [launches[name] | {"outputs": [entry("y", outputs["y"])]}]
        records[name]["metadata"]["verified"] = "run"
    return records


@pytest.fixture(scope="module")
def records(kgen, warps, tmp_path_factory):
    return make_records(kgen, warps[VERSIONS[-1]], tmp_path_factory.mktemp("spatial"))


def test_cpu_and_gpu_code_give_warps_results_unless_they_depend_on_the_tree(kgen, warp, tmp_path):
    records = make_records(kgen, warp, tmp_path)
    kgen(
        "validate",
        write_lines(tmp_path / "sound.jsonl", [it for name, it in records.items() if name != "first_face"]),
        "--deep",
    )
    tie = kgen("validate", write_lines(tmp_path / "tie.jsonl", [records["first_face"]]), "--deep", status=1).stdout
    assert "wrong_output" in tie or "order_dependent" in tie


def test_answers_that_query_objects_are_judged(kgen, records, tmp_path):
    record = records["neighbours"]
    answers = [(record, record["cpp_forward"]), (record, record["cpp_forward"].replace("= 0.7;", "= 0.3;"))]
    verdicts = scorer(kgen, tmp_path)(answers, against=[record])[1]
    assert [verdict["reason"] for verdict in verdicts] == ["correct", "wrong_output"]
    assert verdicts[0]["fresh_inputs"] > 0


def test_an_answer_must_keep_to_the_group(kgen, records, tmp_path):
    for record in (records["grouped"], records["grouped"] | {"examples": []}):
        right = record["cpp_forward"]
        wrong = [re.sub(rf"wp::{kind}_get_group_root\(.*\)", "-1", right) for kind in ("bvh", "mesh")]
        verdicts = scorer(kgen, tmp_path)([(record, text) for text in (right, *wrong)], against=[record])[1]
        assert [verdict["reason"] for verdict in verdicts] == ["correct", "wrong_output", "wrong_output"]


def test_a_block_wide_query_may_be_answered_under_its_other_name(kgen, tmp_path):
    (tmp_path / "hits.py").write_text(BLOCK_QUERY)
    kgen("extract", tmp_path / "hits.py", "-o", tmp_path / "out", "--emit", "cpp")
    [record] = read_records(tmp_path / "out")
    renamed = re.sub(r"wp\.(bvh_query_\w+)_tiled", r"wp.tile_\1", BLOCK_QUERY)
    skips_a_box = BLOCK_QUERY.replace("if box >= 0", "if box > 0")
    verdicts = scorer(kgen, tmp_path)(
        [(record, renamed), (record, skips_a_box)], "--target", "python", against=[record]
    )
    assert [verdict["reason"] for verdict in verdicts[1]] == ["correct", "wrong_output"]


def test_a_malformed_object_is_named(kgen, records, tmp_path):
    def changed(kernel, name, values):
        record = copy.deepcopy(records[kernel])
        next(it for it in record["examples"][0]["inputs"] if it["name"] == name)["values"][: len(values)] = values
        return record

    broken = [changed("surface", "#1.mesh.indices", [6]), changed("neighbours", "#1.hash_grid.dims", [3])]
    broken.append(changed("overlaps", "scene.boxes#", [3]))
    broken.append(changed("grouped", "#2.bvh.groups", [0.5]))
    report = kgen("validate", write_lines(tmp_path / "broken.jsonl", broken), "--deep", status=1).stdout
    for cause in ("points for each triangle", "powers of two", "an object that the example lacks", "a group from 0"):
        assert cause in report, json.dumps(report)
