#include "schemas/validate.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>

#include "schemas/data_files.h"
#include "schemas/reader.h"
#include "schemas/record_checks.h"
#include "support/hash.h"
#include "support/stream.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunkRecords = 16;

struct Item {
  Place place;
  std::optional<std::string> text;  // None if the file could not be read.
  CheckedRecord checked;
};
using Chunk = std::vector<Item>;

// Where a record is, in few bytes: one is kept for each record.
struct Spot {
  std::size_t file;
  std::uint64_t line;
};

class Validation {
 public:
  explicit Validation(const ValidateJob& job) : job_(job), reader_(job.path) {}

  ValidateReport run() {
    read_description();
    if (manifest_) check_files();
    check_records();
    if (manifest_) check_counts();
    if (!manifest_ && report_.records == 0) fault(job_.path + ": holds no records");
    if (converted_records_ > 0) {
      report_.notes.push_back(
          fmt::format("{} records are in the older format, and {} of them repeat an earlier source.",
                      converted_records_, converted_repeats_));
    }
    return report_;
  }

 private:
  void fault(const std::string& message) {
    ++report_.faults;
    job_.on_fault(message);
  }

  void read_description() {
    const bool has_data = fs::is_directory(job_.path + "/data");
    if (!has_data && !fs::exists(job_.path + "/" + kCardFile)) return;
    try {
      manifest_ = read_manifest(job_.path);
      if (!manifest_ && has_data) fault(fmt::format("{}/{}: is missing", job_.path, kManifestFile));
      if (manifest_) read_checkpoint(job_.path);
    } catch (const NewerFormat&) {
      throw;
    } catch (const Error& error) {
      fault(error.what());
    }
    if (!manifest_) return;
    if (!manifest_->complete) {
      report_.notes.emplace_back("The job that writes this dataset has not finished. Run its command again to go on.");
    }
    expected_ = shape_of(*manifest_);
  }

  void check_files() {
    const std::vector<DataFile> files = manifest_->all_files();
    std::vector<std::optional<std::string>> damage(files.size());
    parallel_for(job_.jobs, files.size(), [&](std::size_t i) { damage[i] = find_damage(job_.path, files[i]); });
    for (const auto& message : damage) {
      if (message) fault(*message);
    }
    if (report_.faults > 0 && manifest_->kind == DatasetKind::Generated && manifest_->complete) {
      report_.notes.push_back("To remake damaged files: " + manifest_->command + " --repair");
    }
  }

  std::optional<Chunk> read_chunk() {
    Chunk chunk;
    for (std::size_t bytes = 0; chunk.size() < kChunkRecords && bytes < kMegabyte;) {
      try {
        const std::optional<std::string_view> text = reader_.next_text();
        if (!text) break;
        chunk.push_back({reader_.place(), std::string(*text)});
        bytes += text->size();
      } catch (const Error& error) {
        chunk.push_back({.checked = {.faults = {error.what()}}});
      }
    }
    return chunk.empty() ? std::nullopt : std::optional(std::move(chunk));
  }

  void check_alone(Item& item) const {
    if (!item.text) return;
    item.checked = check_record(*item.text, manifest_ ? Strictness::AsWritten : Strictness::AsSaved);
    if (job_.deep_check && item.checked.faults.empty()) item.checked.faults = job_.deep_check(*item.checked.record);
  }

  void check_records() {
    const auto check = [&](Chunk& chunk) {
      for (Item& item : chunk) check_alone(item);
    };
    const auto tally = [&](Chunk& chunk) {
      for (Item& item : chunk) check_in_order(item);
    };
    process_stream(job_.jobs, FinishOrder::AsRead, [&] { return read_chunk(); }, check, tally);
  }

  void check_in_order(Item& item) {
    std::vector<std::string>& faults = item.checked.faults;
    if (!item.text) return fault(faults.front());
    ++report_.records;
    if (files_.empty() || files_.back() != item.place.file) files_.push_back(item.place.file);
    if (manifest_) ++records_by_file_[listed_name(item.place.file)];
    if (const std::optional<Record>& record = item.checked.record) {
      ++categories_[record->metadata.category];
      if (!expected_) expected_ = shape_of(*record);
      check_shape(*record, *expected_, faults);
      if (manifest_ && !record->is_converted()) check_against_manifest(*record, item.place, faults);
      check_repeats(*record, {files_.size() - 1, item.place.line}, faults);
    }
    for (const std::string& problem : faults) fault(item.place.text() + ": " + problem);
  }

