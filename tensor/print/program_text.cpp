#include "tensor/print/program_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/text.h"
#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

constexpr int kThreadsForTiles = 256;
constexpr std::size_t kMostWordsInAName = 3;

std::vector<int> count_uses(const Program& program, const Plan& plan) {
  std::vector<int> uses(plan.graph.nodes.size());
  for (const auto& [id, name] : plan.buffers)
    uses[id] = std::ranges::count(program.outputs, name, &Port::name) > 0 ? 1 : 0;
  for (std::size_t id = uses.size(); id-- > 0;) {
    if (uses[id] == 0) continue;
    for (const NodeId operand : plan.graph.nodes[id].operands) ++uses[operand];
  }
  return uses;
}

// Those of which the kernel computes some part, in order, without mere changes of shape or type if there are others.
std::vector<std::string> operators_in(const KernelWriter& writer, bool with_views) {
  std::vector<std::string> names;
  for (const NodeId id : writer.computed) {
    const Node& node = writer.graph[id];
    const bool is_view = node.is(Primitive::View) || node.is(Primitive::Position) || node.is_map(Op::Cast);
    if (!node.is_number && !node.same_order && (with_views || !is_view) && std::ranges::count(names, node.made_by) == 0)
      names.push_back(node.made_by);
  }
  return names.empty() && !with_views ? operators_in(writer, true) : names;
}

// A kernel of a few operators is named for them, and any other for what it writes.
std::string kernel_name(const KernelWriter& writer, const std::vector<std::string>& operators,
                        const std::string& title) {
  const Plan& plan = writer.whole.plan;
  const std::string name = fmt::format("{}", fmt::join(operators, "_"));
  if (!writer.whole.style.policy.fuses && !name.empty()) return operators.back();
  if (plan.kernels.size() == 1) return title;
  const bool is_part = name.find("attention") != std::string::npos;
  return operators.size() > kMostWordsInAName || name.empty() || is_part
             ? plan.buffers.at(writer.kernel.roots.back().node)
             : name;
}

std::string bytes_of(const ProgramWriter& whole, NodeId buffer) {
  std::string text = fmt::format("sizeof({})", stored_type(whole.storage_type(buffer)));
  for (const Index& extent : without(whole.plan.graph[buffer].shape, {1})) text += " * " + c_text(extent);
  return text;
}

void write_kernel(ProgramWriter& whole, const Kernel& kernel, const std::string& title, Names& names,
                  std::string& kernels, Code& host) {
  KernelWriter writer(whole, kernel);
  std::optional<Launching> launching = kernel.team == Team::Tile ? write_tiles(writer) : write_transpose(writer);
  if (!launching) launching = write_vectors(writer);
  if (!launching) launching = write_rows(writer);
  const std::string body = text_of(writer.code.detach().body);
  std::string code_only;
  for (const std::string_view line : split(body, '\n')) code_only.append(line.substr(0, line.find("//"))).append("\n");
  std::vector<std::string> declarations;
  std::vector<std::string> arguments;
  for (const auto& [declaration, name] : parameters_of(writer, code_only)) {
    declarations.push_back(declaration);
    arguments.push_back(name);
  }
  const std::string name = claim_name(kernel_name(writer, operators_in(writer, false), title) + "_kernel", names);
  if (whole.style.has_comments) kernels += "// " + launching->comment + "\n";
  kernels += fmt::format("{} {{\n{}}}\n\n", parameter_list("__global__ void " + name, declarations), body);

  for (const Root& root : kernel.roots) {
    if (root.sink != Sink::Store)
      host.line(fmt::format("cudaMemset({}, 0, {});", whole.plan.buffers.at(root.node), bytes_of(whole, root.node)));
  }
  if (launching->blocks.find(' ') != std::string::npos) {
    const bool is_alone = whole.plan.kernels.size() == 1;
    launching->blocks = host.define(
        "int", is_alone ? "blocks" : whole.plan.buffers.at(kernel.roots.back().node) + "_blocks", launching->blocks);
  }
  host.line(
      fmt::format("{}<<<{}, {}>>>({});", name, launching->blocks, launching->threads, fmt::join(arguments, ", ")));
}

