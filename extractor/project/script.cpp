#include "extractor/project/script.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/lower.h"
#include "extractor/lower/sure_fault.h"
#include "extractor/project/gather.h"
#include "extractor/project/kernels.h"

namespace kgen::project {
namespace {

// A record's source may leave this line out.
constexpr std::string_view kPreamble = "import warp as wp\n";

[[noreturn]] void refuse_in_script(const Refusal& refusal, SourceLocation location) {
  throw Refusal(refusal.reason(), refusal.what(), {std::max(location.line - 1, 0), location.column});
}

// Python compiles the whole script before it runs any of it.
void check_syntax(const PythonModule& module) {
  for (const Node* statement : module.tree.statements) {
    syntax::walk(*statement, [&](const Node& node) {
      if (!node.is(Kind::Invalid)) return;
      throw ProjectRefusal(node.text.starts_with("nested") ? reason::kLimitExceeded : reason::kSyntaxError,
                           std::string(node.text), module.position(node));
    });
  }
}

FoundKernel choose_kernel(const std::vector<FoundKernel>& kernels, std::string_view name) {
  if (kernels.empty()) throw Refusal(reason::kNoKernel, "the source defines no @wp.kernel");
  if (kernels.size() == 1) return kernels.front();
  const auto named = std::ranges::find(kernels.rbegin(), kernels.rend(), name, &FoundKernel::name);
  if (named != kernels.rend()) return *named;
  if (name.empty()) throw Refusal(reason::kAmbiguousName, "there are several kernels: name one");
  throw Refusal(reason::kAmbiguousName, fmt::format("there are several kernels, and none is called `{}`", name));
}

GatheredSource gather_script(std::string_view script, std::string_view kernel_name, const Dialect& dialect) {
  Resolver resolver(Modules(SourceFile{"", std::string(kPreamble).append(plain_python(std::string(script)))}), dialect);
  try {
    PythonModule& module = resolver.load("");
    check_syntax(module);
    const FoundKernel kernel = choose_kernel(find_kernels(resolver.modules(), module), kernel_name);
    if (kernel.refusal) throw ProjectRefusal(*kernel.refusal);
    return gather_kernel(resolver, kernel);
  } catch (const ProjectRefusal& refusal) {
    refuse_in_script(refusal, refusal.location());
  }
}

Translation translate_gathered(const GatheredSource& source, Device device, const Dialect& dialect) {
  try {
    return translate(source.text, device, dialect);
  } catch (const Refusal& refusal) {
    refuse_in_script(refusal, source.position_of(refusal.location()).location);
  }
}

// Whether gathering left out nothing but the comments and docstrings between statements.
bool holds_all_of(std::string_view gathered, std::string_view script) {
  return std::ranges::all_of(syntax::parse(script).statements, [&](const Node* statement) {
    const bool is_docstring = statement->is(Kind::Expression) && (*statement)[0].is(Kind::String);
    return is_docstring || gathered.find(statement->source) != std::string_view::npos;
  });
}

}  // namespace

Translation translate_script(std::string_view script, std::string_view kernel_name, Device device,
                             const Dialect& dialect) {
  try {
    return translate(script, device, dialect);
  } catch (const Refusal& refusal) {
    if (refusal.warp_rejects() || script.size() > kMaxSourceBytes) throw;
  }
  try {
    return translate_gathered(gather_script(script, kernel_name, dialect), device, dialect);
  } catch (const Refusal& refusal) {
    if (refusal.warp_rejects() || refusal.reason() == reason::kLimitExceeded) throw;
    if (auto fault = lower::find_sure_fault(plain_python(std::string(script)), kernel_name, dialect))
      throw std::move(*fault);
    throw;
  }
}

std::string standalone_source(std::string_view text, std::string_view kernel_name, const Dialect& dialect) {
  std::string script = plain_python(std::string(text));
  bool stands_alone = script.find("import") == std::string::npos;
  try {
    if (stands_alone) translate(script, Device::Cpu, dialect);
  } catch (const Refusal& refusal) {
    if (refusal.warp_rejects() || script.size() > kMaxSourceBytes) throw;
    stands_alone = false;
  }
  GatheredSource source = gather_script(script, kernel_name, dialect);
  const std::string name = translate_gathered(source, Device::Cpu, dialect).signature.name;
  if (!kernel_name.empty() && name != kernel_name)
    throw Refusal(reason::kNoKernel, fmt::format("the source defines no kernel called `{}`", kernel_name));
  // So that a record's own source stays as it is, and keeps its id.
  return stands_alone && holds_all_of(source.text, script) ? script : std::move(source.text);
}

}  // namespace kgen::project
