#include "generators/tiles/tile_steps.h"

#include <algorithm>
#include <utility>

#include "generators/composer/author.h"
#include "generators/composer/expressions.h"
#include "generators/tiles/tile_writer.h"

namespace kgen::gen {
namespace {

using namespace trait;
using Tiling = TileWriter::Tiling;

class TileSteps : Author {
 public:
  explicit TileSteps(Composer& composer) : Author(composer), writer_(composer) {}

  bool run() {
    begin();
    const int steps = std::clamp(policy_.budget / 14, 1, 9) + random_.between(0, 2);
    for (int step = 0; step < steps; ++step) {
      const bool across = random_.chance(collective_ ? 0.25 : 0.45);
      for (int attempt = 0; attempt < 4; ++attempt) {
        const Step choice =
            across
                ? random_.pick({&TileSteps::scan, &TileSteps::scan, &TileSteps::sort, &TileSteps::center,
                                &TileSteps::normalize, &TileSteps::softmax})
                : random_.pick({&TileSteps::combine, &TileSteps::scale, &TileSteps::map_builtin, &TileSteps::map_helper,
                                &TileSteps::map_helper, &TileSteps::weigh, &TileSteps::convert, &TileSteps::transpose});
        if (choice == last_ || !try_step(choice)) continue;
        collective_ |= across;
        break;
      }
    }
    end();
    return !builder_.failed();
  }

 private:
  using Step = bool (TileSteps::*)();

  bool try_step(Step step) {
    if (builder_.failed()) return false;
    Builder::Checkpoint before = builder_.checkpoint();
    const VariableId tile = tile_;
    if ((this->*step)() && !builder_.failed()) {
      last_ = step;
      return true;
    }
    builder_.restore(std::move(before));
    tile_ = tile;
    return false;
  }

  Type type() const { return program_.variables[tile_].type; }
  bool is_real() const { return is_float(type().scalar()); }
  Estimate known() { return builder_.known(tile_); }
  NodeId tile() { return builder_.read(tile_); }
  const Role& data_role() const { return find_role(is_real() ? "datum" : "integer"); }

  void announce(std::string_view names, std::string_view summary, bool general = false) {
    const int at = static_cast<int>(program_.kernel().size());
    program_.steps.push_back({.names = names, .summary = {summary}, .begin = at, .end = at, .general = general});
    builder_.start_paragraph();
    if (random_.chance(policy_.style.comment_rate * (general ? 0.5 : 1))) builder_.comment({summary});
  }

  // Operators mean the same on tiles as on their elements.
  bool become(std::string_view names, NodeId value) {
    const Estimate estimate = builder_.estimate(value);
    tile_ = writer_.define(names, value, estimate);
    return true;
  }

  Estimate estimate_of(std::string_view function, std::initializer_list<NodeId> operands) {
    const NodeId elementwise = builder_.call(function, operands);
    const Estimate estimate = builder_.estimate(elementwise);
    builder_.check_decisions(elementwise);
    return estimate;
  }

  NodeId coefficient() {
    if (!is_real()) return builder_.literal(random_.between(2, 5), type().scalar());
    if (random_.chance(policy_.literal_rate)) return values_.round_number(0.25, 2.5);
    return builder_.read(values_.input(find_role("gain"), false, {}));
  }

  // The number of elements, as one of them.
  NodeId count() {
    if (!policy_.allows(kConstant) || type() != Scalar::Float32)
      return builder_.literal(writer_.element_count(), type().scalar());
    NodeId whole = writer_.side(0);
    if (writer_.layout() == Tiling::Patches) whole = builder_.binary("*", whole, writer_.side(1));
    return builder_.construct(type(), std::array{whole});
  }

