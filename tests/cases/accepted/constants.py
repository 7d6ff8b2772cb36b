import enum
import math
import sys
from enum import IntFlag, auto
from typing import Final

import numpy as np

import warp as wp

CELLS = 2**4 + 7 // -2 + -7 % 3
HALF_TURN: Final[float] = math.radians(180.0) / math.sqrt(2)
TINY, HUGE = 1e-7, 1.5e22
MASK = wp.constant(wp.uint32((1 << 31) | 0x_FF))
WIDE = wp.uint64(0xFFFFFFFFFFFFFFFF)
EPSILON = wp.float32(np.finfo(np.float32).eps)
LARGEST = float(np.finfo(np.float32).max)
LAST_ID = np.iinfo(np.int32).max
WEIGHTS = (0.25, 0.5, 0.25)
LIMITS = {"low": -1.0, "high": max(1, 2.5, abs(-2))}
GRAVITY = wp.constant(wp.vec3(0.0, -9.81, 0))
SHEAR = wp.mat22((1.0, 0.1), (0.0, 1.0))
POSE = wp.transform(wp.vec3(*WEIGHTS), wp.quat_identity())
CORNER = wp.vec2ub(300, 1)
VERBOSE = CELLS > 100 or not TINY
real = wp.float64
vec5 = wp.types.vector(5, real)


class mat23(wp.types.matrix(shape=(2, 3), dtype=float)):
    """Two rows."""


class Phase(enum.IntEnum):
    SOLID = 2
    LIQUID = auto()
    GAS = LIQUID + 4

    def label(self) -> "Label":
        return self.name

    @staticmethod
    @wp.func
    def flows(phase: int) -> bool:
        return phase != Phase.SOLID


class Flags(IntFlag):
    FIXED = auto()
    ASLEEP = auto()
    HIDDEN = auto()


class Tuning:
    BASE = 0.5
    GAIN = BASE * 3
    unused = sys.argv

    class Inner:
        STEPS = 3

    @wp.func
    def boost(x: float):
        return x * Tuning.GAIN


@wp.kernel
def computed_numbers(out: wp.array[float], bits: wp.array[wp.uint64]):
    out[0] = float(CELLS) + HALF_TURN - TINY * HUGE + EPSILON + LARGEST + float(LAST_ID)
    out[1] = wp.min(wp.pi, math.tau) + -wp.inf + wp.sin(np.pi) + math.cos(out[0]) + -TINY
    bits[0] = wp.uint64(MASK) | WIDE | wp.uint64(12345678901234)  # warns in 1.17.0, 1.19.0: constant_widened


@wp.kernel
def composite_constants(out: wp.array[wp.vec3], flat: wp.array[wp.vec2]):
    out[0] = wp.transform_point(POSE, GRAVITY)
    flat[0] = SHEAR * wp.vec2(float(CORNER[0]), 1)


@wp.kernel
def custom_types(a: wp.array[vec5], b: wp.array(dtype=mat23, ndim=2)):
    a[0] = vec5(real(1.0), 2.0, 3, real(0.1), a[1][4])
    b[0, 1] = mat23(1.0, 2.0, 3.0, 4.0, 5.0, 6.0) + mat23(0.5) + type(b[0, 0])()


@wp.kernel
def enums_and_classes(phase: wp.array[int], out: wp.array[float]):
    if phase[0] == Phase.GAS or phase[1] & Flags.HIDDEN != 0 or Phase.flows(Phase.LIQUID.value):
        phase[2] = wp.max(Phase.SOLID, wp.static(Flags.FIXED | Flags.ASLEEP))
    for step in range(Tuning.Inner.STEPS):
        out[step] = Tuning.boost(Tuning.GAIN)


@wp.kernel
def constant_read_in_both_branches(flag: bool, out: wp.array[float]):
    if flag:
        out[0] = TINY
    else:
        out[1] = TINY
    out[2] = TINY


@wp.kernel
def static_choices(v: wp.vec4, out: wp.array[float]):
    if wp.static(VERBOSE):
        wp.printf("unreached\n")
    for tap in range(wp.static(len(WEIGHTS))):
        out[tap] = wp.static(WEIGHTS[tap] * 2) + -wp.static(LIMITS["high"])
    for i in range(20):
        out[i] += wp.static(float(i % 3))
    for i in range(wp.static(len(v))):
        out[i] = v[i] if wp.static(i == 1) else float(len(v))
