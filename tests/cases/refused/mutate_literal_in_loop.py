import warp as wp


@wp.kernel
def tally(count: int, res: wp.array[float]):
    total = 0.0
    for item in range(count):  # refused by both: constant_mutated
        total += 1.0
    res[0] = total