  void begin() {
    const Scalar integer = random_.pick({Scalar::Int32, Scalar::Int32, Scalar::Int32, Scalar::UInt32, Scalar::Int64});
    const Type element = random_.chance(0.28) ? integer : policy_.real;
    const Role& role =
        find_role(is_integer(element.scalar()) ? "integer" : random_.pick({"datum", "signal", "scalar"}));
    if (policy_.allows(kFor | kNdArray)) {
      announce("sum_slices/accumulate_tiles", "sum the tile over all slices");
      tile_ = writer_.load_sum_of_slices(role, element);
    } else if (policy_.allows(kVecOrMat) && element == policy_.real) {
      const Role& vectors = find_role(random_.pick({"velocity", "point", "force"}));
      const VariableId loaded = writer_.load(vectors, builder_.type_of(vectors), Fill::Spread);
      announce("tile_norms/block_magnitudes", "take the length of each vector");
      const NodeId value = writer_.call("wp.tile_map(wp.length, {})", element, {builder_.read(loaded)});
      tile_ = writer_.define("lengths/norms/mags", value, estimate_of("length", {builder_.read(loaded)}));
    } else if (policy_.allows(kFloat16) && element == policy_.real) {
      tile_ = writer_.load(role, Scalar::Float16, Fill::Spread);
      widen();
    } else {
      tile_ = writer_.load(role, element, Fill::Spread);
    }
  }

  void widen() {
    const NodeId dtype = program_.add({.kind = NodeKind::TypeName, .type = policy_.real});
    const NodeId value = writer_.call("wp.tile_astype({}, dtype={})", policy_.real, {tile(), dtype});
    tile_ = writer_.define("real/converted/widened", value, known());
  }

  bool convert() {
    if (is_real() || known().size() > 150 || known().low < 0) return false;
    announce("tile_to_float/convert_tile", "convert the tile to real numbers", true);
    widen();
    return become("scaled/normalized", builder_.binary("*", tile(), values_.round_number(0.01, 0.05)));
  }

  bool combine() {
    announce("combine_tiles/tile_axpy/fuse_tiles", "mix in a second tile", true);
    NodeId other = builder_.read(writer_.load(data_role(), type(), Fill::Spread));
    const std::string_view symbol = random_.pick({"+", "+", is_unsigned(type().scalar()) ? "+" : "-", "*"});
    if (symbol != "*" && random_.chance(0.4)) other = builder_.binary("*", other, coefficient());
    return become(symbol == "*"   ? "prod/weighted"
                  : symbol == "+" ? "combined/summed/mixed"
                                  : "diff/delta/residual",
                  builder_.binary(symbol, tile(), other));
  }

  bool weigh() {
    if (!is_real()) return false;
    const bool scales = random_.chance(0.6);
    announce(scales ? "apply_weights/weight_tile" : "add_bias/bias_tile", scales ? "apply the weights" : "add the bias",
             true);
    const VariableId shared = writer_.load_shared_by_all(find_role(scales ? "weight" : "intercept"), type());
    return become(scales ? "weighted/scaled" : "biased/shifted",
                  builder_.binary(scales ? "*" : "+", tile(), builder_.read(shared)));
  }

  bool scale() {
    announce("scale_tile/rescale", "scale the tile", true);
    const NodeId factor = coefficient();
    const bool first = random_.chance(0.3);
    const NodeId value = tile();
    return become("scaled/rescaled", first ? builder_.binary("*", factor, value) : builder_.binary("*", value, factor));
  }

  bool map_builtin() {
    announce("map_tile/elementwise", "apply a function to each element", true);
    if (is_real() && random_.chance(0.65)) {
      const std::string_view name = random_.pick({"sin", "cos", "tanh", "abs", "exp", "sqrt", "log", "atan"});
      const Estimate estimate = estimate_of(name, {tile()});
      tile_ = writer_.define("mapped/y/activated",
                             writer_.call("wp.tile_map(wp.{}, {})", type(), {writer_.text(name), tile()}), estimate);
      return true;
    }
    const std::string_view name = random_.pick({"max", "min"});
    const NodeId bound = random_.chance(0.5) ? values_.threshold(tile(), name == "max" ? -1 : 1)
                                             : builder_.read(writer_.load(data_role(), type(), Fill::Spread));
    const Estimate estimate = estimate_of(name, {tile(), bound});
    const NodeId value = writer_.call("wp.tile_map(wp.{}, {}, {})", type(), {writer_.text(name), tile(), bound});
    tile_ = writer_.define("bounded/clipped/limited", value, estimate);
    return true;
  }

