// expression_tree: deep random expressions.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kExpressionTreeCategory = {
    .name = "expression_tree",
    .subject = trait::kTree,
    .adjust =
        [](Policy& policy, RandomStream&) {
          policy.tree_depth = policy.budget < 24 ? 2 : 3;
          policy.inline_load_rate = std::min(policy.inline_load_rate, 0.4);
        },
    .compose = [](Composer& composer) { return compose_around(composer, trait::kTree, 0.7); },
};

}  // namespace kgen::gen
