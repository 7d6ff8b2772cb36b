// The keyword arguments of a Python call. Each reader gives nothing for None, and throws UsageError for another type.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

namespace kgen::serve {

std::optional<std::string> text_keyword(const nlohmann::json& keywords, const char* name);
std::optional<bool> flag_keyword(const nlohmann::json& keywords, const char* name);
std::optional<double> number_keyword(const nlohmann::json& keywords, const char* name, double high);  // From 0.
std::optional<std::uint64_t> count_keyword(const nlohmann::json& keywords, const char* name, std::uint64_t low,
                                           std::uint64_t high = UINT64_MAX);

}  // namespace kgen::serve
