#include "extractor/mlir/ssa/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "support/ranges.h"

namespace kgen::mlir {
namespace {

std::string strides_text(const Ty& type) {
  std::string strides;
  for (int axis = 0; axis < type.rank; ++axis) {
    const bool is_packed = axis == type.rank - 1 && !type.gapped;
    strides += (axis > 0 ? ", " : "") + (is_packed ? std::to_string(type.count()) : "?");
  }
  if (type.columns != 0) strides += fmt::format(", {}", type.columns);
  if (type.rows != 0) strides += ", 1";
  return fmt::format(", strided<[{}]{}>", strides, type.shifted ? ", offset: ?" : "");
}

// MLIR spells these by their bits.
std::string_view non_finite_text(Scalar scalar, Number value) {
  constexpr std::string_view kBits[3][3] = {{"0x7E00", "0x7C00", "0xFC00"},
                                            {"0x7FC00000", "0x7F800000", "0xFF800000"},
                                            {"0x7FF8000000000000", "0x7FF0000000000000", "0xFFF0000000000000"}};
  return kBits[static_cast<int>(scalar) - static_cast<int>(Scalar::Float16)][std::isnan(value) ? 0 : value > 0 ? 1 : 2];
}

std::string number_text(Scalar scalar, Number value) {
  if (scalar == Scalar::Bool) return value != 0 ? "true" : "false";
  if (is_integer(scalar)) {
    return value < 0 ? std::to_string(static_cast<long>(value)) : std::to_string(static_cast<unsigned long>(value));
  }
  if (!std::isfinite(value)) return std::string(non_finite_text(scalar, value));
  std::string text = fmt::format("{}", static_cast<float>(value));
  double parsed = 0;  // MLIR reads a double and then rounds it, which can differ from reading a float.
  std::from_chars(text.data(), text.data() + text.size(), parsed);
  if (scalar == Scalar::Float64 || static_cast<float>(parsed) != value) {
    text = fmt::format("{}", static_cast<double>(value));
  }
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

}  // namespace

std::string Ty::text() const {
  std::string name = is_index ? "index" : (is_real() ? "f" : "i") + std::to_string(bits());
  if (rank == 0 && rows == 0) return name;
  std::string shape;
  for (int axis = 0; axis < rank; ++axis) shape += "?x";
  if (rows != 0) shape += std::to_string(rows) + "x";
  if (columns != 0) shape += std::to_string(columns) + "x";
  return (rank != 0 ? "memref<" : "vector<") + shape + name + (gapped || shifted ? strides_text(*this) : "") + ">";
}

std::string constant_text(const Ty& type, const std::vector<Number>& values) {
  const auto texts = transformed(values, [&](Number value) { return number_text(type.scalar, value); });
  if (!type.is_vector()) return texts[0];
  if (std::ranges::count(texts, texts[0]) == std::ssize(texts)) return "dense<" + texts[0] + ">";
  std::string list;
  for (int index = 0; index < std::ssize(texts); ++index) {
    list += (index == 0 ? "" : type.columns != 0 && index % type.columns == 0 ? "], [" : ", ") + texts[index];
  }
  return type.columns != 0 ? "dense<[[" + list + "]]>" : "dense<[" + list + "]>";
}

std::string identifier(std::string_view name) {
  std::string result;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x80 && (std::isalnum(byte) != 0 || c == '_' || c == '.' || c == '-')) {
      result += c;
    } else {
      result += fmt::format("x{:02x}", byte);
    }
  }
  return result;
}

Function& GpuModule::add_function(std::string_view name) {
  const std::string base = identifier(name);
  std::string symbol = base;
  for (int suffix = 1; !symbols.insert(symbol).second; ++suffix) symbol = fmt::format("{}_{}", base, suffix);
  Function& function = functions.emplace_back();
  function.symbol = symbol;
  return function;
}

}  // namespace kgen::mlir
