"""Helpers with a gradient or a replay of their own."""

import warp as wp


@wp.func
def soft_floor(x: float):
    return wp.floor(x)


@wp.func_grad(soft_floor)
def soft_floor_gradient(x: float, upstream: float):
    wp.adjoint[x] += upstream


@wp.func
def quantise(x: float, step: float):
    return soft_floor(x / step) * step


@wp.kernel
def through_a_second_helper(x: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[i] = quantise(x[i], 0.25)


@wp.func
def take_slot(counter: wp.array[int], slots: wp.array[int], thread: int):
    slot = wp.atomic_add(counter, 0, 1)
    slots[thread] = slot
    return slot


@wp.func_replay(take_slot)
def same_slot(counter: wp.array[int], slots: wp.array[int], thread: int):
    return slots[thread]


@wp.kernel
def replayed(counter: wp.array[int], slots: wp.array[int], x: wp.array[float], y: wp.array[float]):
    slot = take_slot(counter, slots, wp.tid())
    y[slot] = wp.sqrt(x[slot])


@wp.kernel(enable_backward=False)
def opted_out(x: wp.array[float]):
    x[0] = soft_floor(x[1])


@wp.struct
class Probe:
    place: wp.vec3


@wp.func
def height_of(probe: Probe):
    return probe.place[2]


@wp.func_grad(height_of)
def height_gradient(probe: Probe, upstream: float):
    wp.adjoint[probe.place][2] = 2.0 * upstream


@wp.kernel
def component_of_a_field(probes: wp.array[Probe], y: wp.array[float]):
    y[0] = height_of(probes[0])


@wp.func
def lift(v: wp.vec3, q: wp.quat):
    return v[1] * q[3]


@wp.func_grad(lift)
def lift_gradient(v: wp.vec3, q: wp.quat, seed: float):
    wp.adjoint[v].y += seed * q[3]
    wp.adjoint[q].w = seed * v[1]


@wp.kernel
def named_components(v: wp.array[wp.vec3], q: wp.array[wp.quat], out: wp.array[float]):
    out[0] = lift(v[0], q[0])
