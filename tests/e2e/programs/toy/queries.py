"""Launches kernels on a mesh, a hash grid, a BVH and a volume."""

import numpy as np
import warp as wp


@wp.kernel
def height_over(mesh: wp.uint64, start: wp.vec3, height: wp.array[float]):
    height[0] = wp.mesh_query_ray(mesh, start, wp.vec3(0.0, 0.0, -1.0), 10.0).t


@wp.kernel
def count_near(grid: wp.uint64, points: wp.array[wp.vec3], count: wp.array[int]):
    for other in wp.hash_grid_query(grid, points[0], 1.0):
        if wp.length(points[other] - points[0]) < 1.0:
            count[0] += 1


@wp.kernel
def count_boxes(trees: wp.array[wp.uint64], count: wp.array[int]):
    query = wp.bvh_query_aabb(trees[0], wp.vec3(0.4), wp.vec3(0.6), wp.bvh_get_group_root(trees[0], 1))
    box = int(0)
    while wp.bvh_query_next(query, box):
        count[0] += 1


@wp.kernel
def sample_between(volume: wp.uint64, value: wp.array[float]):
    value[0] = wp.volume_sample_f(volume, wp.volume_world_to_index(volume, wp.vec3(0.25, 0.0, 0.0)), wp.Volume.LINEAR)


@wp.kernel
def last_voxel(volume: wp.uint64, voxels_after: wp.array[int]):
    voxels_after[0] = wp.volume_voxel_count(volume) - wp.volume_lookup_index(volume, 8, 0, 1)


def vectors(*rows):
    return wp.array(rows, dtype=wp.vec3)


mesh = wp.Mesh(vectors((0, 0, 1), (4, 0, 1), (0, 4, 1)), wp.array([0, 1, 2], dtype=int))
wp.launch(height_over, 1, [mesh.id, wp.vec3(1.0, 1.0, 3.0), wp.zeros(1)])

points = vectors((0, 0, 0), (0.5, 0, 0), (3, 0, 0))
grid = wp.HashGrid(8, 8, 8)
grid.build(points, 1.0)
wp.launch(count_near, 1, [grid.id, points, wp.zeros(1, int)])

lowers, uppers = vectors((0, 0, 0), (2, 2, 2), (0, 0, 0)), vectors((1, 1, 1), (3, 3, 3), (1, 1, 1))
tree = wp.Bvh(lowers, uppers, groups=wp.array([1, 1, 0], dtype=int))
wp.launch(count_boxes, 1, [wp.array([tree.id], dtype=wp.uint64), wp.zeros(1, int)])

volume = wp.Volume.load_from_numpy(np.array([[[2.0]], [[6.0]]], np.float32), voxel_size=0.5, device="cpu")
wp.launch(sample_between, 1, [volume.id, wp.zeros(1)])

two_leaves = wp.Volume.load_from_numpy(np.ones((9, 1, 2), np.float32), device="cpu")
wp.launch(last_voxel, 1, [two_leaves.id, wp.zeros(1, int)])