  // Writes a helper over elements of these tiles, and returns its name and the estimate of its result.
  template <typename Formula>
  std::pair<NodeId, Estimate> helper(std::string_view names, std::span<const VariableId> tiles,
                                     const Formula& formula) {
    const int function = builder_.begin_helper(names);
    std::vector<NodeId> parameters;
    for (const VariableId source : tiles) {
      const std::string_view name = tiles.size() == 1 ? "x" : parameters.empty() ? "a" : "b";
      const VariableId parameter = builder_.declare({.type = program_.variables[source].type, .names = name});
      builder_.known(parameter) = builder_.known(source);
      program_.functions[function].parameters.push_back(parameter);
      parameters.push_back(builder_.read(parameter));
    }
    const NodeId result = formula(parameters);
    const Estimate estimate = builder_.estimate(result);
    builder_.jump(StatementKind::Return, result);
    builder_.end_helper();
    return {program_.add({.kind = NodeKind::HelperName, .number = static_cast<double>(function)}), estimate};
  }

  bool map_helper() {
    if (!policy_.allows(kHelperCall)) return false;
    announce("map_tile/transform_tile/fused_map", "map a custom function over the tile", true);
    std::vector<VariableId> tiles = {tile_};
    if (random_.chance(0.35)) tiles.push_back(writer_.load(data_role(), type(), Fill::Spread));
    const auto [name, estimate] =
        helper(tiles.size() == 1 ? "transform/activation/shape_fn/remap/element_op" : "blend/combine/mix/pair_op",
               tiles, [&](std::span<const NodeId> operands) {
                 const int depth = random_.between(1, 2);
                 return random_expression(composer_, operands, depth, random_.chance(0.6));
               });
    const NodeId value = tiles.size() == 1
                             ? writer_.call("wp.tile_map({}, {})", type(), {name, tile()})
                             : writer_.call("wp.tile_map({}, {}, {})", type(), {name, tile(), builder_.read(tiles[1])});
    tile_ = writer_.define("mapped/transformed/y/values", value, estimate);
    return true;
  }

  bool transpose() {
    if (!writer_.is_square()) return false;
    announce("transpose_tile/symmetrize_tile", "add the tile to its transpose", true);
    const NodeId flipped = writer_.call("wp.tile_transpose({})", type(), {tile()});
    const VariableId other = writer_.define("flipped/transposed", flipped, known());
    return become("sym/symmetric", builder_.binary("+", tile(), builder_.read(other)));
  }

  bool scan() {
    // Warp scans 32-bit numbers only, and for a running extreme only signed ones.
    if (size_in_bytes(type().scalar()) != 4) return false;
    struct Scan {
      std::string_view call, names, summary, result;
      bool sums;
    };
    constexpr Scan kInclusive = {"wp.tile_scan_inclusive({})", "prefix_sum/block_scan/cumulative_sum",
                                 "take the inclusive prefix sum", "prefix/running/cumsum", true};
    constexpr Scan kExclusive = {"wp.tile_scan_exclusive({})", "exclusive_scan/block_offsets/scan_offsets",
                                 "take the exclusive prefix sum", "starts/before/prefix", true};
    constexpr Scan kMax = {"wp.tile_scan_max_inclusive({})", "running_max/cummax", "take the running maximum",
                           "peaks/high_water", false};
    constexpr Scan kMin = {"wp.tile_scan_min_inclusive({})", "running_min/cummin", "take the running minimum",
                           "lows/low_water", false};
    const Scan chosen = random_.pick({kInclusive, kInclusive, kExclusive, kExclusive, kMax, kMin});
    if (!chosen.sums && (is_unsigned(type().scalar()) || std::exchange(monotonic_, true))) return false;
    announce(chosen.names, chosen.summary);
    const Estimate estimate =
        chosen.sums ? either(Estimate::exactly(0), either(known(), repeated_sum(known(), writer_.element_count())))
                    : known();
    tile_ = writer_.define(chosen.result, writer_.call(chosen.call, type(), {tile()}), estimate);
    return true;
  }

