"""One kernel that Warp differentiates correctly, and three that it does not."""

import warp as wp


@wp.kernel
def square(x: wp.array[float], y: wp.array[float]):
    y[wp.tid()] = x[wp.tid()] * x[wp.tid()]


@wp.kernel
def square_in_place(x: wp.array[float]):
    x[wp.tid()] = x[wp.tid()] * x[wp.tid()]


@wp.kernel
def power(x: wp.array[float], n: int, y: wp.array[float]):
    product = float(1.0)
    for _ in range(n):
        product = product * x[wp.tid()]
    y[wp.tid()] = product


@wp.kernel
def flatten(x: wp.array[float], y: wp.array[wp.vec2]):
    point = wp.vec2(x[wp.tid()])
    point[0] = 0.0
    y[wp.tid()] = point


def numbers():
    return wp.array([1.5, -3.0], dtype=float)


with wp.ScopedDevice("cpu"):
    wp.launch(square, 2, [numbers(), wp.zeros(2)])
    wp.launch(square_in_place, 2, [numbers()])
    wp.launch(power, 2, [numbers(), 3, wp.zeros(2)])
    wp.launch(flatten, 2, [numbers(), wp.zeros(2, dtype=wp.vec2)])
