"""Kernels that some versions of Warp accept or print in their own way. Each version is the judge of each kernel."""

import warp as wp

ORIGIN = wp.vec3(1.0, 2.0, 3.0)
TENTH = 0.1


@wp.struct
class Body:
    mass: float
    position: wp.vec3
    count: int


@wp.kernel
def continue_in_static_loop(out: wp.array[float]):
    for tap in range(3):
        if tap == 1:
            continue
        out[tap] = float(wp.static(tap * 10))


@wp.kernel
def continue_in_nested_unrolled_loops(out: wp.array2d[float]):
    for row in range(2):
        for column in range(3):
            if out[row, column] < 0.0:
                continue
            out[row, column] = 1.0
        if out[row, 0] > 2.0:
            continue
        out[row, 1] = 2.0


@wp.kernel
def trip_counts(out: wp.array[int]):
    for k in range(0, 50, 3):
        out[k] = k
    for k in range(40, 0):
        out[k] = 0
    for k in range(40, 0, -2):
        out[k] += 1


@wp.kernel
def literal_changed_in_a_long_loop(out: wp.array[float]):
    total = 0.0
    for k in range(0, 50, 3):
        total += out[k]
    out[0] = total


@wp.kernel
def named_condition(out: wp.array[float], flags: wp.array[bool]):
    small = out[0] < 1.0
    if small:
        small = False
    else:
        out[1] = 2.0
    if flags[0]:
        out[2] = 1.0
    else:
        out[3] = 1.0


@wp.kernel
def field_through_an_index_in_memory(out: wp.array[float], bodies: wp.array[Body], order: wp.array[int]):
    out[0] = bodies[order[0]].mass


@wp.kernel
def store_through_an_index_in_memory(bodies: wp.array[Body], order: wp.array[int]):
    bodies[order[0]].mass = 1.0


@wp.kernel
def parts_of_elements(v: wp.array[wp.vec3], m: wp.array[wp.mat33], bodies: wp.array[Body], n: wp.array[wp.vec2i]):
    i = wp.tid()
    v[i].x = v[i + 1].y
    v[i][2] += 1.0
    m[i][0, 1] -= 2.0
    bodies[i].count += 1
    bodies[i].position[1] = 3.0
    n[i][0] |= 4


@wp.kernel
def row_of_an_element(m: wp.array[wp.mat33], row: wp.vec3):
    m[wp.tid()][1] = row


@wp.kernel
def component_of_a_constant(out: wp.array[float]):
    out[0] = ORIGIN.y


@wp.kernel
def named_constant_widened(wide: wp.array[wp.float64]):
    wide[0] = wp.float64(TENTH)


@wp.kernel
def count_bits(small: wp.array[wp.int8], large: wp.array[wp.uint64], out: wp.array[int]):
    out[0] = wp.bit_count(small[0]) + wp.bit_count(large[0])


@wp.kernel
def without_derivatives(out: wp.array[float]):
    out[0] = wp.value(out[1])


@wp.kernel
def zeroed_local_array(out: wp.array[float]):
    local = wp.zeros(shape=(2, 3), dtype=float)
    out[0] = local[1, 2]


@wp.kernel
def empty_local_array(out: wp.array[float]):
    local = wp.empty(4, dtype=float)
    local[0] = out[1]
    out[0] = local[0]


@wp.kernel
def tiles_without_dtypes(out: wp.array[float]):
    wp.tile_store(out, wp.tile_ones(4) + wp.tile_full(4, 2.0))


@wp.kernel
def tile_bounds(out: wp.array[float], seed: wp.uint32):
    wp.tile_store(out, wp.tile_arange(0, 8, 2) + wp.tile_randf(4, seed, 0.1, 0.7))


@wp.kernel
def tile_axes(grid: wp.array2d[float], out: wp.array[float]):
    block = wp.tile_load(grid, shape=(4, 4))
    wp.tile_store(out, wp.tile_sum(block, axis=0) + wp.tile_reduce(wp.max, block, axis=1))


@wp.kernel
def tile_sorted_in_two_dimensions(keys: wp.array2d[float], values: wp.array2d[int]):
    k = wp.tile_load(keys, shape=(2, 4))
    v = wp.tile_load(values, shape=(2, 4))
    wp.tile_sort(k, v)
    wp.tile_store(values, v)
