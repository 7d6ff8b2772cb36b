import warp as wp


@wp.func(inline=True)
def twice(x: float):
    return 2.0 * x


@wp.func(inline=False)
def halve(x: float):
    return 0.5 * x


@wp.kernel
def inlined_or_not(out: wp.array[float]):
    out[0] = twice(halve(out[1]))
