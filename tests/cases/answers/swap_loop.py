"""A compare-and-swap is no race if it is tried until it holds."""
import warp as wp


@wp.kernel
def reference(x: wp.array[int], total: wp.array[int]):
    wp.atomic_add(total, 0, x[wp.tid()] & 7)


@wp.kernel
def right_tries_again(x: wp.array[int], total: wp.array[int]):
    mine = x[wp.tid()] & 7
    seen = total[0]
    found = wp.atomic_cas(total, 0, seen, seen + mine)
    while found != seen:
        seen = found
        found = wp.atomic_cas(total, 0, seen, seen + mine)


@wp.kernel
def wrong_tries_once(x: wp.array[int], total: wp.array[int]):
    seen = total[0]
    wp.atomic_cas(total, 0, seen, seen + (x[wp.tid()] & 7))


@wp.kernel
def right_with_tiles(x: wp.array[int], total: wp.array[int]):
    wp.tile_atomic_add(total, wp.tile_sum(wp.tile(x[wp.tid()] & 7)))


@wp.kernel
def wrong_with_tiles(x: wp.array[int], total: wp.array[int]):
    wp.tile_atomic_add(total, wp.tile_max(wp.tile(x[wp.tid()] & 7)))
