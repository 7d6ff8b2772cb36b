#include "tensor/read/value.h"

#include <fmt/core.h>

#include "language/diagnostics.h"

namespace kgen::tensor {

std::optional<double> Value::number() const {
  if (const auto* real = find<double>()) return *real;
  if (const auto* flag = find<bool>()) return *flag ? 1 : 0;
  const auto* whole = find<Index>();
  return whole != nullptr && whole->constant() ? std::optional<double>(*whole->constant()) : std::nullopt;
}

std::int64_t Value::integer() const {
  const std::optional<std::int64_t> constant = as<Index>().constant();
  if (!constant) reject("a constant is needed, not " + python_text(as<Index>()));
  return *constant;
}

Indices Value::indices() const {
  Indices result;
  for (const Value& item : as<List>()) result.push_back(item.as<Index>());
  return result;
}

void Value::reject(const std::string& why) { throw Refusal(reason::kUnsupportedFeature, why); }

List list_of(const Indices& indices) { return {indices.begin(), indices.end()}; }

std::size_t place_in(std::size_t count, const Value& place) {
  const std::int64_t given = place.integer();
  const auto length = static_cast<std::int64_t>(count);
  if (given < -length || given >= length) Value::reject(fmt::format("{} is out of range for {} items", given, count));
  return given < 0 ? given + length : given;
}

}  // namespace kgen::tensor
