// A matmul or a convolution through tiles in shared memory. What feeds it is computed while a tile is loaded, and what
// follows it before the result is stored.
#include <fmt/core.h>

#include <algorithm>

#include "tensor/fuse/schedule.h"
#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

constexpr int kThreadsPerSide = 16;

// One factor, and the side of the result that only it varies along.
struct Side {
  Use factor;
  Indices variables;
  Index flat;
  std::string tile;
  std::string first;  // Of the block's positions along this side.
};

struct Product {
  Side rows;
  Side columns;
  Indices batch;
  Indices summed;
  Index depth;  // The flat variable over `summed`.
};

Product product_in(KernelWriter& writer) {
  const Use& use = *writer.kernel.product;
  const Node& sum = writer.graph[use.node];
  Names taken = writer.code.names();
  taken.merge(variables_in(writer.kernel.outer));
  const Indices at = position_within(writer.graph, sum, use.at, taken);
  const auto factor = [&](int which) {
    const NodeId id = writer.graph[sum.operands[0]].operands[which];
    return Side{{id, broadcast_position(writer.graph[id].shape, at)}};
  };
  Product product{factor(0), factor(1)};
  product.summed = without(variables_of(at), writer.kernel.outer);
  product.rows.variables = without(writer.kernel.outer, product.columns.factor.at);
  product.columns.variables = without(writer.kernel.outer, product.rows.factor.at);
  product.batch = without(without(writer.kernel.outer, product.rows.variables), product.columns.variables);
  // Neighbouring threads then store neighbouring elements.
  if (product.rows.variables.back() == writer.kernel.outer.back()) std::swap(product.rows, product.columns);
  writer.code.keep_for_loops(variables_in(product.summed));
  product.rows.flat = writer.code.flat_variable(product.rows.variables, "row");
  product.columns.flat = writer.code.flat_variable(product.columns.variables, "col");
  product.depth = writer.code.flat_variable(product.summed, "k");
  writer.code.keep_for_loops(variables_in(Indices{product.rows.flat, product.columns.flat, product.depth}));
  writer.computed.insert({use.node, sum.operands[0]});
  return product;
}

// Whether the factor's neighbours in memory lie along the side, and not along the sum.
bool lies_along(const KernelWriter& writer, const Side& side) {
  for (const Use& leaf : leaves_of(writer.whole.plan, side.factor)) {
    if (!leaf.at.empty()) return variables_in({&leaf.at.back(), 1}).contains(c_text(side.variables.back()));
  }
  return false;
}

void load_tile(KernelWriter& writer, const Product& product, const Side& side, const Index& start) {
  Code& code = writer.code;
  const std::string size = writer.whole.constant("tile_size");
  const std::string depth = writer.whole.constant("tile_depth");
  const bool is_along = lies_along(writer, side);
  const Index slot = code.new_variable("slot", Index::size(size + " * " + depth));
  code.open_loop(slot, "threadIdx.x", writer.whole.constant("block_size"));
  code.keep_values_here();
  const std::string across = code.define("int", "across", c_text(slot) + (is_along ? " % " + size : " / " + depth));
  const std::string deep = code.define("int", "deep", c_text(slot) + (is_along ? " / " + size : " % " + depth));
  std::string inside = define_position(code, side.flat, side.first + " + " + across);
  inside += " && " + define_position(code, product.depth, c_text(start) + " + " + deep);
  const auto element = [&] {
    code.unflatten(side.flat, side.variables);
    code.unflatten(product.depth, product.summed);
    return value_of(writer, side.factor);
  };
  const Expression value =
      choose(writer, Type::Float32, "element", inside, element, [] { return literal(Type::Float32, 0); });
  code.line(fmt::format("{}[{}][{}] = {};", side.tile, across, deep, value.text));
  code.close();
}

void declare_tile(KernelWriter& writer, Side& side) {
  std::string name = "factor";
  for (const Use& leaf : leaves_of(writer.whole.plan, side.factor)) {
    if (name == "factor" && !leaf.at.empty()) name = writer.whole.plan.buffers.at(leaf.node);
  }
  side.tile = writer.code.claim(name + "_tile");
  writer.code.line(fmt::format("__shared__ float {}[{}][{} + 1];", side.tile, writer.whole.constant("tile_size"),
                               writer.whole.constant("tile_depth")));
}

// A thread's outputs lie 16 apart, in loops that exist only if it has several.
class ThreadPart {
 public:
  explicit ThreadPart(KernelWriter& writer) : code_(writer.code), is_single_(writer.whole.style.outputs_per_side == 1) {
    const Index count = Index::size(writer.whole.constant("outputs_per_side"));
    tx_ = code_.define("int", "tx", fmt::format("threadIdx.x % {}", kThreadsPerSide));
    ty_ = code_.define("int", "ty", fmt::format("threadIdx.x / {}", kThreadsPerSide));
    sums_ = code_.claim("acc");
    down_ = code_.new_variable("r", count);
    across_ = code_.new_variable("c", count);
    code_.keep_for_loops(variables_in(Indices{down_, across_}));
    code_.line(is_single_ ? fmt::format("float {} = 0.0f;", sums_)
                          : fmt::format("float {0}[{1}][{1}] = {{}};", sums_, c_text(count)));
  }

