// Checks a document against the part of JSON Schema, draft 7, that this folder's schemas use.
// No library does this for both toolchains: conda-forge lacks Valijson, and Clang 22 rejects Debian's RapidJSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace kgen {

// Each fault, as "examples[0].dim: problem". A keyword that is not implemented is an InternalError, never ignored.
// Stricter than the draft in one way: 1.0 is no integer, since the readers would not take it for one.
std::vector<std::string> check_against_schema(const nlohmann::json& schema, const nlohmann::json& document);

}  // namespace kgen
