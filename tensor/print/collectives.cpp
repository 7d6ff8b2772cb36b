// The device functions by which a warp or a block reduces and scans.
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

constexpr std::string_view kWarpReductionByXor = R"(__device__ {T} warp_{op}({T} value) {{
  for (int offset = 16; offset > 0; offset /= 2) {{
    {take_xor}
  }}
  return value;
}}
)";

constexpr std::string_view kWarpReductionDown = R"(__device__ {T} warp_{op}({T} value) {{
  for (int offset = 16; offset > 0; offset /= 2) {{
    {take_down}
  }}
  return __shfl_sync(0xffffffff, value, 0);
}}
)";

// In the order of Collective.
constexpr std::string_view kBlockReductions[] = {R"(// Every thread of the block gets the result.
__device__ {T} block_{op}({T} value) {{
  __shared__ {T} partials[{threads} / 32];
  value = warp_{op}(value);
  if (threadIdx.x % 32 == 0) partials[threadIdx.x / 32] = value;
  __syncthreads();
  value = partials[0];
  for (int warp = 1; warp < {threads} / 32; ++warp) {take_partial}
  return value;
}}
)",
                                                 R"(// Every thread of the block gets the result.
__device__ {T} block_{op}({T} value) {{
  __shared__ {T} partials[{threads}];
  partials[threadIdx.x] = value;
  __syncthreads();
  for (int stride = {threads} / 2; stride > 0; stride /= 2) {{
    if (threadIdx.x < stride) {{
      {take_stride}
      partials[threadIdx.x] = value;
    }}
    __syncthreads();
  }}
  return partials[0];
}}
)",
                                                 R"(// CUB gives the result to thread 0, which shares it.
__device__ {T} block_{op}({T} value) {{
  using BlockReduce = cub::BlockReduce<{T}, {threads}>;
  __shared__ BlockReduce::TempStorage storage;
  __shared__ {T} result;
  value = BlockReduce(storage).Reduce(value, {function});
  if (threadIdx.x == 0) result = value;
  __syncthreads();
  return result;
}}
)"};

constexpr std::string_view kWarpScan =
    R"(// An inclusive scan that starts from `carry`, and leaves its last value there.
__device__ {T} warp_running_{op}({T} value, {T}& carry) {{
  for (int offset = 1; offset < 32; offset *= 2) {{
    const {T} lower = __shfl_up_sync(0xffffffff, value, offset);
    if (threadIdx.x % 32 >= offset) {take_lower}
  }}
  {take_carry}
  carry = __shfl_sync(0xffffffff, value, 31);
  return value;
}}
)";

constexpr std::string_view kBlockScans[] = {
    R"(// The same for a block.
__device__ {T} block_running_{op}({T} value, {T}& carry) {{
  __shared__ {T} partials[{threads} / 32];
  {T} of_warp = {identity};
  value = warp_running_{op}(value, of_warp);
  if (threadIdx.x % 32 == 0) partials[threadIdx.x / 32] = of_warp;
  __syncthreads();
  for (int warp = 0; warp < {threads} / 32; ++warp) {{
    if (warp == threadIdx.x / 32) {take_carry}
    {carry_partial}
  }}
  __syncthreads();
  return value;
}}
)",
    R"(// An inclusive scan that starts from `carry`, and leaves its last value there.
__device__ {T} block_running_{op}({T} value, {T}& carry) {{
  __shared__ {T} partials[{threads}];
  if (threadIdx.x == 0) {take_carry}
  partials[threadIdx.x] = value;
  __syncthreads();
  for (int stride = 1; stride < {threads}; stride *= 2) {{
    if (threadIdx.x >= stride) {take_behind}
    __syncthreads();
    partials[threadIdx.x] = value;
    __syncthreads();
  }}
  carry = partials[{threads} - 1];
  __syncthreads();
  return value;
}}
)",
    R"(// An inclusive scan that starts from `carry`, and leaves its last value there.
__device__ {T} block_running_{op}({T} value, {T}& carry) {{
  using BlockScan = cub::BlockScan<{T}, {threads}>;
  __shared__ BlockScan::TempStorage storage;
  {T} of_block;
  BlockScan(storage).InclusiveScan(value, value, {function}, of_block);
  __syncthreads();
  {take_carry}
  {carry_block}
  return value;
}}
)"};

