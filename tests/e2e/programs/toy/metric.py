import enum

import warp as wp

SCALE = 2.0
vec5 = wp.types.vector(length=5, dtype=float)


class Mode(enum.IntEnum):
    OFF = 0
    ADD = 1
    UNUSED = 2


@wp.struct
class Body:
    mass: float
    velocity: wp.vec3


@wp.func
def convert(x: float):
    return SCALE * x


@wp.func
def convert(v: wp.vec3):  # noqa: F811
    return wp.vec3(convert(v[0]), v[1], v[2])
