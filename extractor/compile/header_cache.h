// Keeps precompiled headers between runs. The cache only saves time: no fault in it is an error.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace kgen::compile {

// $KGEN_CACHE_DIR, or kgen in the user's cache folder. Nothing for a user without a home.
std::optional<std::string> cache_folder();

// The bytes stored under `key`, which must cover all that they depend on. If there are none, or they are damaged,
// calls `build` and stores its result where it can. Any number of processes may do this at once.
std::string cached_bytes(const std::string& key, const std::function<std::string()>& build);

}  // namespace kgen::compile
