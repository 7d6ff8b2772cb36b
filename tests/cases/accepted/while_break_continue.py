import warp as wp


@wp.kernel
def sum_odd(limit: int, res: wp.array[float]):
    step = int(0)
    while True:
        step += 1
        if step > limit:
            break
        if step % 2 == 0:  # warns: truncating_division
            continue
        res[0] += float(step)