  // The keys are distinct inputs: a GPU's sort is not stable, so ties would order the values differently there.
  bool sort() {
    if (writer_.layout() == Tiling::Patches || std::exchange(sorted_, true)) return false;
    announce("sort_by_key/block_sort/sort_tile", "sort the values by key");
    const Scalar scalar =
        random_.pick({Scalar::Float32, Scalar::Float32, Scalar::Int32, Scalar::Int32, Scalar::UInt32, Scalar::Int64});
    const VariableId keys =
        writer_.load(find_role(is_float(scalar) ? "priority" : "rank"), scalar, Fill::Distinct, true);
    writer_.effect(writer_.call("wp.tile_sort({}, {})", Type(), {builder_.read(keys), tile()}));
    if (random_.chance(0.5)) writer_.store(keys, "sorted_keys/keys_out");
    return true;
  }

  // A one-element tile.
  VariableId reduce(std::string_view kind, VariableId tile, std::string_view names) {
    const Estimate each = builder_.known(tile);
    const NodeId value = writer_.call("wp.tile_{}({})", type(), {writer_.text(kind), builder_.read(tile)});
    return writer_.define(names, value, kind == "sum" ? repeated_sum(each, writer_.element_count()) : each);
  }

  NodeId only_element(VariableId single) { return writer_.call("{}[0]", type(), {builder_.read(single)}); }

  // Subtracts a one-element tile from every element.
  void subtract(VariableId single, std::string_view names, const Estimate& estimate) {
    const bool maps = random_.chance(0.5);
    const NodeId amount =
        maps ? only_element(single)
             : writer_.call("wp.tile_broadcast({}, shape={})", type(), {builder_.read(single), writer_.shape(true)});
    const NodeId value = maps ? writer_.call("wp.tile_map(wp.sub, {}, {})", type(), {tile(), amount})
                              : builder_.binary("-", tile(), amount);
    tile_ = writer_.define(names, value, estimate);
  }

  bool center() {
    if (std::exchange(centered_, true)) return false;
    const double width = known().high - known().low;
    if (!is_real() || random_.chance(0.3)) {
      announce("subtract_min/rebase", "subtract the minimum");
      const Estimate rebased = {0, width, 1.75 * known().spread, known().spread};
      subtract(reduce("min", tile_, "lowest/tile_min"), "rebased/relative", rebased);
      return true;
    }
    announce("subtract_mean/center_tile", "subtract the mean");
    const VariableId total = reduce("sum", tile_, "total/tile_total");
    const NodeId share = builder_.binary("/", builder_.read(total), count());
    subtract(writer_.define("mean/avg", share, known()), "centered/deviation",
             Estimate::around_zero(width, known().spread));
    return true;
  }

  bool normalize() {
    if (!is_real() || std::exchange(normalized_, true)) return false;
    announce("rms_norm/normalize_tile", "normalize by the root mean square");
    const VariableId squares = writer_.define("sq/squares", builder_.binary("*", tile(), tile()), squared(known()));
    const NodeId mean = builder_.binary("/", only_element(reduce("sum", squares, "sum_sq/ss")), count());
    const NodeId root = builder_.call("sqrt", {builder_.binary("+", mean, values_.epsilon())});
    const VariableId rms = writer_.define("rms/norm", root, builder_.estimate(root));
    const NodeId value = builder_.binary("/", tile(), builder_.read(rms));
    const double reach = std::sqrt(static_cast<double>(writer_.element_count())) + 0.1;
    tile_ = writer_.define("normed/unit", value,
                           known().low >= 0 ? Estimate{0, reach, 0.85, 0.5} : Estimate::around_zero(reach, 1));
    return true;
  }

