"""Python around a kernel that changes nothing for Warp."""

import enum
import math
from typing import no_type_check

import numpy as np
import warp as wp

QUIET = {"deterministic": wp.DeterministicMode.NOT_GUARANTEED}
wp.set_module_options({"max_unroll": 8, **QUIET})

µ = 0.3


class Shape(enum.Enum):
    BALL = 4
    BOX = 7


class Slot(enum.IntEnum):
    FIRST = 1
    ROUNDED_DOWN = 2.7


@wp.kernel
@no_type_check
def decorated_twice(y: wp.array[int]):
    y[0] = wp.static(Shape.BOX.value) + Slot.ROUNDED_DOWN
    y[1] = y[0] + Shape.BALL.value


@wp.kernel
def normalised_name(y: wp.array[float]):
    y[0] = μ * y[1]


@wp.kernel
def builtins_by_name(y: wp.array(dtype=float, requires_grad=True)):
    y[0] = np.where(math.isnan(y[1]), np.exp(np.abs(y[2])), math.erf(y[3]))
