#include "extractor/compile/kernel_template.h"

#include <fmt/core.h>

#include <vector>

#include "extractor/compile/target.h"

namespace kgen {

std::vector<std::string> packed_arrays(const Translation& translation) {
  std::vector<std::string> names;
  if (!translation.has_contiguous_variant) return names;
  for (const auto& [name, type] : translation.signature.parameters) {
    if (type.is(TypeKind::Array) && type.array_kind() == ArrayKind::Plain && type.rank() == 1) names.push_back(name);
  }
  return names;
}

namespace compile {

std::optional<std::string> general_instantiation(const std::string& name, std::string_view forward) {
  constexpr std::string_view kHead = "template <bool wp_linear_contiguous>\nstatic ";
  constexpr std::string_view kOpening = ")\n{";
  if (!forward.starts_with(fmt::format("{}void {}(", kHead, name))) return std::nullopt;
  forward.remove_prefix(kHead.size());
  const std::size_t parameters_end = forward.find(')');
  if (parameters_end == std::string_view::npos || !forward.substr(parameters_end).starts_with(kOpening))
    return std::nullopt;
  const std::size_t body = parameters_end + kOpening.size();
  return fmt::format("\nextern \"C\" {} static constexpr bool wp_linear_contiguous = false;{}", forward.substr(0, body),
                     forward.substr(body));
}

std::string dispatcher(const CompileRequest& request, std::string_view bounds_type) {
  const std::string name = forward_name(request.kernel_name, Device::Cpu);
  std::string text =
      fmt::format("void {}({} dim, size_t task, wp_args_{}* args) {{\n", name, bounds_type, request.kernel_name);
  if (!request.packed_arrays.empty()) {
    text += "  if (dim.coord_mult == 1 && dim.size <= __INT_MAX__";
    for (const std::string& array : request.packed_arrays) {
      text += fmt::format(" && args->{0}.strides[0] == sizeof(*args->{0}.data)", array);
    }
    text += fmt::format(") return {}<true>(dim, task, args);\n", name);
  }
  return text + fmt::format("  {}<false>(dim, task, args);\n}}\n", name);
}

}  // namespace compile
}  // namespace kgen
