// Records without a generator or a compiler, so that the driver can be tested thousands of times a second.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "batch/driver.h"
#include "schemas/validate.h"
#include "support/file.h"
#include "support/hash.h"
#include "tests/schemas/test_records.h"

namespace kgen {

// Structures repeat often. Some kernels fail to translate, and some fail later.
class FakeSource : public RecordSource {
 public:
  std::uint64_t structure_count = 400;
  std::size_t chunk = 4;
  std::function<void(Kernel&)> on_finish;
  mutable std::atomic<int> finished = 0;

  Kernel draft(std::uint64_t index) const override {
    RandomStream random(42, index, "fake");
    Kernel kernel{example_record("kernel " + std::to_string(index) + std::string(random.between(0, 300), '.'))};
    kernel.record.metadata.index = index;
    kernel.record.metadata.category = random.pick<const char*>({"math", "vector"});
    kernel.record.metadata.structure = hash64(std::to_string(random.next() % structure_count));
    kernel.translated = !random.chance(0.03);
    if (!kernel.translated) kernel.rejection = {"syntax", "bad"};
    return kernel;
  }

  void finish(std::span<Kernel> kernels) const override {
    for (Kernel& kernel : kernels) {
      if (kernel.rejection) continue;
      ++finished;
      if (fails_late(kernel.record.metadata.index)) kernel.rejection = {"crash", "boom"};
      if (on_finish) on_finish(kernel);
    }
  }

  std::size_t chunk_size() const override { return chunk; }

  static bool fails_late(std::uint64_t index) { return index % 11 == 3; }
};

inline BatchJob small_job(const std::string& directory, Goal goal, FileFormat layout = FileFormat::Jsonl) {
  BatchJob job{.goal = goal, .checkpoint = directory, .jobs = 1, .quiet = true};
  job.settings.warp_version = "1.17.0";
  job.settings.emit = {Target::Cpp};
  job.settings.verify = Verify::None;
  job.settings.layout = layout;
  job.settings.split = {6, 2, 2};
  job.settings.file_bytes = 4000;
  job.settings.folder_records = 5;
  return job;
}

// Every file of a dataset but the checkpoint's own, which hold times.
inline std::map<std::string, std::string> contents(const std::string& directory) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    const std::string name = entry.path().lexically_relative(directory);
    if (name.starts_with("checkpoint.json") || name == "structures.bin") continue;
    files[name] = entry.is_directory() ? "" : read_file(entry.path());
  }
  return files;
}

inline std::vector<std::string> faults_in(const std::string& path) {
  std::vector<std::string> faults;
  validate({path, 1, [&](const std::string& fault) { faults.push_back(fault); }});
  return faults;
}

}  // namespace kgen
