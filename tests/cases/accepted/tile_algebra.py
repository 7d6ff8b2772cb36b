"""Products, factors and solves of tiles."""

import warp as wp

N = 4


@wp.kernel
def product(a: wp.array2d[float], b: wp.array2d[float], c: wp.array2d[float]):
    left = wp.tile_load(a, shape=(N, N))
    right = wp.tile_load(b, shape=(N, N))
    total = wp.tile_matmul(left, right)
    wp.tile_matmul(right, left, total)
    wp.tile_store(c, total)


@wp.kernel
def solve(a: wp.array2d[float], damping: wp.array[float], b: wp.array[float], x: wp.array[float]):
    damped = wp.tile_diag_add(wp.tile_load(a, shape=(N, N)), wp.tile_load(damping, shape=N))
    factor = wp.tile_cholesky(damped)
    wp.tile_store(x, wp.tile_cholesky_solve(factor, wp.tile_load(b, shape=N)))


@wp.kernel
def substitute(a: wp.array2d[float], b: wp.array[float], x: wp.array[float]):
    lower = wp.tile_load(a, shape=(N, N))
    halfway = wp.tile_lower_solve(lower, wp.tile_load(b, shape=N))
    wp.tile_store(x, wp.tile_upper_solve(wp.tile_transpose(lower), halfway))
