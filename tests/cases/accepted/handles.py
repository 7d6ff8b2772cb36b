"""wp.handle, and an overload for a type that kgen lacks."""

import warp as wp

LIGHT = wp.normalize(wp.vec3(0.4, 0.8, 0.6))
FINE_LIGHT = wp.normalize(wp.vec4d(0.1, 0.7, -0.3, 0.9))


@wp.struct
class Scene:
    mesh: wp.handle
    others: wp.array[wp.handle]


@wp.func
def corner(mesh: wp.uint64):
    return wp.mesh_get_point(mesh, 0)


@wp.func
def either(first: wp.handle, second: wp.handle, takes_first: bool) -> wp.uint64:
    chosen = second
    if takes_first:
        chosen = first
    return chosen


@wp.func
def tiny(x: wp.bfloat16) -> wp.bfloat16:
    return wp.bfloat16(1e-19)


@wp.func
def tiny(x: float):
    return 1e-19


@wp.kernel
def shade(mesh: wp.handle, scene: Scene, ids: wp.array[wp.handle], plain: wp.uint64, out: wp.array[float]):
    i = wp.tid()
    hit = wp.mesh_query_ray(mesh, corner(scene.mesh), LIGHT, 10.0)
    if ids[i] != plain:
        ids[i] = either(scene.others[i], plain, hit.result)
    ids[0] = wp.uint64(mesh)
    out[i] = hit.t + tiny(hit.t) + float(FINE_LIGHT[2])
