#include <gmock/gmock.h>

#include <csignal>
#include <set>
#include <thread>

#include "batch/dataset_builder.h"
#include "batch/progress.h"
#include "schemas/reader.h"
#include "tests/batch/fake_source.h"

namespace kgen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Batch : public testing::TestWithParam<FileFormat> {
 protected:
  BatchJob job(std::string_view name, Goal goal) { return small_job(folder / name, goal, GetParam()); }

  ScratchFolder folder;
  FakeSource source;
};

INSTANTIATE_TEST_SUITE_P(Layouts, Batch, testing::Values(FileFormat::Jsonl, FileFormat::Json));

TEST_P(Batch, KeepsTheFirstKernelOfEachStructure) {
  const Manifest manifest = run_batch(job("a", {.records = 150}), source).manifest;

  std::set<std::uint64_t> structures;
  std::set<std::uint64_t> expected;
  std::uint64_t duplicates = 0;
  Counts rejects;
  for (std::uint64_t index = 0; expected.size() < 150; ++index) {
    const Kernel kernel = source.draft(index);
    if (!kernel.translated) {
      ++rejects["syntax"];
    } else if (!structures.insert(kernel.record.metadata.structure).second) {
      ++duplicates;
    } else if (FakeSource::fails_late(index)) {
      ++rejects["crash"];
    } else {
      expected.insert(index);
    }
  }
  std::set<std::uint64_t> written;
  for (RecordReader reader(folder / "a"); const auto record = reader.next();) written.insert(record->metadata.index);
  EXPECT_EQ(written, expected);
  EXPECT_GT(duplicates, 20U);
  EXPECT_EQ(manifest.duplicates, duplicates);
  EXPECT_EQ(manifest.rejects, rejects);
  EXPECT_LT(source.finished, 150 + rejects["crash"] + source.chunk) << "duplicates reached the costly step";
  EXPECT_THAT(read_file(folder / "a/rejects.jsonl"), HasSubstr(R"("index":3,"reason":"crash","detail":"boom")"));
  EXPECT_THAT(faults_in(folder / "a"), IsEmpty());
}

TEST_P(Batch, ThreadsChunksAndExtendingChangeNoByte) {
  const Goal goal = {.bytes = 60'000};
  const Manifest manifest = run_batch(job("a", goal), source).manifest;
  EXPECT_GE(manifest.bytes(), goal.bytes);
  EXPECT_LT(manifest.bytes(), goal.bytes + 1000);

  source.chunk = 7;
  for (const Goal step : {Goal{.records = 1}, Goal{.bytes = 9000}, Goal{.records = 40}, goal, Goal{.records = 5}}) {
    BatchJob extended = job("b", step);
    extended.jobs = 4;
    run_batch(extended, source);
  }
  EXPECT_EQ(contents(folder / "b"), contents(folder / "a"));
}

TEST_P(Batch, AnInterruptKeepsNothingThatFinishedAfterIt) {
  run_batch(job("a", {.records = 60}), source);
  source.on_finish = [](Kernel& kernel) {
    if (kernel.record.metadata.index < 30) return;
    std::raise(SIGTERM);
    kernel.rejection = {"crash", "the signal reached its worker"};
  };
  const Manifest stopped = run_batch(job("b", {.records = 60}), source).manifest;
  EXPECT_FALSE(stopped.complete);
  EXPECT_EQ(stopped.next_index, 28U);
  EXPECT_THAT(faults_in(folder / "b"), IsEmpty());

  source.on_finish = nullptr;
  EXPECT_EQ(run_batch(job("b", {.records = 60}), source).new_records, 60 - stopped.records());
  EXPECT_EQ(contents(folder / "b"), contents(folder / "a"));
}

class Job : public testing::Test {
 protected:
  std::string error_from(const BatchJob& job) {
    return error_of([&] { run_batch(job, source); });
  }

  ScratchFolder folder;
  FakeSource source;
  BatchJob job = small_job(folder / "a", {.records = 20});
};

TEST_F(Job, TheCallingThreadWorksToo) {
  std::atomic<int> on_this_thread = 0;
  source.on_finish = [&, caller = std::this_thread::get_id()](Kernel&) {
    on_this_thread += std::this_thread::get_id() == caller;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  job.jobs = 2;
  job.goal.records = 250;
  run_batch(job, source);
  EXPECT_GT(on_this_thread, 50);
}

TEST_F(Job, RefusesOtherSettings) {
  run_batch(job, source);
  const auto before = contents(folder / "a");
  job.settings.seed = 7;
  job.shard = {1, 2};
  EXPECT_THAT(error_from(job), HasSubstr("other settings: --seed 42 (not 7), --shard 0/1 (not 1/2)"));
  EXPECT_EQ(contents(folder / "a"), before);
}

TEST_F(Job, LeavesOtherPeoplesFilesAlone) {
  for (const char* name : {"notes.txt", "README.md", "checkpoint.json", "manifest.json", "rejects.jsonl"}) {
    job.checkpoint = folder / (std::string("with-") + name);
    make_directory(job.checkpoint);
    write_file(job.checkpoint + "/" + name, "{}");
    EXPECT_THAT(error_from(job), HasSubstr(name));
    EXPECT_EQ(read_file(job.checkpoint + "/" + name), "{}");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(job.checkpoint), {}), 1);
  }
}

