#include "extractor/lower/operand.h"

#include <algorithm>
#include <cstdlib>

namespace kgen::lower {

const Constant* Operand::constant() const {
  if (variable != nullptr) return variable->constant ? &*variable->constant : nullptr;
  return as<Constant>();
}

const Type* Operand::type() const {
  if (variable != nullptr) return &variable->type;
  return constant() != nullptr ? &constant()->type : nullptr;
}

Operands joined(Variable* target, const Operands& indices, std::optional<Operand> last) {
  Operands all;
  all.reserve(indices.size() + 2);
  all.emplace_back(target);
  all.insert(all.end(), indices.begin(), indices.end());
  if (last) all.push_back(*last);
  return all;
}

SliceBounds SliceBounds::within(int length, std::optional<int> start, std::optional<int> stop, int step) {
  const int low = step > 0 ? 0 : -1;
  const int high = length + low;
  const auto place = [&](std::optional<int> given, int omitted) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, low, high) : omitted;
  };
  return {place(start, step > 0 ? low : high), place(stop, step > 0 ? high : low), step};
}

int SliceBounds::count() const {
  const long span = step > 0 ? long{stop} - start : long{start} - stop;
  return span > 0 ? static_cast<int>(1 + (span - 1) / std::abs(long{step})) : 0;
}

}  // namespace kgen::lower
