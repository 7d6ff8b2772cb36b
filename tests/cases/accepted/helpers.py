from typing import Any

import warp as wp

UP = wp.vec3(0.0, 1.0, 0.0)


@wp.struct
class Particle:
    """A point mass."""

    position: wp.vec3
    kind: wp.uint8
    alive: bool


@wp.struct
class World:
    lead: Particle
    particles: wp.array[Particle]
    masses: wp.array2d[float]
    frame: wp.transform

    def describe(self) -> "Description":
        return repr(self)


@wp.struct
class Nothing:
    pass


@wp.func
def size(x: float):
    return wp.abs(x)


@wp.func
def size(x: wp.vec3):
    return size(wp.length(x))


@wp.func
def split(x: float, scale: float = 2.0, axis: wp.vec3 = UP) -> tuple[float, wp.vec3]:
    if x < 0.0:
        return -x, axis
    return x * scale, -axis


@wp.func
def twice(x: Any, values: wp.array[Any]):
    return x + x.dtype(2.0) * values[0]


@wp.func
def sign_of(x: wp.Float):
    if x > type(x)(0):
        return 1
    else:
        return -1


@wp.func
def mul(a: Particle, b: float):
    return Particle(a.position * b, a.kind, alive=True)


@wp.func_native("return (x << 1) | shift;", "adj_x += adj_ret;")
def shifted(x: int, shift: int) -> int: ...


@wp.func_native(
    """
#if defined(__CUDA_ARCH__)
    __syncthreads();
#endif
"""
)
def barrier(): ...


@wp.kernel
def overloads_and_defaults(a: wp.array[float], v: wp.array[wp.vec3]):
    length, axis = split(size(v[0]), axis=v[1])
    pair = split(a[0])
    a[1] = length + pair[0] + size(axis[0])
    chosen = wp.static(size)
    a[2] = chosen(a[3])
    barrier()
    a[4] = float(shifted(1, 2))


@wp.kernel
def generics(a: wp.array[float], b: wp.array[wp.float64], out: wp.array[int]):
    a[0] = twice(a[1], a) + twice(1.0, a)
    b[0] = twice(b[1], b)
    out[0] = sign_of(a[0]) + sign_of(b[0])


@wp.kernel
def struct_fields(world: World, particles: wp.array2d[Particle], empty: Nothing):
    i = wp.tid()
    copy = World()
    copy.lead.position = world.particles[i].position
    copy.lead.position[1] += world.masses[i, 0]
    copy.lead.position.z = world.frame.p[0]
    copy.lead.kind += wp.uint8(1)
    particles[i, 0] = copy.lead * 2.0
    particles[i][1].position.y = particles[i][2].position[0]
    particles[i, 3].position *= 2.0  # warns in 1.19.0 and 1.20.1: forward_only
    world.particles[i].alive = world.masses.shape[1] > 2
    world.masses[i, 1] += 1.0
    row = particles[i]
    row[0].kind = row[1].kind