TEST_F(Job, KeepsAnEditedCardAndAnAddedFile) {
  run_batch(job, source);
  write_file(folder / "a/README.md", "My own words\n" + read_file(folder / "a/README.md"));
  write_file(folder / "a/data/train-00099.jsonl", "mine");
  job.goal.records = 30;
  EXPECT_THAT(error_from(job), HasSubstr("train-00099.jsonl is not part of the dataset"));
  std::filesystem::remove(folder / "a/data/train-00099.jsonl");
  run_batch(job, source);
  EXPECT_TRUE(read_file(folder / "a/README.md").starts_with("My own words"));
}

TEST_F(Job, TheDatasetCanLieApartFromTheCheckpointAndMove) {
  run_batch(small_job(folder / "whole", {.records = 40}), source);
  job.output = folder / "a/out";
  run_batch(job, source);
  job.output = "";
  EXPECT_THAT(error_from(job), HasSubstr("resume with -o"));

  std::filesystem::rename(folder / "a/out", folder / "moved");
  job.output = folder / "moved";
  job.goal.records = 40;
  EXPECT_EQ(run_batch(job, source).new_records, 20U);
  EXPECT_EQ(contents(folder / "moved"), contents(folder / "whole"));
}

TEST_F(Job, KeepsWhatCameBeforeAFailure) {
  source.on_finish = [](Kernel& kernel) {
    if (kernel.record.metadata.index >= 12) throw Error("workers cannot start");
  };
  EXPECT_EQ(error_from(job), "workers cannot start");
  EXPECT_EQ(read_manifest(folder / "a")->next_index, 12U);
}

TEST_F(Job, EndsWhenNoRecordCanBeMade) {
  source.structure_count = UINT64_MAX;
  source.on_finish = [](Kernel& kernel) { kernel.rejection = {"compile_error", ""}; };
  EXPECT_THAT(error_from(job), HasSubstr("the last 1000 new kernels were all rejected"));
}

TEST(Builder, KeepsSharedStructuresDropsEqualSourcesAndListsRefusals) {
  const ScratchFolder folder;
  const Settings settings = small_job("", {}).settings;
  const auto found = [](const char* source) {
    Record record = example_record(source);
    record.metadata.origin = {"sim.py", 3, "MIT"};
    return record;
  };
  {
    DatasetBuilder unfinished(folder.path(), DatasetKind::Extracted, settings, "");
    unfinished.add(found("left by a killed run"));
    unfinished.writer().flush();
  }
  DatasetBuilder builder(folder.path(), DatasetKind::Extracted, settings, "kgen extract " + shell_word("it's here"));
  EXPECT_TRUE(builder.add(found("a")));
  EXPECT_TRUE(builder.add(found("b")));
  EXPECT_FALSE(builder.add(found("a")));
  builder.refuse({"sim.py", 9, "step", "closure", "uses `dt`"});
  builder.finish();

  const Manifest manifest = read_manifest(folder.path()).value();
  EXPECT_EQ(manifest.records(), 2U);
  EXPECT_EQ(manifest.duplicates, 1U);
  EXPECT_EQ(manifest.rejects, (Counts{{"closure", 1}}));
  EXPECT_THAT(manifest.refusals, ElementsAre(testing::FieldsAre("sim.py", 9, "step", "closure", "uses `dt`")));
  EXPECT_EQ(manifest.command, R"(kgen extract 'it'\''s here')");
  EXPECT_THAT(faults_in(folder.path()), IsEmpty());
  EXPECT_THROW(DatasetBuilder(folder.path(), DatasetKind::Extracted, settings, ""), UsageError);
}

TEST(Progress, RateAndTimeLeftCountThisRunOnly) {
  EXPECT_EQ(progress_line({.bytes = 200 * kMegabyte}, {100, 40 * kMegabyte}, {2500, 50 * kMegabyte}, 10),
            "25%  50.0/200.0 MB  2500 records  1.00 MB/s  2:30 left");
}

TEST(Goal, PrintsAsItWasGiven) {
  EXPECT_EQ(goal_flag(goal_in_megabytes(0.3)), "--target-mb 0.3");
  EXPECT_EQ(goal_flag(goal_in_megabytes(200)), "--target-mb 200");
}

}  // namespace
}  // namespace kgen
