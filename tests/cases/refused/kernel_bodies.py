import warp as wp

SIZES = (1.0, 2.0)
SHIFT = wp.vec3(1.0)


class Tuning:
    SHAPE = (2, 2)


@wp.struct
class Body:
    mass: float


@wp.kernel
def case_0(n: int, out: wp.array[float]):
    x = 1
    x = 2.0  # refused by both: type_error


@wp.kernel
def case_1(n: int, out: wp.array[float]):
    out[0] = out[1] * n  # refused by both: no_overload


@wp.kernel
def case_2(n: int, out: wp.array[float]):
    out[0] = n  # refused by both: no_overload


@wp.kernel
def case_3(n: int, out: wp.array[float]):
    out[0] = missing  # refused by both: undefined_name


@wp.kernel
def case_4(n: int, out: wp.array[float]):
    x: float = 1.0  # refused by both: unsupported_syntax


@wp.kernel
def case_5(n: int, out: wp.array[float]):
    x = y = 1.0  # refused by both: unsupported_syntax


@wp.kernel
def case_6(n: int, out: wp.array[float]):
    out[0] = [k for k in range(2)][0]  # refused by both: unsupported_syntax


@wp.kernel
def case_7(n: int, out: wp.array[float]):
    if n in (1, 2):  # refused by both: unsupported_syntax
        return


@wp.kernel
def case_8(n: int, out: wp.array[float]):
    return n  # refused by both: type_error


@wp.kernel
def case_9(n: int, out: wp.array[float]):
    if 0 < n < out[0]:  # refused by both: type_error
        return


@wp.kernel
def case_10(n: int, out: wp.array[float]):
    out[0] = wp.vec3(n, n, n)[0]  # refused by both: type_error


@wp.kernel
def case_11(n: int, out: wp.array[float]):
    out[0] = wp.vec2().z  # refused by both: type_error


@wp.kernel
def case_12(n: int, out: wp.array[float]):
    s = wp.spatial_vector(0.0)  # refused by both: no_overload


@wp.kernel
def case_13(n: int, out: wp.array[float]):
    for k in range(0, 3, 0):  # refused by both: type_error
        out[k] = 1.0


@wp.kernel
def case_14(n: int, out: wp.array[float]):
    a, b = wp.tid(), 1, 2  # refused by both: type_error


@wp.kernel
def case_15(n: int, out: wp.array[float]):
    out[0] = SIZES[0]  # refused by both: type_error


@wp.kernel
def case_16(n: int, out: wp.array[float]):
    out[0] = wp.static(n + 1)  # refused by both: undefined_name


@wp.kernel
def case_17(n: int, out: wp.array[float]):
    out[0][0] = 1.0  # refused by both: type_error


@wp.kernel
def case_18(n: int, out: wp.array[float]):
    SHIFT[0] = 1.0  # refused by both: constant_mutated


@wp.kernel
def case_21(n: int, out: wp.array[float]):
    t = wp.tile(out[0])  # refused by both: type_error


@wp.kernel
def case_23(n: int, out: wp.array[float]):
    q = wp.quat_identity(dtype=float)  # refused: unsupported_feature


@wp.kernel
def case_24(n: int, out: wp.array[float]):
    for a in range(2):
        for b in range(2):
            out[a] = 1.0
    for k in range(n):  # refused: hash_seed_dependent
        a = k
        b = k


@wp.kernel
def case_25(n: int, out: wp.array[float]):
    for k in range(1000000):
        out[k] = wp.static(float(k))  # refused: limit_exceeded


@wp.kernel
def case_26(n: int, out: wp.array[float]):
    out[0] = wp.static(sorted(SIZES)[0])  # refused: needs_interpreter


@wp.kernel
def case_27(volume: wp.uint64):
    wp.volume_store(volume, 0, 0, 0, volume)  # refused by both: no_overload


@wp.kernel
def case_28(flags: wp.types.vector(2, bool), out: wp.array[int]):
    out[0] = len(flags)  # refused by both: no_overload


@wp.kernel
def tuple_of_a_class(out: wp.array[float]):
    out[0] = wp.tile_ones(shape=Tuning.SHAPE, dtype=float)[0, 0]  # refused by both: unsupported_feature
