import warp as wp

ROWS = 4
COLUMNS = wp.constant(8)


@wp.func
def squared(x: float):
    return x * x


@wp.func
def blend(a: float, b: float, t: float) -> float:
    return a + (b - a) * t


@wp.func
def normalized(values: wp.tile[float, ROWS, COLUMNS]):
    total = wp.tile_sum(values)
    return values / total[0]


@wp.kernel
def load_map_store(a: wp.array2d[float], out: wp.array2d[float]):
    i = wp.tid()
    t = wp.tile_load(a, shape=(ROWS, COLUMNS), offset=(i * ROWS, 0), storage="shared", bounds_check=False)
    u = wp.tile_map(squared, t) + wp.tile_map(wp.max, t, 0.0) - 2.0 * -t
    u += wp.tile_map(blend, t, u, 0.5) * wp.tile_ones(shape=t.shape, dtype=wp.float32)
    wp.tile_store(out, normalized(u), offset=(i, 0))
    wp.tile_atomic_add(out, wp.tile_transpose(t))


@wp.kernel
def reduce_scan_sort(keys: wp.array[int], out: wp.array[float]):
    i = wp.tid()
    k = wp.tile_load(keys, shape=COLUMNS, offset=i)
    order = wp.tile_arange(COLUMNS, dtype=int)
    wp.tile_sort(k, order)
    sums = wp.tile_scan_exclusive(k) & wp.tile_scan_max_inclusive(order)
    best = wp.tile_argmax(sums)
    top = wp.tile_reduce(wp.min, k)
    keys[i] = sums[best[0]] + top[-1] + k[keys[0]]
    wp.tile_store(out, wp.tile_astype(sums, dtype=float))
    wp.tile_store_indexed(out, order, wp.tile_load_indexed(out, indices=order, shape=(COLUMNS,)))


@wp.kernel
def views_and_elements(n: int, out: wp.array2d[float], column: wp.array[float]):
    t = wp.tile_zeros(shape=(ROWS, COLUMNS))
    for step in range(n):
        t = t + wp.tile_full((ROWS, COLUMNS), float(step), dtype=float)
    if n > 2:
        t = t - wp.tile_broadcast(wp.tile_randf(COLUMNS, wp.rand_init(n), 0.0, 2.0), shape=(ROWS, COLUMNS))
    t[0, n] = 1.0
    t[1][2] += 2.0
    t[1, 3] *= 3.0
    t[2:, ::2] = wp.tile_ones((2, 4), dtype=float, storage="shared")
    wp.tile_scatter_add(t, 0, 1, 0.5, n > 0, atomic=False)
    wp.tile_store(out, wp.tile_reshape(t, shape=(2, -1)))
    wp.tile_store(column, wp.tile_sum(t, axis=1) + wp.tile_squeeze(wp.tile_view(t, offset=(0, n), shape=(ROWS, 1))))
    wp.tile_store(column, t[3])


@wp.kernel
def one_value_per_thread(v: wp.array[wp.vec3], out: wp.array[float]):
    i = wp.tid()
    mine = v[i]
    v[i] = wp.untile(wp.tile(mine) * 2.0)
    wp.tile_store(out, wp.tile_max(wp.tile(mine.x)))
