#include "batch/recovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "batch/dataset_writer.h"
#include "batch/directory.h"
#include "schemas/data_files.h"
#include "schemas/reader.h"
#include "schemas/rejected_kernel.h"
#include "support/hash.h"
#include "support/threads.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

template <typename Document>
struct Loaded {
  std::optional<Document> document;
  std::string fault;  // Why a file that is there could not be read.
};

template <typename Document>
Loaded<Document> load(std::optional<Document> (*read)(const std::string&), const std::string& directory) {
  try {
    return {read(directory)};
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    return {std::nullopt, error.what()};
  }
}

void require_same_job(const Manifest& manifest, const BatchJob& job, const std::string& directory) {
  if (manifest.kind != DatasetKind::Generated) {
    throw UsageError(fmt::format("{} holds a merged or extracted dataset, which a batch cannot extend", directory));
  }
  std::string differences = describe_differences(manifest.settings, job.settings);
  if (manifest.shard != job.shard) {
    differences += fmt::format("{}--shard {}/{} (not {}/{})", differences.empty() ? "" : ", ", manifest.shard.index,
                               manifest.shard.count, job.shard.index, job.shard.count);
  }
  if (!differences.empty()) {
    throw UsageError(fmt::format("{} was made with other settings: {}. Use those to resume, or name a new directory.",
                                 directory, differences));
  }
}

Checkpoint fresh_start(const BatchJob& job) {
  require_no_foreign_files(job.checkpoint, {}, job.dataset());
  require_no_foreign_files(job.dataset(), {}, job.checkpoint);
  Checkpoint start;
  start.manifest.settings = job.settings;
  start.manifest.shard = job.shard;
  start.manifest.next_index = job.shard.index;
  return start;
}

// The manifest says all that the checkpoint does, but for what makes resuming quick. So either will do,
// and where they differ, the one that is further on loses nothing.
Checkpoint latest_state(const BatchJob& job) {
  auto [checkpoint, checkpoint_fault] = load(read_checkpoint, job.checkpoint);
  auto [manifest, manifest_fault] = load(read_manifest, job.dataset());
  if (checkpoint) require_same_job(checkpoint->manifest, job, job.checkpoint);
  if (manifest) require_same_job(*manifest, job, job.dataset());

  if (checkpoint) {
    const std::string output = fs::weakly_canonical(fs::path(job.checkpoint) / checkpoint->output);
    if (same_directory(output, job.dataset())) {
      const bool emptied = !manifest && !same_directory(output, job.checkpoint) && !fs::exists(output + "/data");
      if (emptied) require_no_foreign_files(output, {kRejectsFile}, job.checkpoint);
      if (!manifest || manifest->next_index <= checkpoint->manifest.next_index) return *checkpoint;
    } else if (!manifest || fs::exists(fs::path(output) / kManifestFile)) {
      throw UsageError(
          fmt::format("the checkpoint in {0} belongs to the dataset in {1}: resume with -o {1}, "
                      "or name a new checkpoint directory",
                      job.checkpoint, output));
    }
  }
  if (manifest) {
    if (!checkpoint && !same_directory(job.checkpoint, job.dataset())) {
      require_no_foreign_files(job.checkpoint, {kCheckpointFile, kStructuresFile, "checkpoint.json.damaged"},
                               job.dataset());
    }
    if (!checkpoint_fault.empty()) {
      const std::string path = fs::path(job.checkpoint) / kCheckpointFile;
      fs::rename(path, path + ".damaged");
      fmt::print(stderr, "{}\nKept it as {}.damaged, and resuming from the manifest.\n", checkpoint_fault, path);
    }
    return {*manifest};
  }
  if (!checkpoint_fault.empty() || !manifest_fault.empty()) {
    throw Error(
        fmt::format("{}{}{}\nThis is another program's directory, or a damaged one, and nothing was changed. "
                    "Restore {} or {} from a copy, or name a new directory.",
                    checkpoint_fault, checkpoint_fault.empty() || manifest_fault.empty() ? "" : "\n", manifest_fault,
                    kCheckpointFile, kManifestFile));
  }
  return fresh_start(job);
}

// The index from which records must be made again, if any file is damaged.
std::optional<std::uint64_t> check_files(const BatchJob& job, const Checkpoint& checkpoint) {
  const std::vector<DataFile> files = checkpoint.manifest.all_files();
  std::vector<std::optional<std::string>> damage(files.size());
  parallel_for(job.jobs, files.size(), [&](std::size_t i) {
    DamageCheck check{.tail_allowed = !checkpoint.manifest.complete};
    const auto time = checkpoint.modified.find(files[i].path);
    if (!job.repair && time != checkpoint.modified.end()) check.known_good_time = time->second;
    damage[i] = find_damage(job.dataset(), files[i], check);
  });
  std::string report;
  std::uint64_t first_lost = UINT64_MAX;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!damage[i]) continue;
    report += *damage[i] + "\n";
    first_lost = std::min(first_lost, files[i].first_index);
  }
  if (report.empty()) return std::nullopt;
  if (!job.repair) {
    throw Error(
        fmt::format("{}Nothing was changed. Restore it from a copy, or add --repair to make the kernels "
                    "from index {} on again.",
                    report, first_lost));
  }
  fmt::print(stderr, "{}Making the kernels from index {} on again.\n", report, first_lost);
  return first_lost;
}

