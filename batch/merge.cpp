#include "batch/merge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_set>

#include "batch/dataset_builder.h"
#include "batch/job.h"
#include "batch/join.h"
#include "schemas/data_files.h"
#include "schemas/reader.h"
#include "schemas/rejected_kernel.h"
#include "support/threads.h"

namespace kgen {
namespace {

struct Part {
  std::string directory;
  Manifest manifest;
};

// What parts of one job have in common, as text.
std::string job_of(const Manifest& manifest) {
  return fmt::format("{}{} /{}", goal_flag(manifest.goal), command_flags(manifest.settings), manifest.shard.count);
}

// So that the odd one out is blamed, even if it was named first.
const Manifest& commonest_job(const std::vector<Part>& parts) {
  std::map<std::string, int> votes;
  for (const Part& part : parts) ++votes[job_of(part.manifest)];
  return std::ranges::max_element(parts, {}, [&](const Part& part) { return votes[job_of(part.manifest)]; })->manifest;
}

std::string unfit_for(const Manifest& part, const Manifest& job) {
  if (const std::string other = describe_differences(part.settings, job.settings); !other.empty()) {
    return "was made with other settings: " + other;
  }
  if (part.shard.count != job.shard.count) {
    return fmt::format("is one of {} parts, not of {}", part.shard.count, job.shard.count);
  }
  if (!part.complete) return "is unfinished: run its batch command again";
  if (part.goal != job.goal) return fmt::format("was made with {} (not {})", goal_flag(part.goal), goal_flag(job.goal));
  return "";
}

std::vector<Part> read_parts(const MergeJob& job, std::vector<std::string>& faults) {
  std::vector<Part> parts;
  for (const std::string& directory : job.parts) {
    try {
      const std::optional<Manifest> manifest = read_manifest(directory);
      if (!manifest) throw Error(fmt::format("{}: has no {}", directory, kManifestFile));
      if (manifest->kind != DatasetKind::Generated) throw Error(directory + ": was not made by kgen batch --shard");
      parts.push_back({directory, *manifest});
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  }
  return parts;
}

void check_membership(const std::vector<Part>& parts, std::vector<std::string>& faults) {
  const Manifest& job = commonest_job(parts);
  std::vector<const Part*> by_number(job.shard.count);
  for (const Part& part : parts) {
    const Shard& shard = part.manifest.shard;
    const std::string name = fmt::format("{} (part {}/{})", part.directory, shard.index, shard.count);
    if (const std::string unfit = unfit_for(part.manifest, job); !unfit.empty()) faults.push_back(name + " " + unfit);
    if (shard.count != job.shard.count) continue;
    if (const Part* twin = std::exchange(by_number[shard.index], &part)) {
      faults.push_back(fmt::format("{} is the same part as {}", name, twin->directory));
    }
  }
  for (std::size_t number = 0; number < by_number.size(); ++number) {
    if (!by_number[number]) faults.push_back(fmt::format("part {}/{} is missing", number, job.shard.count));
  }
}

void check_files_of_parts(const std::vector<Part>& parts, int jobs, std::vector<std::string>& faults) {
  std::mutex mutex;
  parallel_for(jobs, parts.size(), [&](std::size_t i) {
    for (const DataFile& file : parts[i].manifest.all_files()) {
      if (const auto damage = find_damage(parts[i].directory, file)) {
        const std::scoped_lock lock(mutex);
        faults.push_back(*damage + ". Run that part's batch command with --repair.");
      }
    }
  });
  std::ranges::sort(faults);
}

// In the order of their numbers.
std::vector<Part> checked_parts(const MergeJob& job) {
  std::vector<std::string> faults;
  std::vector<Part> parts = read_parts(job, faults);
  if (!parts.empty()) check_membership(parts, faults);
  if (faults.empty()) check_files_of_parts(parts, job.jobs, faults);
  if (!faults.empty()) throw Error(fmt::format("cannot merge:\n  {}", fmt::join(faults, "\n  ")));
  std::ranges::sort(parts, {}, [](const Part& part) { return part.manifest.shard.index; });
  return parts;
}

// The only part of a job is still a part.
bool are_whole_datasets(const std::vector<std::string>& directories) {
  return std::ranges::all_of(directories, [&](const std::string& directory) {
    try {
      const std::optional<Manifest> manifest = read_manifest(directory);
      return manifest &&
             (manifest->kind != DatasetKind::Generated || (manifest->shard.count == 1 && directories.size() > 1));
    } catch (const Error&) {
      return false;  // checked_parts() reports it, with every other fault.
    }
  });
}

// A record or a reject of a part.
struct Line {
  std::string text;
  std::uint64_t index = 0;
  std::optional<std::uint64_t> structure;
  std::string label;  // A record's category, or the reason for a reject.
  bool rejected = false;
};

// One split of a part, or its rejects, in the order of the indices.
class Lines {
 public:
  explicit Lines(std::vector<std::string> paths) : paths_(std::move(paths)) { advance(); }

  const std::optional<Line>& current() const { return current_; }

  void advance() {
    current_.reset();
    std::optional<std::string_view> text;
    while (!reader_ || !(text = reader_->next_text())) {
      reader_.reset();
      if (opened_ == paths_.size()) return;
      reader_.emplace(paths_[opened_++]);
    }
    if (paths_[0].ends_with(kRejectsFile)) {
      const RejectedKernel kernel = parse_rejected_kernel(*text);
      current_ = {std::string(*text), kernel.index, kernel.structure, kernel.rejection.reason, true};
    } else {
      const Metadata metadata = parse_record(*text).metadata;
      current_ = {std::string(*text), metadata.index, metadata.structure, metadata.category};
    }
    current_->text += '\n';
  }

 private:
  std::vector<std::string> paths_;
  std::size_t opened_ = 0;
  std::optional<RecordReader> reader_;
  std::optional<Line> current_;
};

std::vector<Lines> lines_of(const Part& part) {
  std::map<std::string_view, std::vector<std::string>> paths;
  for (const DataFile& file : part.manifest.all_files()) {
    paths[file.path == kRejectsFile ? kRejectsFile : name_of(file.split)].push_back(part.directory + "/" + file.path);
  }
  std::vector<Lines> lines;
  lines.reserve(paths.size());
  for (auto& [name, list] : paths) lines.emplace_back(std::move(list));
  return lines;
}

// Four files of each part are open at once.
void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void interleave(const std::vector<Part>& parts, const RecordSource& source, DatasetWriter& writer) {
  allow_many_open_files();
  std::vector<std::vector<Lines>> streams;
  std::uint64_t end = 0;
  for (const Part& part : parts) {
    streams.push_back(lines_of(part));
    if (part.manifest.attempts() > 0) end = std::max(end, part.manifest.next_index - parts.size() + 1);
  }
  std::unordered_set<std::uint64_t> structures;
  for (std::uint64_t index = 0; index < end; ++index) {
    const std::size_t number = index % parts.size();
    if (index >= parts[number].manifest.next_index) {
      if (const Kernel kernel = source.draft(index); kernel.translated)
        structures.insert(kernel.record.metadata.structure);
      continue;
    }
    const auto holder = std::ranges::find_if(
        streams[number], [&](const Lines& lines) { return lines.current() && lines.current()->index == index; });
    const Line* line = holder == streams[number].end() ? nullptr : &*holder->current();
    if (!line || (line->structure && !structures.insert(*line->structure).second)) {
      ++writer.manifest().duplicates;
    } else if (line->rejected) {
      writer.add_reject(line->text, index, line->label);
    } else {
      writer.add_record(line->text, index, *line->structure, line->label);
    }
    if (line) holder->advance();
  }
  writer.manifest().next_index = end;
}

std::optional<Manifest> finished_merge(const std::string& directory, const Manifest& job) {
  try {
    const std::optional<Manifest> earlier = read_manifest(directory);
    if (!earlier || earlier->kind != DatasetKind::Merged || !earlier->complete || job_of(*earlier) != job_of(job))
      return {};
    const auto damaged = [&](const DataFile& file) { return find_damage(directory, file).has_value(); };
    return std::ranges::any_of(earlier->all_files(), damaged) ? std::nullopt : earlier;
  } catch (const Error&) {
    return std::nullopt;  // DatasetBuilder says why the directory will not do.
  }
}

}  // namespace

Manifest merge_parts(const MergeJob& job) {
  if (are_whole_datasets(job.parts)) return join_datasets(job.parts, job.output);
  const std::vector<Part> parts = checked_parts(job);
  const Manifest& first = parts.front().manifest;
  if (const std::optional<Manifest> earlier = finished_merge(job.output, first)) return *earlier;

  const std::unique_ptr<RecordSource> source = job.make_source(first.settings);
  const std::string command =
      fmt::format("for i in $(seq 0 {}); do {}; done; kgen merge parts/* -o dataset", parts.size() - 1,
                  batch_command(first.settings, first.goal, fmt::format("$i/{}", parts.size()), "parts/$i"));
  DatasetBuilder builder(job.output, DatasetKind::Merged, first.settings, command);
  Manifest& manifest = builder.writer().manifest();
  manifest.goal = first.goal;
  manifest.shard = first.shard;
  for (const Part& part : parts) {
    for (const std::string& version : part.manifest.kgen_versions) {
      if (!std::ranges::count(manifest.kgen_versions, version)) manifest.kgen_versions.push_back(version);
    }
  }
  interleave(parts, *source, builder.writer());
  return builder.finish();
}

}  // namespace kgen
