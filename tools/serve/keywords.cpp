#include "tools/serve/keywords.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/error.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

constexpr double kLargestExactFloat = 0x1p53;

template <typename Value>
std::optional<Value> keyword(const json& keywords, const char* name, std::string_view expected, const auto& fits) {
  const json value = keywords.value(name, json());
  if (value.is_null()) return std::nullopt;
  if (!fits(value)) throw UsageError(fmt::format("{} must be {}, not {}", name, expected, value.dump()));
  return value.get<Value>();
}

// As is 1e3.
bool is_count(const json& value) {
  if (!value.is_number_float()) return value.is_number_unsigned();
  const double number = value.get<double>();
  return number >= 0 && number <= kLargestExactFloat && number == std::floor(number);
}

}  // namespace

std::optional<std::string> text_keyword(const json& keywords, const char* name) {
  return keyword<std::string>(keywords, name, "a string", [](const json& value) { return value.is_string(); });
}

std::optional<bool> flag_keyword(const json& keywords, const char* name) {
  return keyword<bool>(keywords, name, "True or False", [](const json& value) { return value.is_boolean(); });
}

std::optional<double> number_keyword(const json& keywords, const char* name, double high) {
  return keyword<double>(keywords, name, fmt::format("a number from 0 to {}", high), [&](const json& value) {
    return value.is_number() && value.get<double>() >= 0 && value.get<double>() <= high;
  });
}

std::optional<std::uint64_t> count_keyword(const json& keywords, const char* name, std::uint64_t low,
                                           std::uint64_t high) {
  return keyword<std::uint64_t>(
      keywords, name, fmt::format("a whole number from {} to {}", low, high), [&](const json& value) {
        return is_count(value) && value.get<std::uint64_t>() >= low && value.get<std::uint64_t>() <= high;
      });
}

}  // namespace kgen::serve
