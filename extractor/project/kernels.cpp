#include "extractor/project/kernels.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "extractor/project/trace.h"
#include "support/utf8.h"

namespace kgen::project {
namespace {

// However wp.kernel was imported, renamed or wrapped.
bool is_kernel_decorator(Modules& modules, Scope& scope, const Node& decorator) {
  if (syntax::decorator_name(decorator).source == "wp.kernel") return true;
  return std::ranges::any_of(trace(modules, scope, decorator, {{Step::Action::Call}}),
                             [](const Target& target) { return target.is_warp("kernel"); });
}

// wp.Kernel(f), wp.kernel(f) or wp.kernel(...)(f).
bool makes_kernel(Modules& modules, Scope& scope, const Node& call) {
  const Node& callee = syntax::decorator_name(call[0]);
  if (callee.text != "kernel" && callee.text != "Kernel") return false;
  const bool takes_function = std::ranges::any_of(call.children.subspan(1), [](const Node* argument) {
    return !argument->is(Kind::Keyword) ? !argument->is(Kind::Unsupported) && !argument->is(Kind::Starred)
                                        : argument->text == "f" || argument->text == "func";
  });
  return takes_function && std::ranges::any_of(trace(modules, scope, callee), [&](const Target& target) {
           return target.is_warp(callee.text) && target.rest.size() == 1;
         });
}

bool looks_like_kernel_decorator(std::string_view line) {
  const std::string_view name = python_strip(line.substr(0, line.find_first_of("(#")));
  return name == "@kernel" || (name.starts_with('@') && name.ends_with(".kernel"));
}

// A fault such as an unclosed string can hide any later definition from the parser, so these are found by their looks.
void add_unparsed(const PythonModule& module, std::vector<FoundKernel>& kernels) {
  std::vector<const Node*> faults;
  std::vector<bool> is_parsed(module.tree.lines.size() + 1);
  for (const Node* statement : module.tree.statements) {
    syntax::walk(*statement, [&](const Node& node) {
      if (node.is(Kind::Invalid)) faults.push_back(&node);
      for (const Node* decorator : node.decorators) is_parsed[decorator->first_line] = true;
    });
  }
  for (int line = 1; !faults.empty() && line <= std::ssize(module.tree.lines); ++line) {
    const std::string_view text = module.tree.lines[line - 1];
    if (is_parsed[line] || !looks_like_kernel_decorator(text)) continue;
    const auto reaching =
        std::ranges::find_if(faults, [&](const Node* fault) { return fault->source.end() > text.begin(); });
    const Node& fault = reaching != faults.end() ? **reaching : *faults.back();
    const auto cause = fault.text.starts_with("nested") ? reason::kLimitExceeded : reason::kSyntaxError;
    kernels.push_back({"", line, {}, ProjectRefusal(cause, std::string(fault.text), module.position(fault))});
  }
}

}  // namespace

std::vector<FoundKernel> find_kernels(Modules& modules, PythonModule& module) {
  std::vector<FoundKernel> kernels;
  auto overloads = find_overloads(modules, module);
  for (const Placed& placed : module.statements) {
    const Node& statement = *placed.node;
    const auto marks_kernel = [&](const Node* it) { return is_kernel_decorator(modules, *placed.scope, *it); };
    if (statement.is(Kind::Function) && std::ranges::any_of(statement.decorators, marks_kernel)) {
      std::vector<KernelOverload>& forms = overloads[&statement];
      if (forms.empty()) forms.emplace_back();
      for (const KernelOverload& form : forms)
        kernels.push_back({std::string(statement.text), statement.location.line, placed, std::nullopt, form});
    }
    walk_header(statement, [&](const Node& node) {
      if (!node.is(Kind::Call) || !makes_kernel(modules, *placed.scope, node)) return;
      kernels.push_back({"",
                         node.location.line,
                         {},
                         ProjectRefusal(reason::kNeedsInterpreter, "this kernel is made by a call, not by a decorator",
                                        module.position(node))});
    });
  }
  add_unparsed(module, kernels);
  std::multimap<std::pair<int, std::string>, FoundKernel> in_order;
  for (const FoundKernel& kernel : kernels) in_order.emplace(std::pair(kernel.line, kernel.name), kernel);
  std::ranges::copy(std::views::values(in_order), kernels.begin());
  return kernels;
}

}  // namespace kgen::project
