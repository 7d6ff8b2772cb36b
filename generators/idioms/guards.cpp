// What opens a kernel: bounds checks, masks and boundary tests.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kBoundsIdioms = {
    {"bounds", "", R"py(
        if $i >= #i:
            return)py"},
    {"bounds", "", R"py(
        if $i < #i:
            ...)py"},
    {"bounds", "", R"py(
        if $i >= #i or $j >= #j:
            return)py"},
    {"bounds", "", R"py(
        if $i < #i and $j < #j:
            ...)py"},
};

const IdiomList kGuardIdioms = {
    {"active", "skip each inactive %", R"py(
        if {$mask == 0|$mask != 1|$byte_mask == 0|not $toggle}:
            return)py"},
    {"flagged", "skip each % whose flag is not set", R"py(
        if ($flags & {1|2|$BIT}) == 0:
            return)py"},
    {"typed", "handle one type of % only", R"py(
        if $kind != 0~2:
            return)py"},
    {"typed", "ignore one type of %", R"py(
        if $kind == {0|3} {|or $mask == 0}:
            return)py"},
    {"types", "ignore two types of %", R"py(
        if $kind == 0 or $kind == 3:
            return)py"},
    {"filtered", "", R"py(
        if test($scalar):
            return)py"},
    {"filtered", "", R"py(
        if $mask == 0 or $scalar {<|>} ?:
            return)py"},
    {"mapped", "skip each % that has no entry", R"py(
        if {$link|$parent} < 0:
            return)py"},
    {"strided", "process a strided subset", R"py(
        if $i % {2|$period} != 0:
            return)py"},
    {"checkerboard", "update one color of the checkerboard", R"py(
        if ($i + $j) % 2 != {0|1}:
            return)py"},
    {"active", "", R"py(
        if {$mask != 0|$mask == 1|$toggle|($flags & {1|2|$BIT}) != 0}:
            ...)py"},
    {"filtered", "", R"py(
        if test($scalar):
            ...)py"},
};

const IdiomList kInteriorIdioms = {
    {"interior", "leave the two ends untouched", R"py(
        if $i == 0 or $i == #i - 1:
            return)py"},
    {"interior", "skip the two ends", R"py(
        if $i == 0:
            return
        if $i {==|>=} #i - 1:
            return)py"},
    {"interior", "", R"py(
        if $i > 0 and $i < #i - 1:
            ...)py"},
    {"interior", "skip the boundary", R"py(
        if $i == 0 or $j == 0 or $i == #i - 1 or $j == #j - 1:
            return)py"},
    {"interior", "update the interior only", R"py(
        if $i < 1 or $i >= #i - 1:
            return
        if $j < 1 or $j >= #j - 1:
            return)py"},
    {"interior", "", R"py(
        if $i > 0 and $i < #i - 1 and $j > 0 and $j < #j - 1:
            ...)py"},
    {"interior", "skip the boundary", R"py(
        if $i == 0 or $j == 0 or $k == 0:
            return
        if $i == #i - 1 or $j == #j - 1 or $k == #k - 1:
            return)py"},
};
// clang-format on

}  // namespace kgen::gen
