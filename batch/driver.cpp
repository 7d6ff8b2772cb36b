#include "batch/driver.h"

#include <fmt/core.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>

#include "batch/checkpointed_dataset.h"
#include "batch/interrupt.h"
#include "batch/progress.h"
#include "schemas/rejected_kernel.h"
#include "support/cpu_clock.h"
#include "support/threads.h"

namespace kgen {
namespace {

// Enough that one slow kernel does not leave the other threads idle. This bounds memory.
constexpr int kChunksPerThread = 8;

constexpr std::size_t kUsualRecordBytes = 32 << 10;  // Room that spares a chunk's text most of its moves.

// With no record in this many kernels in a row, the job would never end.
constexpr std::uint64_t kLongestRunOfRejects = 1'000;
constexpr std::uint64_t kLongestRunWithoutRecord = 100'000;

struct Outcome {
  enum class Kind : std::uint8_t { Record, Reject, Duplicate };

  Kind kind = Kind::Record;
  std::optional<std::uint64_t> structure;
  std::string label;     // A record's category, or the reason for a reject.
  std::size_t size = 0;  // Of its piece of the chunk's text.
};

struct Chunk {
  std::uint64_t first_index = 0;
  std::vector<Outcome> outcomes;  // One for each index.
  std::vector<Kernel> kernels;
  std::string text;
  std::exception_ptr failure;  // Raised in its turn, so that the chunks before it are kept.
};
using ChunkPointer = std::shared_ptr<Chunk>;

class Driver {
 public:
  Driver(const BatchJob& job, const RecordSource& source)
      : job_(job), source_(source), goal_(share_of(job.goal, job.shard)), dataset_(job, structures_) {}

  BatchResult run() {
    const auto began = std::chrono::steady_clock::now();
    const std::uint64_t records_before = writer().records();
    if (!writer().manifest().complete) {
      make_records();
      if (failure_) std::rethrow_exception(failure_);
    }
    return {writer().manifest(), writer().records() - records_before,
            std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(), serial_seconds_};
  }

 private:
  DatasetWriter& writer() { return dataset_.writer(); }
  bool stopping() const { return done_ || interrupt_.interrupted(); }

  void make_records() {
    try {
      Progress progress(goal_, {writer().records(), writer().bytes()}, job_.quiet);
      with_threads(job_.jobs, [&] { run_stages(progress); });
      if (write_failure_) std::rethrow_exception(write_failure_);
      dataset_.save();
    } catch (const Error& error) {
      dataset_.roll_back();
      throw Error(
          fmt::format("{}\nAll up to the last checkpoint is kept. Once the cause is gone, the same command resumes.",
                      error.what()));
    }
  }

  void run_stages(Progress& progress) {
    const std::size_t threads = thread_count(job_.jobs);
    std::size_t chunk_size = source_.chunk_size();
    if (goal_.records > 0) chunk_size = std::clamp((goal_.records - writer().records()) / threads, 1UL, chunk_size);
    std::uint64_t next_index = writer().manifest().next_index;

    const auto issue = [&](tbb::flow_control& control) {
      if (stopping()) control.stop();
      auto chunk = std::make_shared<Chunk>();
      chunk->first_index = std::exchange(next_index, next_index + chunk_size * job_.shard.count);
      return chunk;
    };
    const auto parallel = [&](auto stage) {
      return tbb::make_filter<ChunkPointer, ChunkPointer>(tbb::filter_mode::parallel,
                                                          [this, stage](ChunkPointer chunk) {
                                                            try {
                                                              if (!stopping() && !chunk->failure) stage(*chunk);
                                                            } catch (...) {
                                                              chunk->failure = std::current_exception();
                                                            }
                                                            return chunk;
                                                          });
    };
    const auto in_order = [&](auto stage) {
      return tbb::make_filter<ChunkPointer, ChunkPointer>(tbb::filter_mode::serial_in_order,
                                                          [this, stage](ChunkPointer chunk) {
                                                            const double before = thread_cpu_seconds();
                                                            // A signal reaches the workers too, so what finishes after
                                                            // one cannot be trusted.
                                                            if (!stopping()) stage(*chunk);
                                                            serial_seconds_ += thread_cpu_seconds() - before;
                                                            return chunk;
                                                          });
    };
    tbb::parallel_pipeline(
        threads * kChunksPerThread,
        tbb::make_filter<void, ChunkPointer>(tbb::filter_mode::serial_in_order, issue) &
            parallel([&](Chunk& chunk) { draft(chunk, chunk_size); }) &
            in_order([&](Chunk& chunk) { mark_duplicates(chunk); }) & parallel([&](Chunk& chunk) { finish(chunk); }) &
            in_order([&](Chunk& chunk) { try_to_commit(chunk, progress); }) &
            tbb::make_filter<ChunkPointer, void>(tbb::filter_mode::parallel, [](const ChunkPointer&) {}));
  }

