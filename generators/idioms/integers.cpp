// Integer and bit arithmetic.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kIntegerIdioms = {
    {"int_ops/combine_ints/remap_ids", "", R"py(
        m/r/code:$integer = tree($integer {|, $integer2}))py"},
    {"ceil_div/count_blocks", "count the blocks that are needed", R"py(
        blocks/n_blocks:count = ($integer + $period - 1) // $period)py"},
    {"align_up/round_up/pad_size", "round up to a multiple", R"py(
        aligned/padded:$integer = ($integer + 7) // 8 * 8)py"},
    {"unravel/split_index/decode_index", "split a flat index into coordinates", R"py(
        row/r = $integer // $period
        col/c = $integer % $period
        cell/ij:texel = wp.vec2i(row, col))py"},
    {"unravel_3d/index_to_voxel", "turn a flat index into voxel coordinates", R"py(
        cell/ijk:voxel = wp.vec3i($integer % 4, $integer // 4 % 4, $integer // 16))py"},
    {"ravel/flatten_index/cell_index", "flatten the cell's coordinates", R"py(
        flat/index:integer = ($voxel[2] * {8|16} + $voxel[1]) * 8 + $voxel[0])py"},
    {"hash_int/mix_bits/scramble", "hash the integer", R"py(
        h/x:hash = {wp.uint32($integer) * 747796405 + 12345|$hash * 374761393}
        h = (h ^ (h >> 13~16)) * {73244475|1540483477|668265261}
        ? h = (h ^ (h >> 13~16)) * {73244475|374761393}
        h = h ^ (h >> 15~16))py"},
    {"xorshift/next_state", "advance a xorshift generator", R"py(
        s/state:hash = $hash
        s ^= s << 13
        s ^= s >> 17
        s ^= s << 5)py"},
    {"lcg/next_random", "advance a linear congruential generator", R"py(
        s/state:hash = $hash * {1664525|1103515245|22695477} + {1013904223|12345|1})py"},
    {"hash_to_unit/to_uniform", "map the hash to the unit interval", R"py(
        u/unit:scalar = float($hash & {255|1023|65535}) / {65536.0|65535.0} * 50.0 {|- 0.5})py"},
    {"hash_to_bucket/bucket_of", "reduce the hash to a bucket", R"py(
        bucket/slot:integer = int($hash % {16|31|64|97}))py"},
    {"pack_key/make_key/sort_key", "pack two integers into one key", R"py(
        key/packed:code = (wp.uint64($integer) << {16|32|20}) | wp.uint64($integer2))py"},
    {"unpack_key/split_key", "unpack a field of the key", R"py(
        field/part:integer = int(($code >> 4~16) & {15|63|255}))py"},
    {"extract_bits/bit_field", "extract a bit field", R"py(
        bits/field:$integer = ($integer >> {$shift|1~3}) & {3|7|15})py"},
    {"gray_code/to_gray", "convert to Gray code", R"py(
        gray/g:$integer = $integer ^ ($integer >> 1))py"},
    {"update_flags/set_flag", "set or clear a flag", R"py(
        if test($scalar):
            f/updated:flags = $flags | {1|2|4|$BIT}
        else:
            f = $flags & {3|6|13})py"},
    {"popcount/count_bits", "count the set bits", R"py(
        n/bits:count = int(0)
        rest/v = $integer
        while rest > 0:
            n += rest & 1
            rest >>= 1)py"},
    {"digit_sum/sum_digits", "sum the digits", R"py(
        total/s:count = int(0)
        rest/v = $integer
        while rest > 0:
            total += rest % {10|4|8}
            rest = rest // {10|4|8})py"},
    {"reverse_bits/bit_reverse", "reverse the low bits", R"py(
        rev/r:$integer = int(0)
        for b/bit in range(4~6):
            rev = (rev << 1) | (($integer >> b) & 1))py"},
    {"collatz_step/next_term", "take one Collatz step", R"py(
        if $integer % 2 == 0:
            nxt/m:$integer = $integer // 2
        else:
            nxt = 3 * $integer + 1)py"},
    {"int_branch/adjust_count", "adjust the integer by cases", R"py(
        if test($integer):
            m/r:$integer = vary($integer)
        else:
            m = {vary($integer)|$integer|$integer2})py"},
    {"int_cases/remap_range", "remap the integer by range", R"py(
        if $integer < ?:
            m/r:$integer = {vary($integer)|0}
        elif test($integer):
            m = vary($integer)
        else:
            m = {$integer|$integer2|vary($integer2)})py"},
    {"elapsed/time_delta", "convert a tick difference to a real number", R"py(
        ticks/delta = $stamp - $stamp2
        elapsed/seconds:scalar = float(ticks) * {1e-5|2e-5})py"},
    {"widen/to_int64", "compute a 64-bit offset", R"py(
        offset/wide:stamp = wp.int64($integer) * {4096|1000|65536} + wp.int64($i))py"},
    {"decode_byte/byte_to_float", "convert a byte to a real number", R"py(
        v/unit:scalar = float($byte) / 255.0 {|* $gain|* 2.0 - 1.0})py"},
    {"saturating_add/add_bytes", "add two bytes with saturation", R"py(
        s/total:byte = wp.uint8(wp.min(int($byte) + int($byte2), 255)))py"},
    {"to_real/scale_count", "scale the integer to a real number", R"py(
        v/scaled:scalar = float($integer) * {0.01~0.1|$quantum} {|+ $scalar})py"},
    {"random_choice/draw_index", "look up a randomly chosen entry", R"py(
        state/rng = wp.rand_init($seed, $i)
        pick/choice = wp.randi(state, 0, #knot)
        v/drawn:$scalar = $scalar + &scalar2[pick])py"},
    {"roll_die/random_steps", "move by a random whole number of steps", R"py(
        state/rng = wp.rand_init($seed, $i)
        steps/roll = wp.randi(state, {0|1|-2}, {3|4|7})
        v/moved:$scalar = $scalar + float(steps) * {0.1~0.5|$gain})py"},
    {"random_sign/flip_sign", "give the value a random sign", R"py(
        state/rng = wp.rand_init($seed, $i)
        coin/bit = wp.randi(state, 0, 2)
        v/signed:scalar = $scalar * float(2 * coin - 1))py"},
};
// clang-format on

}  // namespace kgen::gen
