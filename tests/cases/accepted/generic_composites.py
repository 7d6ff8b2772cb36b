"""Helpers whose vectors and matrices leave their size or their numbers open."""

from typing import Any

import warp as wp


@wp.func
def first(v: wp.types.vector(length=Any, dtype=wp.Scalar)):
    return v[0]


@wp.func
def first(m: wp.types.matrix(shape=(2, Any), dtype=wp.Float)):
    return m[1, 0]


@wp.func
def first(m: wp.types.matrix(shape=(Any, Any), dtype=float)):
    return m[0, 0]


@wp.func
def first(q: wp.types.quaternion(dtype=wp.Float)):
    return q[3]


@wp.kernel
def firsts(out: wp.array[float], k: wp.vec2i, v: wp.vec4d, wide: wp.mat22d, m: wp.mat33, q: wp.quat):
    out[first(k)] = float(first(v) + first(wide)) + first(m) + first(q) + first(wp.mat22())
