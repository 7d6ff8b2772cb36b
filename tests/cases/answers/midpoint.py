"""The reference avoids an overflow of integers, and rounds a negative half down."""
import warp as wp


@wp.kernel
def reference(a: wp.array[int], b: wp.array[int], middle: wp.array[int]):
    i = wp.tid()
    middle[i] = int((wp.int64(a[i]) + wp.int64(b[i])) >> wp.int64(1))


@wp.kernel
def right_by_bits(a: wp.array[int], b: wp.array[int], middle: wp.array[int]):
    i = wp.tid()
    middle[i] = (a[i] & b[i]) + ((a[i] ^ b[i]) >> 1)


@wp.kernel
def wrong_overflows(a: wp.array[int], b: wp.array[int], middle: wp.array[int]):
    i = wp.tid()
    middle[i] = (a[i] + b[i]) >> 1


@wp.kernel
def wrong_rounds_towards_zero(a: wp.array[int], b: wp.array[int], middle: wp.array[int]):
    i = wp.tid()
    middle[i] = int((wp.int64(a[i]) + wp.int64(b[i])) / wp.int64(2))
