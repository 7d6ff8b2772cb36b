// transfer: copies, clears and small updates of arrays, behind index look-ups and guards.
#include "generators/categories/category.h"
#include "generators/grammar/transfers.h"

namespace kgen::gen {

const Category kTransferCategory = {
    .name = "transfer",
    .compose = compose_transfer,
    .is_plain = true,
    .share = 6,
};

}  // namespace kgen::gen
