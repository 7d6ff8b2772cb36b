#include "extractor/adjoint_kernel.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/emit/spelling.h"
#include "language/codegen_rules.h"

namespace kgen {
namespace {

constexpr std::string_view kTemplateLine = "template <bool wp_linear_contiguous>\n";

bool holds_floats(const Type& type) {
  if (type.is(TypeKind::Struct)) return std::ranges::any_of(type.structure().fields, holds_floats, &NamedType::type);
  return type.is_numeric() && is_float(type.scalar());
}

// Those in structs too, under dotted names.
std::vector<NamedType> arrays_among(const std::vector<NamedType>& values, const std::string& prefix = "") {
  std::vector<NamedType> arrays;
  for (const auto& [name, type] : values) {
    if (type.is(TypeKind::Array)) arrays.push_back({prefix + name, type});
    if (type.is(TypeKind::Struct))
      std::ranges::move(arrays_among(type.structure().fields, prefix + name + "."), std::back_inserter(arrays));
  }
  return arrays;
}

bool has_gradient(const Type& array) { return array.array_kind() == ArrayKind::Plain && holds_floats(array.element()); }

// The declarations of the gradients, each between `before` and `after`.
std::string declare_gradients(const KernelSignature& signature, std::string_view before, std::string_view after) {
  std::string text;
  int number = 0;
  for (const NamedType& array : arrays_among(signature.parameters)) {
    if (has_gradient(array.type))
      text += fmt::format("{}{} gradient_{}{}", before, emit::cpp_name(array.type), number++, after);
  }
  return text;
}

// Each prefix makes a C++ expression of a name.
std::string attach_gradients(const KernelSignature& signature, std::string_view values, std::string_view adjoints,
                             std::string_view gradients) {
  std::string text;
  int number = 0;
  for (const auto& [name, type] : arrays_among(signature.parameters)) {
    text += has_gradient(type) ? fmt::format("    {0}{2}.grad = {3}gradient_{4}.data;\n    {1}{2} = {3}gradient_{4};\n",
                                             values, adjoints, name, gradients, number++)
                               : fmt::format("    {}{} = {{}};\n", adjoints, name);
  }
  return text;
}

// A warm Clang cannot withdraw a template, so this fixes its parameter where the text begins as Warp's does.
std::string without_template(std::string_view function) {
  constexpr std::string_view kOpening = ")\n{";
  const std::size_t start = function.rfind(kTemplateLine, function.rfind("_cpu_kernel_backward"));
  const std::size_t opening = function.find(')', start);
  if (opening == std::string_view::npos || !function.substr(opening).starts_with(kOpening) ||
      function.substr(start, opening - start).find("_cpu_kernel_backward") == std::string_view::npos)
    return std::string(function);
  std::string text(function);
  text.insert(opening + kOpening.size(), " static constexpr bool wp_linear_contiguous = false;");
  return text.erase(start, kTemplateLine.size() - 1);
}

KernelText wrap_for_cpu(const Translation& translation, std::string_view backward) {
  const KernelSignature& signature = translation.signature;
  const std::string function = without_template(backward);
  const bool is_template =
      function.find("bool wp_linear_contiguous>", function.rfind("\n}", function.rfind("_cpu_kernel_backward")) + 1) !=
      std::string::npos;
  const bool wrapper_is_template = translation.dialect->codegen.contiguous_cpu_variant;
  return {fmt::format("{1}\n{2}\nstruct wp_args_{0}_adjoint {{\n    wp_args_{0} values;\n{3}}};", signature.name,
                      translation.backward.whole_support, function, declare_gradients(signature, "    ", ";\n")),
          fmt::format("{1}void {0}_adjoint_cpu_kernel_forward(\n"
                      "    wp::launch_bounds_t<{2}> dim, size_t task_index, wp_args_{0}_adjoint* args)\n{{\n"
                      "    wp_args_{0} values = args->values;\n    wp_args_{0} adjoints = values;\n{3}"
                      "    {0}_cpu_kernel_backward{4}(dim, task_index, &values, &adjoints);\n}}",
                      signature.name, wrapper_is_template ? fmt::format("{}static ", kTemplateLine) : "",
                      signature.launch_rank, attach_gradients(signature, "values.", "adjoints.", "args->"),
                      is_template ? "<false>" : "")};
}

// One kernel cannot call another, so the backward one becomes a device function.
KernelText wrap_for_cuda(const Translation& translation, std::string_view backward) {
  const KernelSignature& signature = translation.signature;
  std::string parameters;
  std::string copies;
  std::string values;
  std::string adjoints;
  for (const auto& [name, type] : signature.parameters) {
    const bool indexed = type.is(TypeKind::Array) && type.array_kind() == ArrayKind::Indexed;
    parameters += fmt::format(", {} var_{}", emit::cpp_name(type), name);
    copies += indexed ? fmt::format("    {} adj_{};\n", emit::cpp_name(Type::array(type.element())), name)
                      : fmt::format("    auto adj_{0} = var_{0};\n", name);
    values += ", var_" + name;
    adjoints += ", adj_" + name;
  }
  backward.remove_prefix(std::min(backward.find(signature.name + "_cuda_kernel_backward("), backward.size()));
  return {
      fmt::format("{}\nstatic __device__ void {}", translation.backward.whole_support, backward),
      fmt::format("extern \"C\" __global__ void {0}_adjoint_cuda_kernel_forward(wp::launch_bounds_t<{1}> dim{2}{3})\n"
                  "{{\n{4}{5}    {0}_cuda_kernel_backward(dim{6}{7});\n}}",
                  signature.name, signature.launch_rank, parameters, declare_gradients(signature, ", ", ""), copies,
                  attach_gradients(signature, "var_", "adj_", ""), values, adjoints)};
}

}  // namespace

KernelSignature adjoint_signature(const KernelSignature& signature) {
  KernelSignature adjoint = signature;
  adjoint.name += "_adjoint";
  for (const auto& [name, type] : arrays_among(signature.parameters)) {
    if (has_gradient(type)) adjoint.parameters.push_back({std::string(kGradientPrefix) + name, type});
  }
  return adjoint;
}

Translation adjoint_kernel(const Translation& translation, Device device, std::string_view backward) {
  return {.signature = adjoint_signature(translation.signature),
          .text = device == Device::Cpu ? wrap_for_cpu(translation, backward) : wrap_for_cuda(translation, backward),
          .cooperative = translation.cooperative,
          .shared_bytes = 2 * translation.shared_bytes,  // Each shared tile has its gradient beside it.
          .dialect = translation.dialect};
}

}  // namespace kgen
