#include "extractor/lower/division_signs.h"

#include <tuple>
#include <unordered_map>

#include "extractor/lower/value_ranges.h"
#include "language/library_rules.h"

namespace kgen::lower {

std::optional<Warning> negative_operand_warning(const ir::Module& module) {
  if (module.divisions.empty()) return std::nullopt;
  const std::unordered_map<const ir::Variable*, SourceLocation> divisions(module.divisions.begin(),
                                                                          module.divisions.end());
  const ValueRanges ranges(module);
  std::optional<SourceLocation> first;
  const auto check = [&](const ir::Statement& statement) {
    const auto* call = std::get_if<ir::Call>(&statement);
    const auto found = call != nullptr && !call->results.empty() ? divisions.find(call->results[0]) : divisions.end();
    if (found == divisions.end()) return;
    const SourceLocation here = found->second;
    if (first && std::tie(first->line, first->column) < std::tie(here.line, here.column)) return;
    if (ranges.of(*call->arguments[0]).low < 0 || ranges.of(*call->arguments[1]).low < 0) first = here;
  };
  for (const auto& helper : module.helpers) ir::for_each_statement(helper->body, check);
  ir::for_each_statement(module.kernel->body, check);
  if (!first) return std::nullopt;
  const char* message =
      module.dialect->library.floors_integers
          ? "`%` rounds towards zero in Warp, so it differs from Python's for a negative operand"
          : "`%` and integer `//` round towards zero in Warp, so they differ from Python's for a negative operand";
  return Warning{"truncating_division", message, *first};
}

}  // namespace kgen::lower
