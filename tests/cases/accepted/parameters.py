"""Helpers that take functions and tuples, and those that Warp itself writes in Python."""

import warp as wp


@wp.func
def cube(x: float):
    return x * x * x


@wp.func
def central_slope(f: wp.Function, x: float):
    return (f(x + 0.5) - f(x - 0.5)) / 1.0


@wp.kernel
def takes_a_function(x: wp.array[float], y: wp.array[float]):
    y[0] = central_slope(cube, x[0])


@wp.func
def span(ends: tuple[float, float]):
    return ends[1] - ends[0]


@wp.kernel
def takes_a_tuple(x: wp.array[float], y: wp.array[float]):
    y[0] = span((x[0], x[1]))


@wp.kernel
def warps_own(v: wp.array[wp.vec3], q: wp.array[wp.quat], y: wp.array[float]):
    y[0] = wp.norm_l2(v[0]) + wp.norm_huber(v[1], 0.5)
    q[0] = wp.quat_between_vectors(v[0], v[1])


@wp.func
def clip(value: wp.ref[float], limit: float):
    value = wp.min(value, limit)


@wp.kernel(enable_backward=False)
def takes_a_reference(x: wp.array[float]):
    clip(x[0], 2.0)
