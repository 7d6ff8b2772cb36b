// An elementwise kernel that moves four floats at a time, around a function of single elements.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tensor/print/writer.h"

namespace kgen::tensor {

std::optional<Launching> write_vectors(KernelWriter& writer) {
  ProgramWriter& whole = writer.whole;
  const Kernel& kernel = writer.kernel;
  const Root& root = kernel.roots[0];
  if (!whole.style.vectors || kernel.roots.size() > 1 || root.sink != Sink::Store || !kernel.folds.empty() ||
      kernel.outer.empty() || whole.storage_type(root.node) != Type::Float32)
    return std::nullopt;

  KernelWriter single(whole, kernel);
  const Index flat = single.code.flat_variable(kernel.outer, "i");
  single.element = flat;
  single.code.introduce(flat);
  single.code.unflatten(flat, kernel.outer);
  single.code.line(fmt::format("return {};", root_value(single, root).text));
  const std::string body = text_of(single.code.detach().body);
  if (single.streamed.empty() || count_mentions(body, c_text(flat)) > 0) return std::nullopt;
  writer.computed = single.computed;
  whole.features.insert("vector_loads");

  std::vector<std::string> parameters;
  parameters.reserve(single.streamed.size());
  for (const auto& [id, name] : single.streamed) parameters.push_back("float " + name);
  std::string others;
  for (const auto& [declaration, name] : parameters_of(single, body)) {
    parameters.push_back(declaration);
    others += ", " + name;
  }
  const std::string& output = whole.plan.buffers.at(root.node);
  const std::string function = output + "_element";
  whole.need(fmt::format("{} {{\n{}}}\n", parameter_list("__device__ float " + function, parameters), body));
  const auto call = [&](const std::string& suffix) {
    std::vector<std::string> elements;
    elements.reserve(single.streamed.size());
    for (const auto& [id, name] : single.streamed) elements.push_back(whole.plan.buffers.at(id) + suffix);
    return fmt::format("{}({}{})", function, fmt::join(elements, ", "), others);
  };

  Code& code = writer.code;
  const Index& count = flat.atom()->left;
  const std::string first = code.define("int", "first", "4 * (blockIdx.x * blockDim.x + threadIdx.x)");
  code.open(fmt::format("if ({} + 4 <= {})", first, c_text(count)));
  for (const auto& [id, name] : single.streamed)
    code.line(fmt::format("const float4 {0}_quad = *reinterpret_cast<const float4*>({0} + {1});",
                          whole.plan.buffers.at(id), first));
  code.line(fmt::format("float4 {}_quad;", output));
  for (const char part : {'x', 'y', 'z', 'w'})
    code.line(fmt::format("{}_quad.{} = {};", output, part, call(fmt::format("_quad.{}", part))));
  code.line(fmt::format("*reinterpret_cast<float4*>({0} + {1}) = {0}_quad;", output, first));
  code.close();
  code.open("else");
  code.open_loop(flat, first);
  code.line(fmt::format("{}[{}] = {};", output, c_text(flat), call("[" + c_text(flat) + "]")));
  code.close();
  code.close();
  const std::string threads = whole.constant("block_size");
  return Launching{whole.blocks_for(count, "4 * " + threads), threads,
                   "Four elements for each thread, as one float4 where all four exist."};
}

}  // namespace kgen::tensor