  std::string row() const {
    return is_single_ ? ty_ : fmt::format("{} + {} * {}", ty_, kThreadsPerSide, c_text(down_));
  }
  std::string column() const {
    return is_single_ ? tx_ : fmt::format("{} + {} * {}", tx_, kThreadsPerSide, c_text(across_));
  }
  std::string sum() const {
    return is_single_ ? sums_ : fmt::format("{}[{}][{}]", sums_, c_text(down_), c_text(across_));
  }

  void for_each(const std::function<void()>& write) const {
    for (const Index& variable : is_single_ ? Indices() : Indices{down_, across_}) {
      code_.line("#pragma unroll");
      code_.open_loop(variable);
    }
    write();
    for (int left = is_single_ ? 0 : 2; left > 0; --left) code_.close();
  }

 private:
  Code& code_;
  bool is_single_;
  std::string tx_;
  std::string ty_;
  std::string sums_;
  Index down_;
  Index across_;
};

}  // namespace

std::string define_position(Code& code, const Index& flat, const std::string& value) {
  code.introduce(flat);
  code.line(fmt::format("const int {} = {};", c_text(flat), value));
  return fmt::format("{} < {}", c_text(flat), c_text(flat.atom()->left));
}

// The grid has one axis, since the others hold only 65535 blocks.
BlockPlace place_block(KernelWriter& writer, const Index& row, const Index& column, const Indices& batch,
                       const std::string& size) {
  Code& code = writer.code;
  const std::string across = writer.whole.blocks_for(column.atom()->left, size);
  const std::string down = writer.whole.blocks_for(row.atom()->left, size);
  const std::string column_tiles = code.define("int", "col_tiles", across);
  const std::string row_tiles = code.define("int", "row_tiles", down);
  const auto factor = [&](const std::string& text) { return text.front() == '(' ? "(" + text + ")" : text; };
  BlockPlace place{factor(down) + " * " + factor(across)};
  place.first_column = code.define("int", "first_col", fmt::format("blockIdx.x % {} * {}", column_tiles, size));
  place.first_row =
      code.define("int", "first_row",
                  fmt::format("blockIdx.x / {}{} * {}", column_tiles, batch.empty() ? "" : " % " + row_tiles, size));
  if (batch.empty()) return place;
  const Index matrix = code.flat_variable(batch, "matrix");
  define_position(code, matrix, fmt::format("blockIdx.x / ({} * {})", column_tiles, row_tiles));
  code.unflatten(matrix, batch);
  place.blocks.insert(0, c_text(matrix.atom()->left) + " * ");
  return place;
}

Launching write_tiles(KernelWriter& writer) {
  Code& code = writer.code;
  ProgramWriter& whole = writer.whole;
  whole.features.insert(whole.style.outputs_per_side == 1 ? "tiles" : "register_tiles");
  Product product = product_in(writer);
  if (whole.style.has_comments) code.line("// The extra column keeps a tile's rows in different banks.");
  declare_tile(writer, product.rows);
  declare_tile(writer, product.columns);
  const BlockPlace place =
      place_block(writer, product.rows.flat, product.columns.flat, product.batch, whole.constant("tile_size"));
  product.rows.first = place.first_row;
  product.columns.first = place.first_column;
  const ThreadPart part(writer);

  code.line("");
  const Index start = code.new_variable("first_k", product.depth.atom()->left);
  code.open_loop(start, "0", whole.constant("tile_depth"));
  load_tile(writer, product, product.rows, start);
  load_tile(writer, product, product.columns, start);
  code.line("__syncthreads();");
  const Index deep = code.new_variable("deep", Index::size(whole.constant("tile_depth")));
  code.open_loop(deep);
  part.for_each([&] {
    code.line(fmt::format("{0} += {1}[{2}][{5}] * {3}[{4}][{5}];", part.sum(), product.rows.tile, part.row(),
                          product.columns.tile, part.column(), c_text(deep)));
  });
  code.close();
  code.line("__syncthreads();");
  code.close();

  code.line("");
  declare_totals(writer);
  part.for_each([&] {
    std::string inside = define_position(code, product.rows.flat, product.rows.first + " + " + part.row());
    inside += " && " + define_position(code, product.columns.flat, product.columns.first + " + " + part.column());
    code.open(fmt::format("if ({})", inside));
    code.unflatten(product.rows.flat, product.rows.variables);
    code.unflatten(product.columns.flat, product.columns.variables);
    code.remember(key_of(*writer.kernel.product), {part.sum()});
    for (const Root& root : writer.kernel.roots) write_root(writer, root);
    code.close();
  });
  flush_totals(writer);
  const Indices sides = extents_of({product.rows.flat, product.columns.flat, product.depth});
  return {place.blocks, whole.constant("block_size"),
          fmt::format("Each block computes one tile of a [{0}, {2}] by [{2}, {1}] product.", c_text(sides[0]),
                      c_text(sides[1]), c_text(sides[2]))};
}

}  // namespace kgen::tensor
