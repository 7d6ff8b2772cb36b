import warp as wp


@wp.kernel
def tenth(res: wp.array[wp.float64]):
    res[0] = wp.float64(0.1)
    named = 0.1
    res[1] = wp.float64(named)  # warns in 1.17.0, 1.19.0: constant_widened
    res[2] = wp.float64(1.0 / 10.0)
