// A kernel that gives each outer position to a thread, a warp or a block.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

constexpr const char* kThreadInGrid = "blockIdx.x * blockDim.x + threadIdx.x";

constexpr const char* kBlocksToFillDevice =
    R"(// Four blocks for each multiprocessor, or fewer if that covers the count.
static int grid_size(int count) {{
  int device = 0;
  int multiprocessors = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  return min({}, 4 * multiprocessors);
}}
)";

void write_roots_over(KernelWriter& writer, const Indices& inner) {
  const Kernel& kernel = writer.kernel;
  const auto write_roots = [&] {
    for (const Root& root : kernel.roots) {
      if (without(root.variables, kernel.outer) == inner) write_root(writer, root);
    }
  };
  const auto runs_along = [&](const Use& scan) { return inner == Indices{scan.at[writer.graph[scan.node].axes[0]]}; };
  if (std::ranges::any_of(kernel.scans, runs_along)) return write_scan_loop(writer, inner[0], write_roots);
  if (!inner.empty() || kernel.team == Team::Thread) return write_team_loop(writer, inner, kernel.team, write_roots);
  writer.code.open(fmt::format("if ({} == 0)", writer.rank));
  write_roots();
  writer.code.close();
}

void write_position(KernelWriter& writer, const Index& flat) {
  const Kernel& kernel = writer.kernel;
  writer.code.keep_values_here();
  writer.code.introduce(flat);
  writer.code.unflatten(flat, kernel.outer);
  if (kernel.team != Team::Thread) declare_totals(writer);
  write_reductions(writer, kernel.shared, kernel.team);
  std::vector<Indices> written;
  for (const Root& root : kernel.roots) {
    const Indices inner = without(root.variables, kernel.outer);
    if (std::ranges::count(written, inner) == 0) write_roots_over(writer, written.emplace_back(inner));
  }
  if (kernel.team != Team::Thread) flush_totals(writer);
}

void write_if_in_range(KernelWriter& writer, const Index& flat, const std::string& value) {
  Code& code = writer.code;
  const std::string name = c_text(flat);
  const std::string count = c_text(flat.atom()->left);
  const bool returns = writer.whole.style.returns_early || writer.kernel.team == Team::Warp;
  code.line(fmt::format("const int {} = {};", name, value));
  if (returns) {
    code.line(fmt::format("if ({} >= {}) return;", name, count));
  } else {
    code.open(fmt::format("if ({} < {})", name, count));
  }
  write_position(writer, flat);
  if (!returns) code.close();
}

std::string each_of(const Indices& variables) {
  std::vector<std::string> names;
  for (const Index& extent : extents_of(variables)) names.push_back(c_text(extent));
  return fmt::format("each position in [{}]", fmt::join(names, ", "));
}

Launching write_by_threads(KernelWriter& writer) {
  ProgramWriter& whole = writer.whole;
  const Kernel& kernel = writer.kernel;
  const std::string threads = whole.constant("block_size");
  const Index flat = writer.code.flat_variable(kernel.outer, "i");
  const Index& count = flat.atom()->left;
  if (kernel.outer.empty()) {
    write_position(writer, flat);
    return {"1", "1", "A single thread."};
  }
  declare_totals(writer);
  Grid grid = kernel.folds.empty() ? whole.style.grid : Grid::Exact;
  if (!writer.totals.empty() && grid == Grid::Exact) grid = Grid::FourEach;
  if (grid == Grid::Exact) {
    write_if_in_range(writer, flat, kThreadInGrid);
    return {whole.blocks_for(count, threads), threads, fmt::format("One thread for {}.", each_of(kernel.outer))};
  }
  whole.features.insert("grid_stride");
  writer.code.open_loop(flat, kThreadInGrid, "gridDim.x * blockDim.x");
  write_position(writer, flat);
  writer.code.close();
  flush_totals(writer);
  const std::string comment = fmt::format("The grid strides over {}.", each_of(kernel.outer));
  if (grid == Grid::FourEach) return {whole.blocks_for(count, "4 * " + threads), threads, comment};
  whole.need(fmt::format(kBlocksToFillDevice, whole.blocks_for(Index::size("count"), threads)));
  return {fmt::format("grid_size({})", c_text(count)), threads, comment};
}

}  // namespace

Launching write_rows(KernelWriter& writer) {
  ProgramWriter& whole = writer.whole;
  const Kernel& kernel = writer.kernel;
  if (kernel.team == Team::Thread) return write_by_threads(writer);
  const std::string threads = whole.constant("block_size");
  const Index flat = writer.code.flat_variable(kernel.outer, "row");
  const Index& count = flat.atom()->left;
  if (kernel.team == Team::Warp) {
    whole.features.insert("warp_per_row");
    const std::string warps = whole.constant("warps_per_block");
    writer.rank = "lane";
    writer.code.line("const int lane = threadIdx.x % 32;");
    write_if_in_range(writer, flat, fmt::format("blockIdx.x * {} + threadIdx.x / 32", warps));
    return {whole.blocks_for(count, warps), threads, fmt::format("One warp for {}.", each_of(kernel.outer))};
  }
  whole.features.insert("block_per_row");
  if (!kernel.outer.empty()) writer.code.line(fmt::format("const int {} = blockIdx.x;", c_text(flat)));
  write_position(writer, flat);
  return {c_text(count), threads,
          kernel.outer.empty() ? "A single block." : fmt::format("One block for {}.", each_of(kernel.outer))};
}

}  // namespace kgen::tensor
