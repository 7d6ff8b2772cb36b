#include "extractor/compile/header_cache.h"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>

#include "support/environment.h"
#include "support/hash.h"

namespace kgen::compile {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "headers-";
constexpr std::size_t kSealSize = 16;
constexpr std::chrono::days kKeepFor(30);

// Follows the bytes in the file. It depends on the key, so a file with another's contents fails like a damaged one.
std::string seal(std::string_view bytes, const std::string& key) { return hex64(hash64(bytes, hash64(key))); }

std::optional<std::string> load(const fs::path& path, const std::string& key) {
  auto bytes = try_read_file(path);
  if (!bytes || bytes->size() < kSealSize) return std::nullopt;
  const std::size_t size = bytes->size() - kSealSize;
  if (bytes->substr(size) != seal(std::string_view(*bytes).substr(0, size), key)) return std::nullopt;
  bytes->resize(size);
  return bytes;
}

// Clears what earlier releases and killed runs left behind.
void remove_old_files(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end; file.increment(error)) {
    if (!file->path().filename().string().starts_with(kPrefix)) continue;
    std::error_code gone;
    const auto written = file->last_write_time(gone);
    if (!gone && written + kKeepFor < fs::file_time_type::clock::now()) fs::remove(file->path(), gone);
  }
}

void store(const fs::path& path, const std::string& key, const std::string& bytes) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  remove_old_files(path.parent_path());
  // Machines may share a home, so a process id would not be unique.
  const fs::path partial = fmt::format("{}.{:08x}", path.string(), std::random_device()());
  std::ofstream file(partial, std::ios::binary);
  file << bytes << seal(bytes, key);
  file.close();
  if (file) fs::rename(partial, path, error);
  fs::remove(partial, error);
}

}  // namespace

std::optional<std::string> cache_folder() {
  if (auto chosen = environment("KGEN_CACHE_DIR")) return chosen;
  if (const auto cache = environment("XDG_CACHE_HOME")) return *cache + "/kgen";
  if (const auto home = environment("HOME")) return *home + "/.cache/kgen";
  return std::nullopt;
}

std::string cached_bytes(const std::string& key, const std::function<std::string()>& build) {
  const auto folder = cache_folder();
  if (!folder) return build();
  const fs::path path = fs::path(*folder) / fmt::format("{}{}.pch", kPrefix, hex64(hash64(key)));
  if (auto bytes = load(path, key)) return std::move(*bytes);
  std::string bytes = build();
  store(path, key, bytes);
  return bytes;
}

}  // namespace kgen::compile
