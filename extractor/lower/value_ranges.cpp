#include "extractor/lower/value_ranges.h"

#include <algorithm>
#include <utility>

#include "extractor/lower/object.h"
#include "support/ranges.h"
#include "support/words.h"

namespace kgen::lower {
namespace {

using ir::Intrinsic;

constexpr Range kAny{-INFINITY, INFINITY};
constexpr Range kCount{0, INFINITY};
// After these, a bound that still moves goes straight to zero or infinity, so that loops settle.
constexpr int kExactRounds = 3;
// A factor this large is there to mix bits, and is meant to overflow.
constexpr double kHashFactor = 1 << 16;

using words::is_one_of;

Range join(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Range negated(Range a) { return {-a.high, -a.low}; }
Range sum(Range a, Range b) { return {a.low + b.low, a.high + b.high}; }
Range least(Range a, Range b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
Range greatest(Range a, Range b) { return negated(least(negated(a), negated(b))); }

Range product(Range a, Range b) {
  Range result;
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      const double corner = x == 0 || y == 0 ? 0 : x * y;
      result = join(result, {corner, corner});
    }
  }
  return result;
}

Range whole_range(const Type& type) {
  if (!type.is_numeric()) return kAny;
  if (type.scalar() == Scalar::Bool) return {0, 1};
  return is_unsigned(type.scalar()) ? Range{0, std::ldexp(1.0, 8 * size_in_bytes(type.scalar())) - 1} : kAny;
}

// What a variable of the type holds after it is given such a value.
Range stored_in(const Type& type, Range range) {
  if (type.is(TypeKind::Opaque)) return range;
  if (!type.is(TypeKind::Scalar) || type.scalar() == Scalar::Bool) return whole_range(type);
  if (!type.is_integer_scalar()) return range;
  const int bits = 8 * size_in_bytes(type.scalar());
  const bool has_sign = !is_unsigned(type.scalar());
  const double limit = std::ldexp(1.0, bits - static_cast<int>(has_sign));
  const bool holds_counts = has_sign && bits >= 32 && std::isinf(range.high);
  const bool fits = range.low >= (has_sign ? -limit : 0) && (range.high < limit || holds_counts);
  if (fits) return {std::trunc(range.low), std::trunc(range.high)};
  return has_sign && std::isinf(range.low) && range.high < limit ? range : whole_range(type);
}

Range items_of_range(const std::vector<Range>& bounds) {
  const Range start = bounds.size() > 1 ? bounds[0] : Range{0, 0};
  const Range stop = bounds[bounds.size() > 1 ? 1 : 0];
  const Range step = bounds.size() > 2 ? bounds[2] : Range{1, 1};
  const Range up = step.high > 0 ? Range{start.low, stop.high - 1} : Range();
  const Range down = step.low < 0 ? Range{stop.low + 1, start.high} : Range();
  return join(up, down);
}

Range unary_result(std::string_view name, Range a) {
  if (name == "neg") return negated(a);
  if (name == "pos") return a;
  if (is_one_of(name, {"floor", "ceil", "round", "rint", "trunc"})) return {std::floor(a.low), std::ceil(a.high)};
  if (name == "randf") return {0, 1};
  return is_one_of(name, {"abs", "sqrt", "exp", "length", "length_sq"}) ? kCount : kAny;
}

Range binary_result(std::string_view name, Range a, Range b, const Type& type) {
  const bool is_integer = type.is_integer_scalar();
  if (name == "add") return sum(a, b);
  if (name == "sub") return sum(a, negated(b));
  if (name == "min") return least(a, b);
  if (name == "max") return greatest(a, b);
  if (name == "lshift") return b.low >= 0 ? binary_result("mul", a, {std::exp2(b.low), std::exp2(b.high)}, type) : kAny;
  if (name == "mul") {
    const Range result = product(a, b);
    const bool hashes = is_integer && size_in_bytes(type.scalar()) <= 4 && std::max(a.low, b.low) >= kHashFactor;
    return hashes && std::isinf(result.high) ? kAny : result;
  }
  if (name == "bit_and" && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : INFINITY, b.low >= 0 ? b.high : INFINITY)};
  if (a.low < 0) return kAny;
  if (name == "mod") return {0, std::min(a.high, std::max(std::max(-b.low, b.high) - (is_integer ? 1 : 0), 0.0))};
  if (b.low < 0) return kAny;
  if (name == "bit_or" || name == "bit_xor") return {0, a.high + b.high};
  if (name == "rshift") return {0, a.high / std::exp2(std::min(b.low, 64.0))};
  if (name == "div" || name == "floordiv") return {0, b.low > 0 ? a.high / b.low : is_integer ? a.high : INFINITY};
  return name == "pow" ? kCount : kAny;
}

}  // namespace

ValueRanges::ValueRanges(const ir::Module& module) {
  std::vector<const ir::Function*> functions = {module.kernel.get()};
  for (const auto& helper : module.helpers) functions.push_back(helper.get());
  for (const ir::Function* function : functions) {
    if (function != module.kernel.get() && function->role == ir::Role::Plain) continue;
    for (const ir::Variable& parameter : function->parameters) include(parameter, kAny);
  }
  for (; std::exchange(grew_, false); ++round_) {
    for (const ir::Function* function : functions)
      ir::for_each_statement(function->body, [&](const ir::Statement& statement) { visit(*function, statement); });
  }
}

