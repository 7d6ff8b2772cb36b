#include "batch/checkpointed_dataset.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "batch/recovery.h"
#include "schemas/data_files.h"
#include "support/version.h"

namespace kgen {

namespace fs = std::filesystem;

CheckpointedDataset::CheckpointedDataset(const BatchJob& job, std::unordered_set<std::uint64_t>& structures)
    : job_(job), checkpoint_lock_(job.checkpoint) {
  if (!same_directory(job.checkpoint, job.dataset())) dataset_lock_.emplace(job.dataset());
  Recovered recovered = recover(job);
  structures.insert(recovered.structures.begin(), recovered.structures.end());
  for (const std::uint64_t structure : recovered.structures) add_structure(structure);
  saved_ = std::move(recovered.checkpoint);
  if (recovered.structures_on_disk) {
    structures_checksum_.add(std::exchange(new_structures_, {}));
  } else {
    fs::remove(fs::path(job.checkpoint) / kStructuresFile);
  }
  saved_.output = fs::relative(job.dataset(), job.checkpoint);
  for (const DataFile& file : saved_.manifest.all_files()) {
    saved_.modified[file.path] = state_on_disk(job.dataset(), file).value().modified;
  }
  if (card_was_edited(job.dataset())) {
    fmt::print(stderr, "{}/{} was edited, so its text and figures stay as they are. Remove it to get a new one.\n",
               job.dataset(), kCardFile);
  }
  writer_.emplace(job.dataset(), saved_.manifest);
  describe_job();
  save();
}

void CheckpointedDataset::describe_job() {
  Manifest& manifest = writer_->manifest();
  if (!reaches(share_of(job_.goal, job_.shard), writer_->records(), writer_->bytes())) {
    manifest.complete = false;
    manifest.goal = job_.goal;
  } else if (!manifest.complete) {
    // Stopped on the way to a larger goal, and now asked for no more than it has.
    const bool overshot = manifest.goal != job_.goal && writer_->records() > 0;
    manifest.complete = true;
    manifest.goal = overshot ? Goal{.records = writer_->records() * job_.shard.count} : job_.goal;
  } else if ((job_.goal.bytes > 0) == (manifest.goal.bytes > 0) &&
             reaches(manifest.goal, job_.goal.records, job_.goal.bytes)) {
    manifest.goal = job_.goal;  // A larger goal that asks no more of this part.
  }
  std::vector<std::string>& versions = manifest.kgen_versions;
  if (versions.empty() || (!manifest.complete && !std::ranges::count(versions, kgen_version()))) {
    if (!versions.empty())
      fmt::print(stderr, "Going on from kgen {}. Each record names its version.\n", versions.back());
    versions.emplace_back(kgen_version());
  }
  const std::string shard = job_.shard.count > 1 ? fmt::format("{}/{}", job_.shard.index, job_.shard.count) : "";
  manifest.command = batch_command(manifest.settings, manifest.goal, shard, "dataset");
}

void CheckpointedDataset::add_structure(std::uint64_t structure) {
  new_structures_.append(reinterpret_cast<const char*>(&structure), sizeof structure);
}

void CheckpointedDataset::save_if_due() {
  if (job_.checkpoint_seconds == 0) return save();
  // Sooner at first, so that a job that is killed again and again still gets on.
  const double interval = job_.checkpoint_seconds / (1 << quick_saves_left_);
  if (Clock::now() - last_save_ < std::chrono::duration<double>(interval)) return;
  if (saving_.valid()) {
    if (saving_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    saving_.get();
  }
  if (quick_saves_left_ > 0) --quick_saves_left_;
  saving_ = std::async(std::launch::async, [this, taken = snapshot()] { write(taken); });
}

void CheckpointedDataset::save() {
  if (saving_.valid()) saving_.get();
  write(snapshot());
}

void CheckpointedDataset::roll_back() noexcept {
  try {
    if (saving_.valid()) saving_.wait();
    const Manifest manifest = read_checkpoint(job_.checkpoint).value().manifest;
    remove_unlisted(job_.dataset(), manifest);
    write_description(job_.dataset(), manifest);
  } catch (const std::exception&) {
    return;  // Resuming does the same.
  }
}

CheckpointedDataset::Snapshot CheckpointedDataset::snapshot() {
  last_save_ = Clock::now();
  std::vector<DataFile> changed = writer_->flush();
  return {writer_->manifest(), std::move(changed), std::exchange(new_structures_, {})};
}

void CheckpointedDataset::write(const Snapshot& snapshot) {
  sync_files(job_.dataset(), snapshot.changed);
  for (const DataFile& file : snapshot.changed) {
    const std::optional<FileState> state = state_on_disk(job_.dataset(), file);
    if (!state || state->bytes < file.bytes) {
      throw Error(fmt::format("{}/{} was removed or cut short while it was being written", job_.dataset(), file.path));
    }
    saved_.modified[file.path] = state->modified;
  }
  if (!snapshot.structures.empty()) {
    // Not synced: if it turns out short or wrong, it is rebuilt from the dataset.
    append_to_file(fs::path(job_.checkpoint) / kStructuresFile, snapshot.structures);
    structures_checksum_.add(snapshot.structures);
    saved_.structures += snapshot.structures.size() / sizeof(std::uint64_t);
  }
  saved_.structures_checksum = structures_checksum_.value();
  saved_.manifest = snapshot.manifest;
  replace_file(fs::path(job_.checkpoint) / kCheckpointFile, to_json(saved_));
  write_description(job_.dataset(), saved_.manifest);
}

}  // namespace kgen
