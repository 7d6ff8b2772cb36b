import warp as wp

SCALE = 0.25


@wp.struct
class Body:
    weights: wp.array[float]
    offset: wp.float16


@wp.func
def convert(x: float):
    return x * SCALE + 1.0