Range ValueRanges::of(const ir::Variable& variable) const {
  if (variable.is_pointer || variable.owner != nullptr || variable.adjoint_of != nullptr ||
      variable.type.is_composite())
    return whole_range(variable.type);
  const auto found = variables_.find(&variable);
  const Range assigned = found != variables_.end() ? found->second : Range();
  if (!variable.constant || variable.constant->number() == nullptr) return assigned;
  const double value = to_double(*variable.constant->number());
  return join(assigned, std::isfinite(value) ? stored_in(variable.type, {value, value}) : kAny);
}

void ValueRanges::include(Range& known, Range range) {
  Range wider = join(known, range);
  if (wider == known) return;
  if (round_ >= kExactRounds && !known.is_empty()) {
    if (wider.low < known.low) wider.low = wider.low >= 0 ? 0 : -INFINITY;
    if (wider.high > known.high) wider.high = INFINITY;
  }
  known = wider;
  grew_ = true;
}

void ValueRanges::include(const ir::Variable& variable, Range range) {
  if (!range.is_empty()) include(variables_[&variable], stored_in(variable.type, range));
}

void ValueRanges::visit(const ir::Function& function, const ir::Statement& statement) {
  if (const auto* call = std::get_if<ir::Call>(&statement)) return visit(*call);
  if (const auto* compare = std::get_if<ir::Compare>(&statement)) return include(*compare->result, kAny);
  if (const auto* move = std::get_if<ir::Move>(&statement)) return include(*move->target, of(*move->source));
  if (const auto* set = std::get_if<ir::SetConstant>(&statement))
    return include(*set->target, of(ir::Variable{.type = set->target->type, .constant = set->value}));
  if (const auto* loop = std::get_if<ir::CountedFor>(&statement)) {
    const auto exactly = [](long bound) { return Range{static_cast<double>(bound), static_cast<double>(bound)}; };
    return include(*loop->item, items_of_range({exactly(loop->start), exactly(loop->stop), exactly(loop->step)}));
  }
  if (const auto* gradient = std::get_if<ir::Gradient>(&statement)) {
    for (const ir::Variable& parameter : gradient->helper->parameters) include(parameter, kAny);
    for (const ir::Variable* result : gradient->gradients) include(*result, kAny);
  }
  if (const auto* leaving = std::get_if<ir::Return>(&statement)) {
    std::vector<Range>& results = results_[&function];
    results.resize(std::max(results.size(), leaving->values.size()));
    for (std::size_t index = 0; index < leaving->values.size(); ++index)
      include(results[index], of(*leaving->values[index]));
  }
}

void ValueRanges::visit(const ir::Call& call) {
  const ir::Function* helper = call.callee.helper;
  const bool calls_helper = call.callee.intrinsic == Intrinsic::Helper;
  if (call.callee.intrinsic == Intrinsic::Assign) return include(*call.arguments[0], of(*call.arguments[1]));
  for (std::size_t index = 0; helper != nullptr && index < helper->parameters.size(); ++index)
    include(helper->parameters[index], calls_helper ? of(*call.arguments[index]) : kAny);
  for (const ir::Variable* argument : call.arguments) {
    if (argument->address_of != nullptr) include(*argument->address_of, kAny);
    // Some queries write their findings to their arguments.
    if (call.callee.name.find("_query") != std::string_view::npos && !calls_helper && !argument->constant)
      include(*argument, kAny);
  }
  for (std::size_t index = 0; index < call.results.size(); ++index) {
    if (!calls_helper || helper->snippets) {
      include(*call.results[index], result_of(call));
    } else if (const std::vector<Range>& returned = results_[helper]; !returned.empty()) {
      include(*call.results[index], returned.size() == call.results.size() ? returned[index] : kAny);
    }
  }
}

Range ValueRanges::result_of(const ir::Call& call) const {
  const auto& arguments = call.arguments;
  switch (call.callee.intrinsic) {
    case Intrinsic::ThreadIndex:
    case Intrinsic::Length: return kCount;
    case Intrinsic::BlockSize: return {1, INFINITY};
    case Intrinsic::Extract: return arguments[0]->type.is_opaque("shape") ? kCount : kAny;
    case Intrinsic::Where: return join(of(*arguments[1]), of(*arguments[2]));
    case Intrinsic::Copy:
    case Intrinsic::Convert:
    case Intrinsic::ReverseRange:
    case Intrinsic::NextItem: return arguments.size() == 1 ? of(*arguments[0]) : kAny;
    case Intrinsic::MakeRange:
    case Intrinsic::Compute: break;
    default: return kAny;
  }
  const std::vector<Range> given = transformed(arguments, [&](const ir::Variable* argument) { return of(*argument); });
  if (std::ranges::any_of(given, &Range::is_empty)) return {};
  if (call.callee.intrinsic == Intrinsic::MakeRange) return items_of_range(given);
  const std::string_view name = call.callee.name;
  if (given.size() == 3 && name == "clamp") return least(greatest(given[0], given[1]), given[2]);
  if (given.size() == 3 && (name == "randi" || name == "randf")) return join(given[1], given[2]);
  if (given.size() == 2 && name == "mul" && arguments[0] == arguments[1]) return kCount;
  if (given.size() == 2) return binary_result(name, given[0], given[1], call.results[0]->type);
  return given.size() == 1 ? unary_result(name, given[0]) : kAny;
}

}  // namespace kgen::lower
