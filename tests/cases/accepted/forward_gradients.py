"""wp.grad, which runs an adjoint in forward code."""

from typing import Any

import warp as wp


@wp.func
def cube(x: float):
    return x * x * x


@wp.func
def spring(p: wp.vec3, rest: float, count: wp.int32):
    stretch = wp.length(p) - rest
    return stretch * stretch * float(count)


@wp.func
def scaled(x: Any, gain: float):
    return x * gain


@wp.func
def slope(x: float):
    derivative = wp.grad(cube)
    return derivative(x)


spring_force = wp.grad(spring)


@wp.kernel
def slopes(x: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[i] = wp.grad(cube)(x[i]) + slope(x[i]) + cube(x[i])


@wp.kernel
def forces(p: wp.array[wp.vec3], f: wp.array[wp.vec3], n: int):
    i = wp.tid()
    for j in range(n):
        force, _by_rest, _by_count = spring_force(p[j], count=2, rest=0.5)
        f[i] -= force
    parts = wp.grad(scaled)(p[i], 3.0)
    again = parts
    f[i] += again[0]
    parts_of_spring = wp.grad(spring)(p[i], 1.0, n)
    copied = parts_of_spring
    f[i] += copied[0]