// Reads a sound file's lines up to the index `end`, counts them in `kept`, and returns the entry for that much.
DataFile replay_file(const std::string& directory, const DataFile& file, std::uint64_t end, Recovered& kept) {
  Manifest& manifest = kept.checkpoint.manifest;
  DataFile part{file.path, file.split, 0, 0, file.first_index};
  Checksum checksum;
  RecordReader reader(directory + "/" + file.path);
  while (part.records < file.records) {
    const std::string_view text = reader.next_text().value();
    if (file.path == kRejectsFile) {
      const RejectedKernel kernel = parse_rejected_kernel(text);
      if (kernel.index >= end) break;
      ++manifest.rejects[kernel.rejection.reason];
      if (kernel.structure) kept.structures.push_back(*kernel.structure);
    } else {
      const Metadata metadata = parse_record(text).metadata;
      if (metadata.index >= end) break;
      ++manifest.categories[metadata.category];
      kept.structures.push_back(metadata.structure);
    }
    checksum.add(text);
    checksum.add("\n");
    ++part.records;
    part.bytes += text.size() + 1;
  }
  part.checksum = checksum.value();
  return part;
}

// The job as it stood when it came to the index `end`, from the dataset itself.
Recovered replay(const std::string& directory, const Manifest& last, std::uint64_t end) {
  Recovered kept{{last}};
  Manifest& manifest = kept.checkpoint.manifest;
  manifest.complete = last.complete && end == last.next_index;
  manifest.next_index = end;
  manifest.categories.clear();
  manifest.rejects.clear();
  manifest.files.clear();
  manifest.rejects_file.reset();
  for (const DataFile& file : last.all_files()) {
    if (file.first_index >= end) continue;
    const DataFile part = replay_file(directory, file, end, kept);
    if (file.path == kRejectsFile) {
      manifest.rejects_file = part;
    } else {
      manifest.files.push_back(part);
    }
  }
  manifest.duplicates = (end - last.shard.index) / last.shard.count - manifest.records() - manifest.rejected();
  return kept;
}

std::optional<std::vector<std::uint64_t>> saved_structures(const BatchJob& job, const Checkpoint& checkpoint) {
  const std::string path = fs::path(job.checkpoint) / kStructuresFile;
  if (checkpoint.structures == 0 || !fs::exists(path)) return std::nullopt;
  const std::size_t size = checkpoint.structures * sizeof(std::uint64_t);
  const std::string bytes = read_file(path, SIZE_MAX);
  if (bytes.size() < size || hash64({bytes.data(), size}) != checkpoint.structures_checksum) return std::nullopt;
  if (bytes.size() > size) fs::resize_file(path, size);
  std::vector<std::uint64_t> structures(checkpoint.structures);
  std::memcpy(structures.data(), bytes.data(), size);
  return structures;
}

}  // namespace

std::optional<std::string> stored_warp_version(const BatchJob& job) {
  if (const auto checkpoint = load(read_checkpoint, job.checkpoint).document) {
    return checkpoint->manifest.settings.warp_version;
  }
  const std::optional<Manifest> manifest = load(read_manifest, job.dataset()).document;
  return manifest ? std::optional(manifest->settings.warp_version) : std::nullopt;
}

bool is_finished(const BatchJob& job) {
  const std::optional<Manifest> manifest = load(read_manifest, job.dataset()).document;
  if (!manifest) return false;
  require_same_job(*manifest, job, job.dataset());
  return manifest->complete && reaches(job.goal, manifest->goal.records, manifest->goal.bytes);
}

Recovered recover(const BatchJob& job) {
  const Checkpoint last = latest_state(job);
  // A finished job leaves nothing unlisted, so such a file is not ours to remove.
  if (const auto others = unlisted_files(job.dataset(), last.manifest); last.manifest.complete && !others.empty()) {
    throw UsageError(fmt::format("{}/{} is not part of the dataset: move it elsewhere", job.dataset(), others.front()));
  }
  const std::optional<std::uint64_t> first_lost = check_files(job, last);
  auto structures = first_lost ? std::nullopt : saved_structures(job, last);
  Recovered recovered = structures
                            ? Recovered{last, std::move(*structures), true}
                            : replay(job.dataset(), last.manifest, first_lost.value_or(last.manifest.next_index));
  if (!recovered.checkpoint.manifest.complete) remove_unlisted(job.dataset(), recovered.checkpoint.manifest);
  return recovered;
}

}  // namespace kgen
