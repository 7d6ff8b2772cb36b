#include "generators/engine/launch.h"

#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr std::string_view kItemIndexNames = "i/idx/ITEM_id";

class Opener : Author {
 public:
  using Author::Author;

  std::string_view run(const Subject& subject, const Job& job) {
    draw_shape(subject, job);
    const int axes = program_.rank + static_cast<int>(program_.batched);
    const bool is_plain = !policy_.block_wide;
    if (is_plain && program_.is_single && axes == 1) return "chosen_item";
    if (is_plain && axes == 1 && dice_.toss(weights_.layout)) return "layout";
    const bool can_guard = policy_.allows(program_.rank == 1 ? kIf : kIf | kAndOr) && program_.rank <= 2 && axes > 0;
    const bool oversized = is_plain && can_guard && dice_.toss(weights_.bounds_check);
    declare_indices(oversized);
    if (axes == 2 && is_plain && !oversized && (policy_.favoured & kIntDivOrMod) && dice_.toss(weights_.flat_launch)) {
      write_flat_index();
    } else {
      builder_.launch(values_.cursor);
    }
    for (std::size_t axis = 0; axis < ranges_.size(); ++axis) builder_.known(values_.cursor[axis]) = ranges_[axis];
    if (axes == 0) values_.cursor.clear();
    return oversized ? "bounds" : "";
  }

 private:
  void draw_shape(const Subject& subject, const Job& job) {
    const bool has_axes = policy_.allows(kNdArray);
    program_.rank = job.rank > subject.axes.front() || (!subject.topics.empty() && job.rank > 0) ? job.rank
                    : has_axes ? subject.axes[dice_.roll(static_cast<int>(subject.axes.size()))]
                               : subject.axes.front();
    const bool may_batch = has_axes && !subject.domain.batch_noun.empty() && (policy_.favoured & kNdArray);
    program_.batched =
        job.needs_batch || (may_batch && dice_.toss(program_.rank == 1 ? weights_.batch : weights_.batch_of_grids));
    const bool may_be_single = program_.rank == 1 && !job.needs_batch &&
                               job.summary.find(kEachItem) != std::string_view::npos &&
                               (policy_.block_wide || job.roles.any());
    program_.is_single = may_be_single && dice_.toss(weights_.single_item);
    if (program_.is_single) {
      program_.batched = false;
      if (policy_.block_wide || (job.rank == 0 && dice_.toss(weights_.only_item))) program_.rank = 0;
    }
    program_.sizes.reserve(extents().size());
    for (const Extent& extent : extents()) program_.sizes.push_back(random_.between(extent.smallest, extent.largest));
    // Examples stay small however many axes there are.
    std::vector<int>& sizes = program_.sizes;
    if (program_.batched || program_.rank > 1) sizes[kItemExtent] = program_.batched ? 3 : 4;
    if (program_.rank == 3) sizes[kItemExtent + 1] = 3;
    int& tile = sizes[find_extent("tile")];
    if (policy_.block_wide && random_.chance(weights_.round_tile)) tile = random_.pick(Weights::kRoundTiles);
    if (policy_.block_wide && random_.chance(weights_.large_patch)) sizes[find_extent("side")] = Weights::kLargePatch;
    if (policy_.block_wide) sizes[kItemExtent] = sizes[kItemExtent + 1] = 2 + static_cast<int>(program_.rank == 1);
    if (program_.rank == 0) sizes[kItemExtent] = 1;
    for (std::size_t extent = 0; policy_.block_wide && extent < sizes.size(); ++extent) {
      const Extent& info = extents()[extent];
      if (!info.tile.empty()) sizes[extent] = sizes[kItemExtent] * sizes[find_extent(info.tile)];
    }
  }

  void declare_indices(bool oversized) {
    const Domain& domain = *program_.domain;
    for (int extent = program_.batched ? kBatchExtent : kItemExtent; extent <= std::max(program_.rank, 1); ++extent) {
      program_.dim.push_back(program_.sizes[extent] + (oversized && extent != kBatchExtent ? 1 : 0));
      Estimate range = Estimate::between(0, program_.dim.back() - 1);
      range.extent = extent;
      range.owner = program_.rank == 0 ? 0 : 1U << extent;
      program_.all_axes |= range.owner;
      ranges_.push_back(range);
      const std::string_view names = extent == kBatchExtent ? domain.batch_noun
                                     : program_.rank == 0   ? "_"
                                     : program_.rank > 1    ? policy_.style.grid_indices[extent - 1]
                                     : program_.batched     ? "i/idx"
                                                            : domain.index_names;
      values_.cursor.push_back(builder_.declare({.type = Scalar::Int32, .names = names}));
    }
  }

  void write_flat_index() {
    program_.dim = {program_.dim[0] * program_.dim[1]};
    const VariableId flat = builder_.declare({.type = Scalar::Int32, .names = "tid/thread"});
    builder_.launch({&flat, 1});
    for (const int axis : {0, 1}) {
      const NodeId whole = builder_.read(flat);
      const NodeId part = builder_.binary(axis == 0 ? "//" : "%", whole, values_.size(ranges_[1].extent));
      builder_.assign(builder_.read(values_.cursor[axis]), part);
    }
  }

  std::vector<Estimate> ranges_;
};

}  // namespace

std::string_view open_kernel(Draft& draft, const Subject& subject, const Job& job) {
  return Opener(draft).run(subject, job);
}

void launch_over(Draft& draft, std::span<const VariableId> indices, std::span<const int> axes) {
  Program& program = draft.builder.program;
  program.dim = axes.empty() ? std::vector{1} : transformed(axes, [&](int axis) { return program.sizes[axis]; });
  program.sizes[kItemExtent] = extents()[kItemExtent].largest;
  program.all_axes = 1U << kItemExtent;
  draft.builder.launch(indices);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) draft.builder.known(indices[axis]).extent = axes[axis];
}

void move_thread(Draft& draft, NodeId item) {
  Builder& builder = draft.builder;
  Program& program = builder.program;
  std::vector<VariableId>& cursor = draft.values.cursor;
  const VariableId own = builder.declare({.type = Scalar::Int32, .names = kItemIndexNames});
  if (program.nodes[item].kind == NodeKind::Tuple) {
    builder.open_to_the_end({.kind = StatementKind::For, .target = builder.read(own), .value = item});
  } else {
    builder.assign(builder.read(own), item);
  }
  if (!cursor.empty()) {
    Variable& old = program.variables[std::exchange(cursor.back(), own)];
    old.names = old.names == kItemIndexNames ? "slot" : "tid/thread";
    return;
  }
  Estimate& range = builder.known(own) = Estimate::between(0, program.sizes[kItemExtent] - 1);
  range.extent = kItemExtent;
  range.owner = program.all_axes;
  cursor.push_back(own);
}

}  // namespace kgen::gen
