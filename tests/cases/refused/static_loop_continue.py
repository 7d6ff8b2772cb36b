import warp as wp


@wp.kernel
def skip_centre(res: wp.array[float]):
    for tap in range(3):
        if tap == 1:
            continue  # refused by both: jump_outside_loop
        res[tap] = float(wp.static(tap * 10))
