"""Counts, offsets and indices must grow with a launch, and arrays need not be as long as it."""
import warp as wp


@wp.kernel
def reference(rows: int, width: int, order: wp.array[int], flat: wp.array[float], sums: wp.array[float]):
    row = wp.tid()
    if row >= rows:
        return
    total = float(0.0)
    for c in range(width):
        total += flat[order[row] * width + c]
    sums[row] = total


@wp.kernel
def right_with_while(rows: int, width: int, order: wp.array[int], flat: wp.array[float], sums: wp.array[float]):
    row = wp.tid()
    if row < rows:
        total = float(0.0)
        at = order[row] * width
        while at < (order[row] + 1) * width:
            total += flat[at]
            at += 1
        sums[row] = total


@wp.kernel
def wrong_past_a_block(rows: int, width: int, order: wp.array[int], flat: wp.array[float], sums: wp.array[float]):
    row = wp.tid()
    if row >= wp.min(rows, 1024):
        return
    total = float(0.0)
    for c in range(width):
        total += flat[order[row] * width + c]
    sums[row] = total


@wp.kernel
def wrong_for_long_rows(rows: int, width: int, order: wp.array[int], flat: wp.array[float], sums: wp.array[float]):
    row = wp.tid()
    if row >= rows:
        return
    total = float(0.0)
    for c in range(wp.min(width, 256)):
        total += flat[order[row] * width + c]
    sums[row] = total


@wp.kernel
def wrong_guards_by_length(rows: int, width: int, order: wp.array[int], flat: wp.array[float], sums: wp.array[float]):
    row = wp.tid()
    if row >= sums.shape[0]:
        return
    total = float(0.0)
    for c in range(width):
        total += flat[order[row] * width + c]
    sums[row] = total


@wp.kernel
def wrong_short_index(rows: int, width: int, order: wp.array[int], flat: wp.array[float], sums: wp.array[float]):
    row = wp.tid()
    if row >= rows:
        return
    total = float(0.0)
    for c in range(width):
        total += flat[int(wp.int16(order[row])) * width + c]
    sums[row] = total
