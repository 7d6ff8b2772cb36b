#include "generators/engine/launch.h"

#include <array>

namespace kgen::gen {
namespace {

using namespace trait;

class Opener : Author {
 public:
  using Author::Author;

  bool run(const Subject& subject, const Job& job) {
    draw_shape(subject, job);
    const int axes = program_.rank + static_cast<int>(program_.batched);
    const bool is_plain = !policy_.block_wide;
    const bool strides = is_plain && axes == 1 && policy_.allows(kFor) && !(job.offers & kEarlyReturn) &&
                         dice_.toss(weights_.grid_stride);
    const bool can_guard = policy_.allows(program_.rank == 1 ? kIf : kIf | kAndOr) && program_.rank <= 2 && axes > 0;
    const bool oversized = is_plain && !strides && can_guard && dice_.toss(weights_.bounds_check);
    declare_indices(oversized);
    if (strides) {
      write_strides();
    } else if (axes == 2 && is_plain && !oversized && (policy_.favoured & kIntDivOrMod) &&
               dice_.toss(weights_.flat_launch)) {
      write_flat_index();
    } else {
      write_thread_id(values_.cursor);
    }
    for (std::size_t axis = 0; axis < ranges_.size(); ++axis) builder_.known(values_.cursor[axis]) = ranges_[axis];
    if (axes == 0) values_.cursor.clear();
    return oversized;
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
    program_.sizes.reserve(extents().size());
    for (const Extent& extent : extents()) program_.sizes.push_back(random_.between(extent.smallest, extent.largest));
    // Examples stay small however many axes there are.
    std::vector<int>& sizes = program_.sizes;
    if (program_.batched || program_.rank > 1) sizes[kItemExtent] = program_.batched ? 3 : 4;
    if (program_.rank == 3) sizes[kItemExtent + 1] = 3;
    if (program_.rank == 0) sizes[kItemExtent] = 1;
    if (policy_.block_wide) sizes[kItemExtent] = sizes[kItemExtent + 1] = 2 + static_cast<int>(program_.rank == 1);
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

  void write_thread_id(std::span<const VariableId> indices) {
    const NodeId thread_id = program_.add({.kind = NodeKind::ThreadId, .type = Scalar::Int32});
    builder_.body().push_back(
        {.kind = StatementKind::Assign, .target = program_.add_reads(indices), .value = thread_id});
  }

  VariableId write_flat_id(int threads) {
    program_.dim = {threads};
    const VariableId flat = builder_.declare({.type = Scalar::Int32, .names = "tid/thread"});
    write_thread_id({&flat, 1});
    builder_.known(flat) = Estimate::between(0, threads - 1);
    return flat;
  }

  void write_flat_index() {
    const VariableId flat = write_flat_id(program_.dim[0] * program_.dim[1]);
    for (const int axis : {0, 1}) {
      const NodeId whole = builder_.read(flat);
      const NodeId part = builder_.binary(axis == 0 ? "//" : "%", whole, values_.size(ranges_[1].extent));
      builder_.assign(builder_.read(values_.cursor[axis]), part);
    }
  }

  // Fewer threads than items, each of which steps through them.
  void write_strides() {
    constexpr int kThreads = 3;
    const NodeId first = builder_.read(write_flat_id(kThreads));
    const NodeId end = values_.size(kItemExtent);
    const NodeId step = builder_.read(builder_.declare({.storage = Storage::Parameter,
                                                        .type = Scalar::Int32,
                                                        .names = "num_threads/stride/grid_size",
                                                        .initial = Estimate::exactly(kThreads)}));
    program_.variables[values_.cursor.front()].names = "i/idx";
    const NodeId range = program_.add({.kind = NodeKind::Tuple}, std::array{first, end, step});
    builder_.open_to_the_end(
        {.kind = StatementKind::For, .target = builder_.read(values_.cursor.front()), .value = range});
  }

  std::vector<Estimate> ranges_;
};

}  // namespace

bool open_kernel(Draft& draft, const Subject& subject, const Job& job) { return Opener(draft).run(subject, job); }

}  // namespace kgen::gen
