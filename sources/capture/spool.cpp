#include "sources/capture/spool.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "language/spatial_objects.h"
#include "support/file.h"

namespace kgen::capture {
namespace {

namespace fs = std::filesystem;
using simdjson::dom::element;

constexpr std::size_t kMostLaunches = 96;
constexpr std::int64_t kFormat = 2;

[[noreturn]] void refuse_damaged(const std::string& path) {
  throw Error(fmt::format("{} is damaged: remove it, and capture its kernel again", path));
}

std::string text_of(element value) { return std::string(std::string_view(value)); }
int integer_of(element value) { return static_cast<int>(static_cast<std::int64_t>(value)); }

template <typename Convert>
auto list_of(element items, const Convert& convert) {
  std::vector<decltype(convert(items))> list;
  for (const element item : items) list.push_back(convert(item));
  return list;
}

Example read_launch(const std::string& path) {
  const std::string content = read_file(path);
  const std::size_t header_size = content.find('\n');
  if (header_size == std::string::npos) refuse_damaged(path);
  std::string_view values = std::string_view(content).substr(header_size + 1);
  const auto take_argument = [&](element entry) {
    const std::uint64_t count = entry["count"];
    if (count > values.size() / sizeof(double)) refuse_damaged(path);
    Argument argument{text_of(entry["name"]), list_of(entry["shape"], integer_of), std::vector<double>(count)};
    if (count > 0) std::memcpy(argument.values.data(), values.data(), count * sizeof(double));
    values.remove_prefix(count * sizeof(double));
    return argument;
  };
  try {
    simdjson::dom::parser parser;
    const element header = parser.parse(content.data(), header_size);
    return {launch_from_stored(list_of(header["dim"], integer_of), list_of(header["inputs"], take_argument)),
            list_of(header["outputs"], take_argument)};
  } catch (const simdjson::simdjson_error&) {
    refuse_damaged(path);
  }
}

}  // namespace

LiveKernel read_kernel(const std::string& folder) {
  const std::string path = folder + "/kernel.json";
  try {
    simdjson::dom::parser parser;
    const element fields = parser.parse(read_file(path));
    if (std::int64_t format = 0; fields["format"].get(format) != simdjson::SUCCESS || format != kFormat) {
      throw Error(
          fmt::format("{} is from another kgen, and may hold values that its kernel does not read: remove {}, "
                      "or name a new folder with --keep",
                      path, fs::path(folder).parent_path().string()));
    }
    LiveKernel kernel{folder,
                      text_of(fields["name"]),
                      text_of(fields["file"]),
                      integer_of(fields["line"]),
                      text_of(fields["warp_version"]),
                      text_of(fields["warp_folder"])};
    if (fields["reason"].error() == simdjson::SUCCESS) {
      kernel.rejection = Rejection{text_of(fields["reason"]), text_of(fields["detail"])};
      return kernel;
    }
    kernel.sources = list_of(fields["sources"], text_of);
    kernel.code = text_of(fields["code"]);
    kernel.own_names = list_of(fields["own_names"], text_of);
    if (kernel.sources.empty()) refuse_damaged(path);
    return kernel;
  } catch (const simdjson::simdjson_error&) {
    refuse_damaged(path);
  }
}

std::vector<LiveKernel> list_kernels(const std::string& spool) {
  std::vector<LiveKernel> kernels;
  for (const fs::path& folder : fs::directory_iterator(spool)) {
    if (!fs::exists(folder / "kernel.json")) continue;  // The program died before it was written.
    LiveKernel& kernel = kernels.emplace_back(read_kernel(folder));
    kernel.sources = std::vector<std::string>();
    std::string().swap(kernel.code);
  }
  std::ranges::sort(kernels, {}, [](const LiveKernel& each) { return std::tie(each.file, each.line, each.folder); });
  return kernels;
}

std::vector<Example> read_launches(const std::string& folder, int most_values) {
  const std::string too_large = fmt::format("{:09}", most_values + 1);
  std::vector<std::string> paths;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() == ".launch" && path.filename().string() < too_large) paths.push_back(path);
  }
  std::ranges::sort(paths);
  std::vector<Example> launches(std::min(paths.size(), kMostLaunches));
  for (std::size_t index = 0; index < launches.size(); ++index)
    launches[index] = read_launch(paths[index * paths.size() / launches.size()]);
  return launches;
}

std::optional<std::string> cause_of_skipping(const std::string& folder) {
  std::set<std::string> causes;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() == ".skipped") causes.insert(path.stem());
  }
  return causes.empty() ? std::nullopt : std::optional(*causes.begin());
}

}  // namespace kgen::capture
