import warp as wp


@wp.kernel
def maybe_bonus(score: int, res: wp.array[float]):
    if score > 10:
        bonus = 7.0
    res[0] = bonus  # warns: set_in_one_branch
