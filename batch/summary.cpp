#include "batch/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "schemas/json_writer.h"

namespace kgen {

std::string summary_text(const Manifest& manifest, const std::string& directory) {
  const auto share = [&](std::uint64_t count) {
    return fmt::format("{} ({:.1f}%)", count, 100.0 * count / std::max<std::uint64_t>(manifest.attempts(), 1));
  };
  std::string text = fmt::format("{} records, {:.1f} MB, in {}\n", manifest.records(),
                                 static_cast<double>(manifest.bytes()) / kMegabyte, directory);
  text += fmt::format("  splits      train {}, validation {}, test {}\n", manifest.records(Split::Train),
                      manifest.records(Split::Validation), manifest.records(Split::Test));
  text += fmt::format("  duplicates  {}\n", share(manifest.duplicates));
  const bool extracted = manifest.kind == DatasetKind::Extracted;
  text += fmt::format("  {:10}  {}", extracted ? "refused" : "rejected", share(manifest.rejected()));
  text += manifest.rejects.empty() ? "\n" : fmt::format(", listed in {}\n", extracted ? kManifestFile : kRejectsFile);
  std::vector<std::pair<std::string, std::uint64_t>> reasons(manifest.rejects.begin(), manifest.rejects.end());
  std::ranges::sort(reasons,
                    [](const auto& a, const auto& b) { return std::tie(b.second, a) < std::tie(a.second, b); });
  for (const auto& [reason, count] : reasons) text += fmt::format("    {:8}  {}\n", count, reason);
  return text;
}

std::string summary_json(const BatchResult& result, const CompileTimes& times) {
  const Manifest& manifest = result.manifest;
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("complete").boolean(manifest.complete);
  json.key("records").count(manifest.records());
  json.key("new_records").count(result.new_records);
  json.key("bytes").count(manifest.bytes());
  json.key("duplicates").count(manifest.duplicates);
  json.key("rejected").count(manifest.rejected());
  json.key("seconds").real(result.seconds);
  json.key("cpu_seconds").begin_object();
  json.key("serial").real(result.serial_seconds);
  json.key("compile").real(times.total);
  json.key("frontend").real(times.frontend);
  json.key("optimizer").real(times.optimizer);
  json.end_object();
  json.end_object();
  return text + '\n';
}

}  // namespace kgen