  bool softmax() {
    if (!is_real() || known().spread > 3 || std::exchange(normalized_, true)) return false;
    centered_ = true;  // Its mean is a constant.
    announce("softmax/block_softmax", "take the softmax");
    subtract(reduce("max", tile_, "peak/row_max"), "shifted/stable", Estimate::between(-8, 0));
    const NodeId powers = writer_.call("wp.tile_map(wp.exp, {})", type(), {tile()});
    tile_ = writer_.define("exps/e", powers, {0, 1, 0.3, 0.3});
    const NodeId total = only_element(reduce("sum", tile_, "denom/total"));
    const double even = 1.0 / writer_.element_count();
    tile_ = writer_.define("probs/weights", builder_.binary("/", tile(), total), {0, 1, even, even});
    return true;
  }

  void end_with_reduction() {
    if (writer_.layout() == Tiling::Patches && random_.chance(0.5)) {
      const int axis = random_.between(0, 1);
      announce(axis == 0 ? "column_sums" : "row_sums", axis == 0 ? "sum each column" : "sum each row");
      const NodeId value =
          writer_.call("wp.tile_sum({}, axis={})", type(), {tile(), builder_.literal(axis, Scalar::Int32)});
      writer_.store_axis(writer_.define("sums/partial", value, repeated_sum(known(), 8)), 1 - axis,
                         "partial_sums/sums_out");
      return;
    }
    // Centered values sum to nothing, and a softmax to one.
    const bool sums = last_ != &TileSteps::center && last_ != &TileSteps::softmax && random_.chance(0.55);
    const bool lowest = !sums && last_ != &TileSteps::center && random_.chance(0.4);
    struct Reduction {
      std::string_view function, kind, names, summary, result, output;
    };
    constexpr Reduction kSum = {"add",          "sum",           "block_sum/reduce_tile/tile_total",
                                "sum the tile", "s/block_total", "block_sums/partials/sums_out"};
    constexpr Reduction kMin = {"min",         "min",           "block_min/tile_minimum", "find the minimum",
                                "lo/smallest", "minima/min_out"};
    constexpr Reduction kMax = {"max",        "max",           "block_max/tile_maximum", "find the maximum",
                                "hi/largest", "maxima/max_out"};
    const Reduction& chosen = sums ? kSum : lowest ? kMin : kMax;
    announce(chosen.names, chosen.summary);
    VariableId result = kNone;
    if (random_.chance(0.25)) {
      const NodeId value = writer_.call("wp.tile_reduce(wp.{}, {})", type(), {writer_.text(chosen.function), tile()});
      result = writer_.define("reduced/r", value, repeated_sum(known(), sums ? writer_.element_count() : 1));
    } else {
      result = reduce(chosen.kind, tile_, chosen.result);
    }
    if (sums && policy_.allows(kAtomic)) {
      writer_.add_atomically(result, 1, "result/grand_total/total_out");
    } else {
      writer_.store_one_a_block(result, chosen.output);
    }
  }

  void end() {
    if (builder_.failed()) return;
    const bool reduces = !collective_ || random_.chance(0.3);
    if (reduces) end_with_reduction();
    if (reduces && !sorted_ && random_.chance(0.6)) return;  // A reduction alone would not show a sort.
    builder_.start_paragraph();
    if (!reduces && policy_.allows(kAtomic) && random_.chance(0.5)) {
      writer_.add_atomically(tile_, writer_.element_count(), "accum/totals");
    } else {
      writer_.store(tile_, "out/output/result/dst");
    }
  }

  TileWriter writer_;
  VariableId tile_ = kNone;
  Step last_ = nullptr;
  bool collective_ = false;
  // Each of these makes sense once.
  bool sorted_ = false;
  bool centered_ = false;
  bool normalized_ = false;
  bool monotonic_ = false;
};

}  // namespace

bool compose_tiles(Composer& composer) { return TileSteps(composer).run(); }

}  // namespace kgen::gen
