#include "tensor/check/sizes.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "language/diagnostics.h"

namespace kgen::tensor {
namespace {

// `terms` counts the products of a matmul or a convolution too.
struct Budget {
  std::int64_t elements;
  std::int64_t terms;
};

constexpr Budget kSmall = {160, 6'000};
constexpr Budget kMedium = {600, 20'000};
constexpr Budget kLarge = {12'000, 150'000};
constexpr Budget kLargest = {20'000, 200'000};
constexpr Budget kRound = {16'384, 450'000};
constexpr std::int64_t kMostRows = 1'200;  // An answer may spend a whole block on each.

class Measure {
 public:
  explicit Measure(const Program& program) : graph_(program.graph) {
    const std::vector<bool> live = program.live_nodes();
    const auto note = [](Indices& counts, const Index& count) {
      if (std::ranges::count(counts, count) == 0) counts.push_back(count);
    };
    for (NodeId id = 0; id < std::ssize(live); ++id) {
      const Node& node = graph_[id];
      if (live[id]) note(node.is_result || node.is(Primitive::Input) ? elements_ : terms_, product_of(node.shape));
      if (!live[id] || node.axes.empty() || (!node.is(Primitive::Reduce) && !node.is(Primitive::Scan))) continue;
      Shape rows = node.shape;
      rows[node.axes[0]] = 1;
      const Node& source = graph_[node.operands[0]];
      if (!source.shape[node.axes.back()].constant() && (source.is_result || !source.is_map(Op::Mul)))
        note(rows_, product_of(rows));
    }
  }

  bool fits(const Sizes& given, Budget budget, std::int64_t rows = kMostRows) const {
    const Sizes sizes = graph_.with_derived(given);
    const auto all_below = [&](const Indices& counts, std::int64_t most) {
      return std::ranges::all_of(counts, [&](const Index& count) { return value_of(count, sizes) <= most; });
    };
    return all_below(elements_, budget.elements) && all_below(terms_, budget.terms) && all_below(rows_, rows);
  }

 private:
  const Graph& graph_;
  Indices elements_;
  Indices terms_;
  Indices rows_;
};

// Each size in turn takes its next step, while the budget lasts. The last are the innermost, and go first.
template <typename Next>
Sizes grown(const Program& program, Sizes sizes, Budget budget, std::int64_t rows, Next next) {
  const Measure measure(program);
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t place = program.sizes.size(); place-- > 0;) {
      Sizes larger = sizes;
      larger[program.sizes[place]] = next(place, sizes[program.sizes[place]]);
      if (larger == sizes || !measure.fits(larger, budget, rows)) continue;
      sizes = std::move(larger);
      grew = true;
    }
  }
  return program.graph.with_derived(std::move(sizes));
}

// It mostly multiplies the blocks, so a long one costs much and shows little.
bool is_batch(const Program& program, const std::string& size) {
  const Shape& first = program.graph[program.inputs[0].node].shape;
  return first.size() > 2 && first[0] == Index::size(size);
}

// Such as a batch or the heads, which come before the matrices of the first input.
bool is_leading(const Program& program, const std::string& size) {
  const Shape& first = program.graph[program.inputs[0].node].shape;
  if (first.size() > 2 && std::ranges::count(program.inputs, size, &Port::name) > 0) return true;
  return first.size() > 2 && divides(Index::size(size), product_of(std::span(first).first(first.size() == 3 ? 1 : 2)));
}

int next_power_of_two(std::size_t /*place*/, int size) { return static_cast<int>(std::bit_ceil(size + 1U)); }

}  // namespace

void refuse_if_too_large(const Program& program) {
  if (!Measure(program).fits(program.least_sizes(), kLargest, kLargest.elements))
    throw Refusal(reason::kLimitExceeded, "even at its least sizes it has too many elements");
}

Sizes small_sizes(const Program& program, RandomStream& random) {
  Sizes sizes = program.least_sizes();
  std::vector<int> extras = {1, 2, 3, 4, 5, 6};
  if (program.sizes.size() == 1) extras = {8, 11, 14};
  random.shuffle(extras);
  std::vector<int> wanted;
  for (const std::string& name : program.sizes) {
    wanted.push_back(sizes[name] + extras[wanted.size() % extras.size()]);
    ++sizes[name];
  }
  const Measure measure(program);
  // A strided window needs more to have two places.
  for (const DerivedSize& derived : program.graph.derived_sizes) {
    program.graph.expanded(derived.definition).for_each_atom([&](const Atom& atom) {
      for (int step = 0; atom.kind == Atom::Kind::Size && step < 4; ++step) {
        Sizes larger = sizes;
        ++larger[atom.key];
        if (program.graph.with_derived(sizes).at(derived.name) > 1 || !measure.fits(larger, kMedium)) break;
        sizes = std::move(larger);
      }
    });
  }
  return grown(program, sizes, kSmall, kMostRows,
               [&](std::size_t place, int size) { return size < wanted[place] ? size + 1 : size; });
}

Sizes ragged_sizes(const Program& program, RandomStream& random) {
  return grown(program, program.least_sizes(), kLarge, kMostRows / 4,
               [&](std::size_t, int size) { return (size + random.between(1, size + 1)) | 1; });
}

Sizes round_sizes(const Program& program) {
  // As in a model, the sizes of the weights come first, and the batch last.
  std::set<std::string> of_weights;
  for (const Port& input : program.inputs) {
    const Shape& shape = program.graph[input.node].shape;
    if (shape.size() < 2 || shape[0] == Index::size(program.sizes.front())) continue;
    product_of(shape).for_each_atom([&](const Atom& atom) { of_weights.insert(atom.key); });
  }
  Sizes sizes = program.least_sizes();
  for (const int most_of_weights : {4, 32, INT_MAX}) {
    sizes = grown(program, sizes, kRound, kMostRows / 4, [&](std::size_t place, int size) {
      const std::string& name = program.sizes[place];
      int most = most_of_weights;
      if (!of_weights.contains(name)) most = is_leading(program, name) ? 2 : most == INT_MAX ? most : 4;
      return size < most ? next_power_of_two(place, size) : size;
    });
  }
  return sizes;
}

Sizes with_one_long(const Program& program, const std::string& size, RandomStream& random) {
  const Measure measure(program);
  Sizes sizes = program.least_sizes();
  for (const int length : {1061, 293, 67, 37}) {
    sizes[size] = length + 2 * random.between(0, 3);
    if (measure.fits(sizes, {kLarge.elements / 2, kLarge.terms / 2}) && (!is_batch(program, size) || length < 100))
      break;
  }
  const Sizes start = sizes;
  const int extra = random.between(1, 2);
  return grown(program, sizes, {kLarge.elements / 2, kLarge.terms / 2}, kMostRows / 4, [&](std::size_t place, int now) {
    return program.sizes[place] == size ? now : std::min(now + 1, start.at(program.sizes[place]) + extra);
  });
}

Sizes doubled_up_to(const Program& program, std::int64_t elements) {
  return grown(program, program.least_sizes(), {elements, 1024 * elements}, elements, next_power_of_two);
}

}  // namespace kgen::tensor
