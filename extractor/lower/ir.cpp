#include "extractor/lower/ir.h"

#include <algorithm>

namespace kgen::ir {

std::vector<const Function*> reached_from(std::vector<const Function*> functions) {
  for (std::size_t next = 0; next < functions.size(); ++next) {
    for_each_statement(functions[next]->body, [&](const Statement& statement) {
      const auto* call = std::get_if<Call>(&statement.get());
      const Function* helper = call != nullptr ? call->callee.helper : nullptr;
      if (helper != nullptr && std::ranges::count(functions, helper) == 0) functions.push_back(helper);
    });
  }
  return functions;
}

}  // namespace kgen::ir
