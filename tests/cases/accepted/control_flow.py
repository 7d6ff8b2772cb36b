import warp as wp

wp.set_module_options({"max_unroll": 4, "enable_backward": False})


@wp.kernel
def loops_in_loops(n: int, counts: wp.array[int], out: wp.array2d[float]):
    i, j = wp.tid()
    if i >= n:
        return
    total = float(0.0)
    for a in range(counts[i], n, 2):
        k = int(0)
        while k < a and not total > 9.0:
            k += 1
            if k == j:
                continue
            elif k > 7:
                break
            for b in range(5):
                total += float(b)
    for c in reversed(range(n)):
        total *= float(c)
    out[i, j] = total


@wp.kernel
def counter_reused(n: int, out: wp.array[int]):
    for k in range(2, -1, -1):
        out[k] = k
    for m in range(n):
        for k in range(2):
            out[k] += m
    for k in range(0):
        out[k] = 0


@wp.kernel
def condition_from_memory(flags: wp.array[int], out: wp.array[float]):
    x = 1.0
    if flags[0]:  # warns: condition_read_again
        flags[0] = 0
        x = 2.0
    out[0] = x + (out[1] if flags[1] else -out[2])


@wp.kernel
def swap(n: int, out: wp.array[int]):
    a = int(1)
    b = int(2)
    for _ in range(n):  # warns: swap_in_loop
        a, b = b, a
    out[0] = a - b


@wp.kernel
def loop_with_else(n: int, out: wp.array[int]):
    while out[0] < n:  # warns: loop_else_ignored
        out[0] += 1
    else:
        out[1] = 1


@wp.kernel
def unrolled_break(n: int, out: wp.array[int]):
    for row in range(n):
        for tap in range(2):  # warns: jump_leaves_outer_loop
            if out[row] == wp.static(tap + 1):
                break


@wp.kernel(launch_bounds=(128, 2), grid_stride=False, module="unique")
def with_options(out: wp.array[float]):
    i = wp.tid(); assert i >= 0, "never negative"
    if i > 3: return
    for k in range(6):
        out[i] += float(k)
    wp.printf("%d: \t%f µ\n", i, out[i])
    print(i)


@wp.kernel(cuda_max_registers=64)
def spread_over_lines(
    a: wp.array[float],  # input
    b: "wp.array3d[float]",
):
    b[
        0,
        1, 2
    ] = (
        (a[0])
        * wp.clamp(
            x=a[1],
            high=wp.pi,
            low=-1.0,
        )
        ** 2.0
    )
