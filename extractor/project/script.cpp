#include "extractor/project/script.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/lower.h"
#include "extractor/project/gather.h"

namespace kgen::project {
namespace {

// A record's source may leave this line out.
constexpr std::string_view kPreamble = "import warp as wp\n";

[[noreturn]] void refuse_in_script(const Refusal& refusal, SourceLocation location) {
  throw Refusal(refusal.reason(), refusal.what(), {std::max(location.line - 1, 0), location.column});
}

// Python compiles the whole script before it runs any of it.
void check_syntax(const Module& module) {
  for (const Node* statement : module.tree.statements) {
    syntax::walk(*statement, [&](const Node& node) {
      if (!node.is(Kind::Invalid)) return;
      throw ProjectRefusal(node.text.starts_with("nested") ? reason::kLimitExceeded : reason::kSyntaxError,
                           std::string(node.text), module.position(node));
    });
  }
}

Decorated choose_kernel(Resolver& resolver, const Module& module, std::string_view name) {
  std::vector<Decorated> kernels;
  for (const Decorated& candidate : module.decorated) {
    if (is_kernel(resolver, candidate)) kernels.push_back(candidate);
  }
  if (kernels.size() == 1) return kernels.front();
  for (auto kernel = kernels.rbegin(); kernel != kernels.rend(); ++kernel) {
    if (kernel->node->text == name) return *kernel;
  }
  if (!kernels.empty())
    throw Refusal(reason::kAmbiguousName, fmt::format("there are several kernels, and none is called `{}`", name));
  const std::string& text = module.file->text;
  const bool may_make_one = text.find(".kernel") != std::string::npos || text.find("Kernel(") != std::string::npos;
  throw Refusal(may_make_one ? reason::kNeedsInterpreter : reason::kNoKernel, "the source defines no @wp.kernel");
}

GatheredSource gather_script(std::string_view script, std::string_view kernel_name) {
  Resolver resolver(SourceFile{"", std::string(kPreamble).append(script)});
  try {
    check_syntax(resolver.only_module());
    return gather_kernel(resolver, choose_kernel(resolver, resolver.only_module(), kernel_name));
  } catch (const ProjectRefusal& refusal) {
    refuse_in_script(refusal, refusal.location());
  }
}

}  // namespace

Translation translate_script(std::string_view script, std::string_view kernel_name, Device device,
                             const Dialect& dialect) {
  try {
    return translate(script, device, dialect);
  } catch (const Refusal& refusal) {
    if (refusal.warp_rejects() || script.size() > kMaxSourceBytes) throw;
  }
  const GatheredSource source = gather_script(script, kernel_name);
  try {
    return translate(source.text, device, dialect);
  } catch (const Refusal& refusal) {
    refuse_in_script(refusal, source.position_of(refusal.location()).location);
  }
}

}  // namespace kgen::project
