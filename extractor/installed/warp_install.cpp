#include "extractor/installed/warp_install.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "support/environment.h"
#include "support/error.h"
#include "support/file.h"
#include "support/python.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// Adds Warp's place in each Python of a virtual or conda environment.
void add_python_environment(const fs::path& root, std::vector<fs::path>& places) {
  const auto first = static_cast<std::ptrdiff_t>(places.size());
  std::error_code ignored;
  for (const fs::path& python : fs::directory_iterator(root / "lib", ignored)) {
    if (python.filename().string().starts_with("python")) places.push_back(python / "site-packages/warp/native");
  }
  std::sort(places.begin() + first, places.end());
}

std::vector<fs::path> chosen_folders() {
  const auto chosen = environment("KGEN_WARP_DIR");
  return chosen ? std::vector<fs::path>{fs::path(*chosen) / "native", *chosen} : std::vector<fs::path>();
}

// Where this version's native folder may be, best first.
std::vector<fs::path> candidate_folders(const Dialect& dialect) {
  std::vector<fs::path> places = chosen_folders();
  places.push_back(fs::path(install_prefix()) / "share/kgen/warp" / dialect.version / "native");
  for (const std::string& root : python_environments()) {
    add_python_environment(root, places);
    add_python_environment(fs::path(root) / "warps" / dialect.version, places);  // Where scripts/setup-warps puts it.
  }
  return places;
}

bool holds_headers(const fs::path& folder) { return is_file(folder / "builtin.h"); }

std::string version_in(const fs::path& folder) {
  const std::string text = try_read_file(folder / "version.h").value_or("");
  const std::size_t open = text.find('"', text.find("WP_VERSION_STRING"));
  if (open == std::string::npos) return "of an unknown version";
  return text.substr(open + 1, text.find('"', open + 1) - open - 1);
}

[[noreturn]] void refuse_missing_headers(const Dialect& dialect, std::string_view problem) {
  throw Error(
      fmt::format("the headers of Warp {0} are needed, but {1}. Run scripts/setup, or run `pip install "
                  "warp-lang=={0}` and set KGEN_WARP_DIR to the folder of its warp package",
                  dialect.version, problem));
}

}  // namespace

std::optional<WarpInstall> users_warp() {
  std::vector<fs::path> places = chosen_folders();
  for (const std::string& root : python_environments()) add_python_environment(root, places);
  const auto found = std::ranges::find_if(places, holds_headers);
  return found != places.end() ? std::optional(WarpInstall{*found, version_in(*found)}) : std::nullopt;
}

std::string find_warp_headers(const Dialect& dialect) {
  if (const auto chosen = chosen_folders(); !chosen.empty() && std::ranges::none_of(chosen, holds_headers)) {
    refuse_missing_headers(dialect, fmt::format("KGEN_WARP_DIR is {}, which has no builtin.h", chosen.back().string()));
  }
  std::string problem;
  for (const fs::path& folder : candidate_folders(dialect)) {
    if (!holds_headers(folder)) continue;
    const std::string version = version_in(folder);
    if (version == dialect.version) return folder;
    if (problem.empty()) problem = fmt::format("{} holds Warp {}", folder.string(), version);
  }
  refuse_missing_headers(dialect, problem.empty() ? "none were found" : problem);
}

WarpHeaders read_warp_headers(const std::string& folder) {
  WarpHeaders headers;
  std::error_code error;
  for (const fs::path& path : fs::recursive_directory_iterator(folder, error)) {
    if (path.extension() == ".h") headers.emplace(path.lexically_relative(folder), read_file(path));
  }
  if (error) throw Error(fmt::format("cannot list Warp's headers in {}: {}", folder, error.message()));
  return headers;
}

std::string find_libdevice(const Dialect& dialect) {
  if (const auto chosen = environment("KGEN_LIBDEVICE")) {
    if (!is_file(*chosen)) throw Error(fmt::format("KGEN_LIBDEVICE is {}, which is not a file", *chosen));
    return *chosen;
  }
  for (const fs::path& folder : candidate_folders(dialect)) {
    if (const fs::path path = folder / "libdevice/libdevice.10.bc"; is_file(path)) return path;
  }
  if (const auto path = find_in_cuda_toolkit("nvvm/libdevice/libdevice.10.bc")) return *path;
  throw Error(
      fmt::format("PTX needs NVIDIA's libdevice.10.bc, which was not found. Install the CUDA toolkit, or run "
                  "`pip install warp-lang=={}` and set KGEN_LIBDEVICE to the copy in its native/libdevice folder",
                  dialect.version));
}

std::optional<std::string> find_in_cuda_toolkit(const std::string& relative_path) {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const auto root = environment(variable)) roots.emplace_back(*root);
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr"});
  for (const fs::path& root : roots) {
    if (is_file(root / relative_path)) return root / relative_path;
  }
  return std::nullopt;
}

}  // namespace kgen
