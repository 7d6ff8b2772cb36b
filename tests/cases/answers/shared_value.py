"""One thread provides the value, but the index picks the row that is stored, so a block runs each index."""
import warp as wp


@wp.kernel
def reference(x: wp.array[float], rows: wp.array2d[float]):
    i = wp.tid()
    filled = wp.tile_from_thread(shape=4, value=x[i], thread_idx=0)
    wp.tile_store(rows[i], filled)


@wp.kernel
def right_with_a_loop(x: wp.array[float], rows: wp.array2d[float]):
    i = wp.tid()
    for c in range(wp.min(4, rows.shape[1])):
        rows[i, c] = x[i]


@wp.kernel
def wrong_takes_the_first_value(x: wp.array[float], rows: wp.array2d[float]):
    i = wp.tid()
    filled = wp.tile_from_thread(shape=4, value=x[0], thread_idx=0)
    wp.tile_store(rows[i], filled)


@wp.kernel
def wrong_fills_one_column(x: wp.array[float], rows: wp.array2d[float]):
    i = wp.tid()
    rows[i, 0] = x[i]