void add_collective(ProgramWriter& writer, std::string_view text, Op op, Type type) {
  const auto take = [&](const char* total, const char* term) { return accumulation(writer, op, type, total, {term}); };
  const std::string function = fmt::format("[]({0} a, {0} b) {{ return {1}; }}", c_type(type),
                                           spell(writer, op, type, type, {{"a"}, {"b"}}).text);
  using fmt::arg;
  writer.need(fmt::format(
      fmt::runtime(text), arg("T", c_type(type)), arg("op", noun_for(op)),
      arg("threads", writer.constant("block_size")), arg("identity", identity_of(op, type).text),
      arg("function", function), arg("take_xor", take("value", "__shfl_xor_sync(0xffffffff, value, offset)")),
      arg("take_down", take("value", "__shfl_down_sync(0xffffffff, value, offset)")),
      arg("take_partial", take("value", "partials[warp]")),
      arg("take_stride", take("value", "partials[threadIdx.x + stride]")),
      arg("take_behind", take("value", "partials[threadIdx.x - stride]")), arg("take_lower", take("value", "lower")),
      arg("take_carry", take("value", "carry")), arg("carry_partial", take("carry", "partials[warp]")),
      arg("carry_block", take("carry", "of_block"))));
}

// Says whether a warp's function is needed, alone or as a part of the block's.
bool note_collective(ProgramWriter& writer, Team team) {
  const Collective kind = team == Team::Warp ? Collective::Shuffles : writer.style.collective;
  constexpr const char* kFeatures[] = {"shuffles", "shared_memory_tree", "cub"};
  writer.features.insert(kFeatures[static_cast<int>(kind)]);
  return kind == Collective::Shuffles;
}

std::string team_reduction(ProgramWriter& writer, Team team, Op op, Type type) {
  if (op == Op::Mean) op = Op::Add;
  if (note_collective(writer, team))
    add_collective(writer, writer.style.shuffles_down ? kWarpReductionDown : kWarpReductionByXor, op, type);
  if (team != Team::Warp) add_collective(writer, kBlockReductions[static_cast<int>(writer.style.collective)], op, type);
  return fmt::format("{}_{}", team == Team::Warp ? "warp" : "block", noun_for(op));
}

}  // namespace

std::string_view noun_for(Op fold) {
  if (fold == Op::Min || fold == Op::ArgMin) return "min";
  if (fold == Op::Max || fold == Op::ArgMax) return "max";
  return fold == Op::Mul ? "product" : "sum";
}

Expression identity_of(Op op, Type type) {
  const std::string_view noun = noun_for(op);
  if (noun == "sum" || noun == "product") return literal(type, noun == "sum" ? 0 : 1);
  if (is_float(type)) return literal(type, noun == "min" ? HUGE_VAL : -HUGE_VAL);
  return {fmt::format("{}_{}", type == Type::Int64 ? "LLONG" : "INT", noun == "min" ? "MAX" : "MIN")};
}

std::string accumulation(ProgramWriter& writer, Op op, Type type, const std::string& total, const Expression& term) {
  if (op == Op::Min || op == Op::Max)
    return fmt::format("{} = {};", total, spell(writer, op, type, type, {{total}, term}).text);
  return fmt::format("{} {}= {};", total, op == Op::Mul ? '*' : '+', term.text);
}

std::string team_scan(ProgramWriter& writer, Team team, Op op, Type type) {
  if (note_collective(writer, team)) add_collective(writer, kWarpScan, op, type);
  if (team != Team::Warp) add_collective(writer, kBlockScans[static_cast<int>(writer.style.collective)], op, type);
  writer.features.insert(team == Team::Warp ? "warp_scan" : "block_scan");
  return fmt::format("{}_running_{}", team == Team::Warp ? "warp" : "block", noun_for(op));
}

// A block's function keeps its result in shared memory, which a second call must not overwrite while it is read.
std::string reduced_by_team(KernelWriter& writer, Team team, Op op, Type type, const std::string& value) {
  if (team == Team::Thread) return value;
  const std::string function = team_reduction(writer.whole, team, op, type);
  const std::string overload = function + std::string(c_type(type));
  if (team != Team::Warp && std::exchange(writer.last_collective, overload) == overload)
    writer.code.line("__syncthreads();");
  return fmt::format("{}({})", function, value);
}

}  // namespace kgen::tensor
