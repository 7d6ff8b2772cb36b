import warp as wp


@wp.kernel
def split_offset(offset: int, width: int, res: wp.array[float]):
    res[0] = float(offset // width)  # warns in 1.17.0: truncating_division
    res[1] = float(offset % width)  # warns in 1.19.0 and 1.20.1: truncating_division
    res[2] = float(offset) // float(width)
    res[3] = float(offset / width)  # warns: integer_division