  void draft(Chunk& chunk, std::size_t size) const {
    std::vector<std::uint64_t> indices(size);
    for (std::size_t i = 0; i < size; ++i) indices[i] = chunk.first_index + i * job_.shard.count;
    chunk.kernels = source_.draft_all(indices);
    chunk.outcomes.resize(size);
    for (std::size_t i = 0; i < size; ++i) {
      const Kernel& kernel = chunk.kernels[i];
      if (kernel.translated) chunk.outcomes[i].structure = kernel.record.metadata.structure;
    }
  }

  void mark_duplicates(Chunk& chunk) {
    for (Outcome& outcome : chunk.outcomes) {
      if (outcome.structure && !structures_.insert(*outcome.structure).second) outcome.kind = Outcome::Kind::Duplicate;
    }
  }

  void finish(Chunk& chunk) const {
    std::vector<Kernel> kernels = std::move(chunk.kernels);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      if (chunk.outcomes[i].kind == Outcome::Kind::Duplicate) kernels[i].rejection = {"duplicate"};
    }
    source_.finish(kernels);
    chunk.text.reserve(kernels.size() * kUsualRecordBytes);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      Outcome& outcome = chunk.outcomes[i];
      if (outcome.kind == Outcome::Kind::Duplicate) continue;
      const Record& record = kernels[i].record;
      const std::size_t start = chunk.text.size();
      if (const std::optional<Rejection>& rejection = kernels[i].rejection) {
        outcome.kind = Outcome::Kind::Reject;
        outcome.label = rejection->reason;
        append_rejected_kernel(chunk.text, {record.metadata.index, *rejection, record.metadata.category,
                                            outcome.structure, record.python_source});
      } else {
        outcome.label = record.metadata.category;
        append_record(chunk.text, record, job_.settings.layout);
      }
      outcome.size = chunk.text.size() - start;
    }
  }

  // An exception that passed through TBB would leak the chunks on their way.
  void try_to_commit(const Chunk& chunk, Progress& progress) {
    try {
      commit(chunk, progress);
    } catch (...) {
      write_failure_ = std::current_exception();
      done_ = true;
    }
  }

  void commit(const Chunk& chunk, Progress& progress) {
    if (chunk.failure) return fail(chunk.failure);
    std::string_view text = chunk.text;
    for (const Outcome& outcome : chunk.outcomes) {
      commit(outcome, text.substr(0, outcome.size));
      text.remove_prefix(outcome.size);
      if (done_) break;
    }
    if (!done_) dataset_.save_if_due();
    progress.update({writer().records(), writer().bytes()});
  }

  void commit(const Outcome& outcome, std::string_view text) {
    Manifest& manifest = writer().manifest();
    const std::uint64_t index = std::exchange(manifest.next_index, manifest.next_index + job_.shard.count);
    if (outcome.kind != Outcome::Kind::Duplicate && outcome.structure) dataset_.add_structure(*outcome.structure);
    switch (outcome.kind) {
      case Outcome::Kind::Record:
        writer().add_record(text, index, outcome.structure.value(), outcome.label);
        manifest.complete = reaches(goal_, writer().records(), writer().bytes());
        if (manifest.complete) done_ = true;
        rejects_in_a_row_ = kernels_without_record_ = 0;
        return;
      case Outcome::Kind::Reject:
        writer().add_reject(text, index, outcome.label);
        ++rejects_in_a_row_;
        break;
      case Outcome::Kind::Duplicate: ++manifest.duplicates; break;
    }
    if (rejects_in_a_row_ >= kLongestRunOfRejects) {
      give_up(fmt::format("the last {} new kernels were all rejected: see {}/{}", rejects_in_a_row_, job_.dataset(),
                          kRejectsFile));
    } else if (++kernels_without_record_ >= kLongestRunWithoutRecord) {
      give_up(
          fmt::format("these settings gave no new structure in {} kernels: allow more categories, features or a "
                      "larger --size",
                      kernels_without_record_));
    }
  }

  void give_up(const std::string& why) {
    fail(std::make_exception_ptr(Error(fmt::format("stopped at {} records, because {}", writer().records(), why))));
  }

  void fail(const std::exception_ptr& failure) {
    failure_ = failure;
    done_ = true;
  }

  const BatchJob& job_;
  const RecordSource& source_;
  const Goal goal_;
  InterruptWatch interrupt_;
  std::unordered_set<std::uint64_t> structures_;  // Runs ahead of what is committed.
  CheckpointedDataset dataset_;
  std::atomic<bool> done_ = false;
  std::atomic<double> serial_seconds_ = 0;
  std::exception_ptr failure_;        // What came before it is saved.
  std::exception_ptr write_failure_;  // The files go back to the last checkpoint.
  std::uint64_t rejects_in_a_row_ = 0;
  std::uint64_t kernels_without_record_ = 0;
};

}  // namespace

BatchResult run_batch(const BatchJob& job, const RecordSource& source) { return Driver(job, source).run(); }

}  // namespace kgen
