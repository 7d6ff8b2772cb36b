#include "extractor/project/option_effects.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/ir.h"
#include "extractor/translate.h"

namespace kgen::project {
namespace {

using Reach = OptionChange::Reach;

std::string text_or_refusal(const std::string& source, const Dialect& dialect) {
  try {
    const KernelText cpu = translate(source, Device::Cpu, dialect).text;
    const KernelText cuda = translate(source, Device::Cuda, dialect).text;
    return cpu.support + cpu.forward + cuda.support + cuda.forward;
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

// Lowers the source with the option and without it, keeping its lines where they are.
bool changes_text(std::string_view name, const OptionChange& change, const std::string& source,
                  const Dialect& dialect) {
  const std::vector<std::string> values = change.option.exact && !change.value.empty() ? std::vector{change.value}
                                          : name == "max_unroll" ? std::vector<std::string>{"-1", "1000000"}
                                                                 : std::vector<std::string>{"False", "True"};
  const std::string without = text_or_refusal("\n" + source, dialect);
  return std::ranges::any_of(values, [&](const std::string& value) {
    return without !=
           text_or_refusal(change.reach == Reach::File
                               ? fmt::format("\n{}wp.set_module_options({{'{}': {}}})\n", source, name, value)
                               : fmt::format("wp.config.{} = {}\n{}", name, value, source),
                           dialect);
  });
}

template <typename Matches>
bool has_statement(const ir::Function& function, const Matches& matches) {
  bool found = false;
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) { found |= matches(statement); });
  return found;
}

// Only a debug build checks assertions.
bool asserts(const ir::Function& function) {
  const auto is_assertion = [](const ir::Statement& it) { return std::holds_alternative<ir::Assert>(it); };
  if (!function.snippets) return has_statement(function, is_assertion);
  const std::string& code = function.snippets->forward;
  return code.find("assert") != std::string::npos || code.find("DEBUG") != std::string::npos;
}

bool assigns_component(const ir::Function& function) {
  return has_statement(function, [](const ir::Statement& statement) {
    const auto* call = std::get_if<ir::Call>(&statement);
    return call != nullptr && call->callee.name == "assign_inplace";
  });
}

// Deterministic mode reroutes atomics and the adjoints of reads, which forward code declares too, and guards the side
// effects of helpers.
bool is_rewritten_to_be_deterministic(const ir::Function& function, bool is_helper) {
  if (is_helper && function.writes_memory) return true;
  return has_statement(function, [&](const ir::Statement& statement) {
    if (const auto* write = std::get_if<ir::PartWrite>(&statement))
      return is_helper || write->update != ir::Update::Replace;
    const auto* call = std::get_if<ir::Call>(&statement);
    if (call == nullptr) return std::holds_alternative<ir::PartAddress>(statement);
    const ir::Callee& callee = call->callee;
    if (callee.intrinsic == ir::Intrinsic::ElementAddress) {
      const Type& element = call->results[0]->type;
      return !element.is_numeric() || is_float(element.scalar());
    }
    const auto has = [&](std::string_view word) { return callee.name.find(word) != std::string_view::npos; };
    return has("atomic") || (is_helper && (has("store") || has("printf")));
  });
}

bool depends_on(std::string_view name, const ir::Module& module) {
  if (name == "llvm_cuda") return module.cuda.max_registers != 0;
  const auto is_affected = [&](const ir::Function& function) {
    if (name == "mode") return asserts(function);
    if (name == "deterministic") return is_rewritten_to_be_deterministic(function, &function != module.kernel.get());
    return assigns_component(function);
  };
  return is_affected(*module.kernel) ||
         std::ranges::any_of(module.helpers, [&](const auto& helper) { return is_affected(*helper); });
}

bool is_affected_by(std::string_view name, const OptionChange& change, const std::string& source,
                    const Dialect& dialect) {
  if (name == "max_unroll" || name == "default_grid_stride") return changes_text(name, change, source, dialect);
  const std::string& value = change.value;
  if (value == "False" || value == "None" || value == "\"release\"" || value == "'release'") return false;
  try {
    return depends_on(name, *translate(source, Device::Cpu, dialect).module);
  } catch (const Refusal&) {
    return false;  // The kernel is refused for that.
  }
}

}  // namespace

bool affects_kernel(const OptionChange& change, const std::string& source, const Dialect& dialect) {
  const Key& option = change.option;
  if (option.exact && std::ranges::count(kTextOptions, option.text) == 0) return true;
  return std::ranges::any_of(kTextOptions, [&](std::string_view name) {
    return option.may_be(name) && is_affected_by(name, change, source, dialect);
  });
}

}  // namespace kgen::project
