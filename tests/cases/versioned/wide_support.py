"""What kgen supports for the newer versions only."""

import warp as wp


@wp.func
def square(x: float):
    return x * x


@wp.func
def energy(x: float):
    return square(x) + square(x - 1.0)


@wp.func
def blunt(x: float):
    return wp.abs(x)


@wp.func_grad(blunt)
def adj_blunt(x: float, seed: float):
    wp.adjoint[x] += seed * wp.tanh(x)


@wp.kernel
def round_trip(x: wp.array2d[wp.vec2], y: wp.array3d[wp.vec2d]):  # unsupported in 1.17.0
    rows = wp.tile_load(x, shape=(2, 256))
    wp.tile_fft(rows)
    wp.tile_store(x, rows)
    planes = wp.tile_load(y, shape=(2, 3, 512))
    wp.tile_ifft(planes)
    wp.tile_store(y, planes)


@wp.kernel
def descend(x: wp.array[float], cost: wp.array[float]):  # unsupported in 1.17.0 and 1.19.0
    i = wp.tid()
    cost[i] = energy(x[i])
    x[i] -= 0.1 * wp.grad(energy)(x[i])


@wp.kernel
def custom_slope(x: wp.array[float]):
    x[0] = wp.grad(blunt)(x[0])
