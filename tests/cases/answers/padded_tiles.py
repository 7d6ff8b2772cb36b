"""A block runs each index, and a tile is zero past its array's end."""
import warp as wp


@wp.kernel
def reference(x: wp.array2d[float], sums: wp.array[float]):
    row = wp.tid()
    wp.tile_store(sums, wp.tile_sum(wp.tile_load(x[row], shape=8)), offset=row)


@wp.kernel
def right_with_a_loop(x: wp.array2d[float], sums: wp.array[float]):
    row = wp.tid()
    total = float(0.0)
    for c in range(wp.min(8, x.shape[1])):
        total += x[row, c]
    if row < sums.shape[0]:
        sums[row] = total


@wp.kernel
def wrong_sums_the_whole_row(x: wp.array2d[float], sums: wp.array[float]):
    row = wp.tid()
    total = float(0.0)
    for c in range(x.shape[1]):
        total += x[row, c]
    if row < sums.shape[0]:
        sums[row] = total


@wp.kernel
def wrong_after_a_warp_of_rows(x: wp.array2d[float], sums: wp.array[float]):
    row = wp.tid()
    wp.tile_store(sums, wp.tile_sum(wp.tile_load(x[row % 32], shape=8)), offset=row)
