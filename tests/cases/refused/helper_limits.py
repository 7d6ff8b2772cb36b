import warp as wp


@wp.struct
class Cell:
    level: float


@wp.func
def fresh_cell():
    return Cell()


@wp.func
def drain(level: wp.ref[float]):
    level = 0.0


@wp.func_native("return {};")
def native_cell() -> Cell: ...  # refused: unsupported_feature


@wp.kernel
def field_of_a_result(out: wp.array[float]):
    drain(fresh_cell().level)  # refused: unsupported_feature


@wp.kernel
def struct_from_a_snippet(out: wp.array[float]):
    out[0] = native_cell().level


@wp.kernel
def range_of_huge_integers(out: wp.array[float]):
    wp.tile_store(out, wp.tile_arange(0, 36028797018963970, 18014398509481984, dtype=wp.float32))  # refused: unsupported_feature
