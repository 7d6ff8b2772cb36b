import warp as wp


@wp.func
def reset_and_bonus(res: wp.array[float]):
    res[0] = 100.0
    return 5.0


@wp.kernel
def credit(res: wp.array[float]):
    res[0] = 20.0
    res[0] += reset_and_bonus(res)  # warns: right_side_first