void allocate_scratch(const ProgramWriter& whole, Code& host) {
  const Plan& plan = whole.plan;
  for (const DerivedSize& size : plan.graph.derived_sizes)
    host.add({.text = fmt::format("const int {} = {};", size.name, c_text(size.definition)), .defines = size.name});
  for (const NodeId id : plan.scratch) {
    host.line(fmt::format("{}* {};", stored_type(whole.storage_type(id)), plan.buffers.at(id)));
    host.line(fmt::format("cudaMalloc(&{}, {});", plan.buffers.at(id), bytes_of(whole, id)));
  }
  if (!plan.scratch.empty()) host.line("");
}

// The headers, constants and small functions that the text mentions.
std::string preamble_for(const ProgramWriter& whole, const std::string& text) {
  const Style& style = whole.style;
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  std::string preamble = has("cub::") ? "#include <cub/cub.cuh>\n" : "";
  if (count_mentions(text, "half") > 0) preamble += "#include <cuda_fp16.h>\n";
  preamble += "#include <cuda_runtime.h>\n";
  if (has("FLT_MAX")) preamble += "#include <float.h>\n";
  if (has("INT_M") || has("LLONG_M")) preamble += "#include <limits.h>\n";
  if (has("INFINITY")) preamble += "#include <math.h>\n";
  preamble += "\n";
  const std::string threads = whole.constant("block_size");
  const std::string per_side = whole.constant("outputs_per_side");
  const std::pair<std::string, std::string> constants[] = {
      {threads, std::to_string(style.threads)},
      {whole.constant("warps_per_block"), threads + " / 32"},
      {per_side, std::to_string(style.outputs_per_side)},
      {whole.constant("tile_size"), style.outputs_per_side == 1 ? "16" : "16 * " + per_side},
      {whole.constant("tile_depth"), "16"}};
  for (const auto& [name, value] : constants) {
    if (name == threads || has(name)) preamble += fmt::format("constexpr int {} = {};\n", name, value);
  }
  preamble += "\n";
  if (has("ceil_div("))
    preamble += "__host__ __device__ inline int ceil_div(int a, int b) { return (a + b - 1) / b; }\n\n";
  return preamble;
}

std::string with_indent(const std::string& text, int width) {
  std::string result;
  bool is_margin = true;
  for (const char letter : text) {
    is_margin = letter == '\n' || (is_margin && letter == ' ');
    result.append(is_margin && letter == ' ' ? width / 2 : 1, letter);
  }
  return result;
}

}  // namespace

std::string solve_signature(const Program& program) {
  std::vector<std::string> parameters;
  for (const auto& [parameter, node] : program.parameters()) {
    parameters.push_back(fmt::format("{}{}{} {}", parameter.role == Parameter::Role::Input ? "const " : "",
                                     stored_type(*find_type(parameter.type)),
                                     parameter.role <= Parameter::Role::Output ? "*" : "", parameter.name));
  }
  return parameter_list("extern \"C\" void solve", parameters);
}

CudaText print_cuda(const Program& program, const Style& style, const std::string& title) {
  const Plan plan = make_plan(program, style.policy);
  ProgramWriter whole{program, plan, style, count_uses(program, plan)};
  if (std::ranges::count(plan.kernels, Team::Tile, &Kernel::team) > 0) whole.style.threads = kThreadsForTiles;
  Code host(plan.names, {});
  allocate_scratch(whole, host);
  Names names = plan.names;
  std::string kernels;
  for (const Kernel& kernel : plan.kernels) {
    write_kernel(whole, kernel, title, names, kernels, host);
    if (kernel.roots.size() > 1) whole.features.insert("horizontal_fusion");
  }
  if (!plan.scratch.empty()) host.line("");
  if (style.synchronizes) host.line("cudaDeviceSynchronize();");
  for (const NodeId id : plan.scratch) host.line(fmt::format("cudaFree({});", plan.buffers.at(id)));

  std::string text;
  for (const std::string& function : whole.functions) text += function + "\n";
  text += fmt::format("{}{} {{\n{}}}\n", kernels, solve_signature(program), text_of(host.detach().body));
  return {with_indent(preamble_for(whole, text) + text, style.indent), whole.features};
}

}  // namespace kgen::tensor
