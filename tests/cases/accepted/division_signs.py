import warp as wp

WIDTH = 8


@wp.func
def column(index: int):
    return index % WIDTH


@wp.func
def row(index: int):
    return index // WIDTH


@wp.func
def wrapped(index: int):
    return index % WIDTH  # warns: truncating_division


@wp.kernel
def never_negative(out: wp.array[int], sizes: wp.array2d[wp.uint8], key: wp.uint32, n: int, x: float):
    i = wp.tid()
    out[0] = wp.tid() % 4 + i // 2
    out[1] = (i * out.shape[0] + len(out)) % sizes.shape[1]
    out[2] = (out.shape[0] + WIDTH - 1) // WIDTH
    out[3] = int(sizes[0, 0]) % 3 + int(key % wp.uint32(5)) // 2
    out[4] = wp.abs(n) % 3 + wp.max(n, 0) // 2 + wp.clamp(n, 0, 9) % 2 + (n & 7) % 3 + (i >> 1) % 3
    out[5] = int(float(i) % 2.5 + (x * x) % 1.0)
    out[6] = column(row(i)) % 2
    count = int(0)
    for k in range(n):
        if x > 0.0:
            count += k % 3
    for k in range(n - 1, -1, -1):
        count += k // 2
    for k in range(3):
        count += k % 2
    for k in range(100):
        count += k % 2
    count %= 7
    out[7] = count


@wp.kernel
def two_indices(out: wp.array2d[int]):
    i, j = wp.tid()
    out[i, j] = (i + j) % 2


@wp.kernel
def difference(out: wp.array[int]):
    out[0] = (wp.tid() - 1) % 4  # warns: truncating_division


@wp.kernel
def divisor(out: wp.array[int], n: int):
    out[0] = wp.tid() // n  # warns in 1.17.0: truncating_division


@wp.kernel
def from_memory(out: wp.array[int]):
    out[0] %= 4  # warns: truncating_division


@wp.kernel
def in_one_branch(out: wp.array[int], n: int):
    i = wp.tid()
    if n > 0:
        i = -i
    out[0] = i % 4  # warns: truncating_division


@wp.kernel
def in_a_later_round(out: wp.array[int], n: int):
    left = int(1000)
    for k in range(n):
        out[k] = left % 4  # warns: truncating_division
        left -= 1


@wp.kernel
def counting_down(out: wp.array[int], n: int):
    for k in range(5, n, -1):
        out[0] = k % 4  # warns: truncating_division


@wp.kernel
def narrowed(out: wp.array[wp.int8]):
    out[0] = wp.int8(wp.tid()) % wp.int8(4)  # warns: truncating_division


@wp.kernel
def loses_its_sign(out: wp.array[int], key: wp.uint32):
    out[0] = int(key) % 4  # warns: truncating_division


@wp.kernel
def hashed(out: wp.array[int]):
    out[0] = (wp.tid() * 1103515245 + 12345) % 7  # warns: truncating_division


@wp.kernel
def one_of_two_calls(out: wp.array[int], n: int):
    out[0] = wrapped(wp.tid()) + wrapped(n)
