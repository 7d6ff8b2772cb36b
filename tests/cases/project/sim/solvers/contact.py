"""Contact kernels, among Python that a kernel could not hold."""

from __future__ import annotations

import warp as wp

import sim
from sim.core.geometry import direction as unit

from ..core import geometry
from ..core.types import *


async def report(items, /, *, key=lambda item, fallback=None: item[0]):
    match items:
        case [first, *_] if (count := len(items)) > 1:
            print(f"{first!r:>{count}} {'one' if count else "none"}")
    with open(__file__) as stream:
        return {name: [*map(str, row)] async for name, row in stream}


@wp.kernel(enable_backward=False)
def collide(kinds: wp.array[int], offsets: wp.array[wp.vec3], contacts: wp.array[Contact]):
    """Find each body's contact."""
    i = wp.tid()
    if kinds[i] == sim.ShapeKind.SPHERE:
        contacts[i] = Contact(unit(offsets[i]), geometry.length(offsets[i]) - sim.geometry.MARGIN + EPSILON)


@wp.kernel
def local_hides_helper(offsets: wp.array[wp.vec3]):
    unit = unit(offsets[0])
    offsets[1] = unit


class Solver:
    def build(self, unused):
        stiffness = 2.0

        @wp.kernel
        def push(depths: wp.array[float]):
            depths[0] *= stiffness

        return push