  // The name by which the manifest lists the file that a record is in: what lies directly in data/.
  std::string listed_name(const std::string& file) const {
    const std::size_t start = (fs::path(job_.path) / "").native().size();
    const std::size_t end = file.find('/', start + std::string_view("data/").size());
    return file.substr(start, end - start);
  }

  void check_against_manifest(const Record& record, const Place& place, std::vector<std::string>& faults) const {
    const Settings& settings = manifest_->settings;
    const Metadata& metadata = record.metadata;
    const auto expect = [&](std::string_view field, const auto& value, const auto& wanted) {
      if (value != wanted)
        faults.push_back(fmt::format("metadata.{}: is {}, but the manifest says {}", field, value, wanted));
    };
    const bool is_joined = manifest_->kind == DatasetKind::Joined;
    if (manifest_->kind != DatasetKind::Extracted && !is_joined) expect("seed", metadata.seed, settings.seed);
    const bool had_no_launch =
        metadata.origin && settings.verify == Verify::Run && record.examples && record.examples->empty();
    if (!is_joined) expect("verified", metadata.verified, name_of(had_no_launch ? Verify::Compile : settings.verify));
    expect("warp_version", metadata.warp_version, settings.warp_version);
    expect("opt", metadata.opt, opt_level_name(settings.opt_level));
    if (const Split split = split_of(metadata.structure, settings.split); place.split != split) {
      faults.push_back(fmt::format("metadata.structure: belongs in the {} split", name_of(split)));
    }
  }

  void check_repeats(const Record& record, Spot spot, std::vector<std::string>& faults) {
    const auto earlier = [&](std::unordered_map<std::uint64_t, Spot>& seen, std::uint64_t key) {
      const auto [first, added] = seen.emplace(key, spot);
      return added ? std::string() : fmt::format("{}:{}", files_[first->second.file], first->second.line);
    };
    const std::string same_source = earlier(sources_, hash64(record.python_source));
    if (record.is_converted()) {  // That pipeline never promised distinct kernels.
      ++converted_records_;
      converted_repeats_ += !same_source.empty();
    } else if (!same_source.empty()) {
      faults.push_back(fmt::format("{}: duplicate of {}", source_info(record.source).program_field, same_source));
    } else if (!record.metadata.origin) {  // Real kernels may share a structure.
      const std::string same_structure = earlier(structures_, record.metadata.structure);
      if (!same_structure.empty()) faults.push_back("metadata.structure: duplicate of " + same_structure);
    }
  }

  void check_counts() {
    const std::string manifest_path = job_.path + "/" + kManifestFile;
    for (const DataFile& file : manifest_->files) {
      const auto found = records_by_file_.extract(file.path);
      if (found && found.mapped() != file.records) {
        fault(fmt::format("{}: files: lists {} records in {}, which has {}", manifest_path, file.records, file.path,
                          found.mapped()));
      }
    }
    for (const auto& [name, count] : records_by_file_) {
      fault(fmt::format("{}/{}: is not in the manifest", job_.path, name));
    }
    if (report_.faults > 0) return;  // A broken record would be reported a second time.
    Counts listed = manifest_->categories;
    for (const auto& [name, count] : categories_) listed.emplace(name, 0);
    for (const auto& [name, count] : listed) {
      if (count == categories_[name]) continue;
      fault(fmt::format("{}: counts.categories.{}: is {}, but there are {}", manifest_path, name, count,
                        categories_[name]));
    }
  }

  const ValidateJob& job_;
  RecordReader reader_;
  ValidateReport report_;
  std::optional<Manifest> manifest_;
  std::optional<RecordShape> expected_;
  std::vector<std::string> files_;
  std::unordered_map<std::uint64_t, Spot> sources_;
  std::unordered_map<std::uint64_t, Spot> structures_;
  Counts records_by_file_;
  Counts categories_;
  std::uint64_t converted_records_ = 0;
  std::uint64_t converted_repeats_ = 0;
};

}  // namespace

ValidateReport validate(const ValidateJob& job) { return Validation(job).run(); }

}  // namespace kgen
