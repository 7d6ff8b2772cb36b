"""Builds kernels in each way that reading files cannot follow."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
import warp as wp
from warp import sqrt

from toy import imperial, metric
from toy.metric import Mode, vec5

wp.set_module_options({"enable_backward": False, "max_unroll": 4})


@wp.func
def square(x: Any):
    return x * x


@wp.func
def never(x: float):
    return -x


def make_step(op, gain, settings):
    vec = wp.types.vector(length=settings.size, dtype=wp.float64)

    @wp.kernel
    def step(v: wp.array[vec], out: wp.array[float]):
        i = wp.tid()  # One thread for each vector, größer.
        total = float(v[i][wp.static(settings.size - 1)])
        if wp.static(settings.options.get("negate", False)):
            total = never(total)
        out[i] = gain * op(total)

    return step


def make_offset(amount):
    @wp.func
    def offset(x: float):
        return x + amount

    return offset


def make_chain():
    stages = [make_offset(1.0), make_offset(10.0)]
    weights = np.array([3.0, 5.0])

    @wp.kernel
    def chain(x: wp.array[float]):
        value = x[wp.tid()]
        for k in range(2):
            value = wp.static(stages[k])(value) * wp.static(float(weights[k]))
        x[wp.tid()] = value

    return chain


@wp.kernel
def scale(x: wp.array[Any], factor: Any):
    x[wp.tid()] = square(x[wp.tid()]) * factor


@wp.kernel
def clash(bodies: wp.array[metric.Body], other: imperial.Body, mode: int, out: wp.array[vec5]):
    i = wp.tid()
    convert = metric.convert(bodies[i].velocity)[0] + imperial.convert(other.weights[i])
    if mode == Mode.ADD:
        convert += metric.SCALE * math.pi + sqrt(bodies[i].mass) + float(other.offset)
    out[i] = vec5(convert)


@wp.kernel
def classify(x: wp.array2d[float], kind: wp.array[int]):
    i = wp.tid()
    if x[i, 0] < 0.0:
        kind[i] = -1
        return
    for j in range(6):
        kind[i] += int(x[i, 1]) + j


@wp.kernel
def fill_huge(x: wp.array[float]):
    x[wp.tid()] = 1.0


@wp.kernel
def copy_next(source: wp.array[float], target: wp.array[float]):
    target[wp.tid()] = source[wp.tid()] + 1.0


@wp.kernel
def never_launched(x: wp.array[float]):
    x[0] = 0.0


def main():
    settings = [SimpleNamespace(size=size, options={}) for size in (2, 3)]
    steps = [make_step(square, 0.5, settings[0]), make_step(metric.convert, 3.0, settings[1])]
    settings[0].size = 1  # Too late: wp.static() has read it.
    chain = make_chain()
    for dtype in (float, int):
        wp.overload(scale, [wp.array[dtype], dtype])

    for size, step in zip((2, 3), steps, strict=True):
        vectors = wp.array(np.full((1, size), 4.0), dtype=wp.types.vector(size, wp.float64))
        wp.launch(step, dim=1, inputs=[vectors], outputs=[wp.full(1, math.nan)])
    wp.launch(chain, 1, [wp.array([1.0], dtype=float)])
    wp.launch(scale, dim=2, inputs=[wp.array([1.0, 2.0], dtype=float), 0.5])
    wp.launch(scale, dim=2, inputs=[wp.array([3, 4], dtype=int), 2])

    body, other = metric.Body(), imperial.Body()
    body.mass, body.velocity = 4.0, wp.vec3(1.0, 2.0, 3.0)
    other.weights, other.offset = wp.array([8.0], dtype=float), 0.5
    command = wp.launch(clash, 1, [wp.array([body], dtype=metric.Body), other, 1, wp.zeros(1, vec5)], record_cmd=True)
    command.launch()

    for rows in ([[1, 2]] * 9, [[1, 3]], [[2, 3]] * 2, [[3, 3]] * 3, [[-1, 0]] * 5, [[-1, 0]] * 7):
        columns = wp.array(np.array(rows, dtype=np.float32).T.copy(), dtype=float)
        wp.launch(classify, len(rows), [columns.transpose(), wp.zeros(len(rows), int)])
    wp.launch(fill_huge, 50_000, [wp.zeros(50_000)])
    both = wp.zeros(2)
    wp.launch(copy_next, 2, [both, both])
    print("done", both.numpy())


if __name__ == "__main__":
    main()
