import warp as wp

ORIGIN = wp.vec2(1.0, 2.0)


@wp.kernel
def constructors(q: wp.array[wp.quat], x: wp.array[wp.transform], s: wp.array[wp.spatial_vector], m: wp.array[wp.mat33]):
    v = wp.vec3(1, 2.0, q[0].w)
    q[1] = wp.quat(v, 1.0) * wp.quat(0.0, 0.0, 0.0, 1.0) * wp.quat(wp.quatd()) * wp.quat_identity()
    x[0] = wp.transform(v) * wp.transform(q=q[0], p=v) * wp.transform(*v, *q[2]) * wp.transform_identity()
    s[0] = wp.spatial_vector(v, v) + wp.spatial_vector(*v, 0.0, 1.0, 2.0) + wp.spatial_vectorf(0.0) + wp.spatial_vector()
    m[0] = wp.matrix_from_cols(v, v, v) + wp.identity(n=3, dtype=float) + wp.mat33(wp.mat33d(0.5))
    wide = wp.matrix_from_rows(v, v)
    m[1] = wp.transpose(wide) @ wp.matrix(1.0, 2.0, 3.0, 4.0, 5.0, 6.0, shape=(2, 3))
    m[2][0, 0] = wp.vector(1.0, length=7)[6] + wp.cast(7, float)


@wp.kernel
def components(m: wp.array[wp.mat33], x: wp.array[wp.transform], small: wp.array[wp.int8], bits: wp.array[int]):
    i = wp.tid()
    local = m[i]
    local[0] = local[1]
    local[1, 2] -= local[2][1]
    local[0, 0] /= 2.0
    local[0:2, 1] = local[2][::2] if False else local[1:, 0]
    v = local[-1]
    v.x = v[::-1][0] if False else v.y
    v[1:] = v[:2]
    m[i][1, 1] = v.z
    m[i][2, 2] += 1.0
    pose = x[i]
    pose.p = v
    x[i].q = pose.q
    x[i][0] = pose[6]
    small[i] += wp.int8(1)
    bits[i] |= ~i << 2
    bits[i] *= +i


@wp.kernel
def views(grid: wp.array4d[float], picked: wp.indexedarray[float], n: int):
    plane = grid[0, n]
    rows = plane[1:n, ::2]
    local = wp.zeros(shape=(2, 3), dtype=float)
    alias = wp.array(ptr=grid.ptr, shape=(n, 2), dtype=float)
    local[1, 2] = rows[0][1] + picked[n] + alias[0, 0] + float(len(plane) + grid.shape[3])
    if plane and not picked.shape[0] == 0:
        plane[0, 0] = local[1, 2]


@wp.kernel
def tuples(a: wp.array[wp.mat33], out: wp.array[float]):
    u, sigma, v = wp.svd3(a[0])
    pair = (out[0], 2)
    first, second = pair
    p, q = out[1], out[2]
    out[3] = wp.trace(u * v) + sigma[second] + first + p * q


@wp.kernel
def constant_attribute(out: wp.array[wp.vec2]):
    out[0] = wp.vec2(ORIGIN.x)  # warns in 1.17.0: attribute_of_constant


@wp.kernel
def queries(mesh: wp.uint64, bvh: wp.uint64, grid: wp.uint64, volume: wp.uint64, p: wp.vec3, out: wp.array[float]):
    state = wp.rand_init(7, wp.tid())
    hit = wp.mesh_query_ray(mesh, p, wp.sample_unit_sphere(state), 1.0e6)
    near = wp.mesh_query_point_sign_normal(mesh, p, 1.0)
    if hit.result and near.result:
        out[0] = hit.normal[0] + wp.mesh_get(mesh).points[near.face][1]
    if out[0] > 0.0:
        query = wp.bvh_query_aabb(bvh, p, p)
    else:
        query = wp.bvh_query_ray(bvh, p, p)
    index = int(0)
    while wp.bvh_query_next(query, index):
        out[index] = wp.curlnoise(state, p)[0]
    for neighbour in wp.hash_grid_query(grid, p, 0.5):
        out[neighbour] += wp.volume_sample(volume, p, wp.Volume.LINEAR, dtype=float)
