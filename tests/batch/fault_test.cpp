// Kills, a full disk and damaged files. Each must end in the right dataset or in a message that says what to do.
#include <gmock/gmock.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "batch/directory.h"
#include "batch/recovery.h"
#include "schemas/data_files.h"
#include "tests/batch/fake_source.h"

// This program replaces the calls that change files, so that any one of them can be the last.
namespace {

enum class Fault : std::uint8_t { Kill, DiskFull };

constexpr int kKilled = 9;
constexpr int kFailedClearly = 1;
constexpr int kWrongMessage = 2;

Fault planned_fault = Fault::Kill;
std::atomic<int> calls_left = -1;  // Negative: no fault is planned.

bool fault_is_due() {
  if (calls_left > 0) return --calls_left == 0;
  return calls_left == 0;
}

int fail_call() {
  if (planned_fault == Fault::Kill) _exit(kKilled);
  errno = ENOSPC;
  return -1;
}

}  // namespace

extern "C" ssize_t write(int descriptor, const void* bytes, size_t size) {
  if (descriptor <= STDERR_FILENO || !fault_is_due()) return syscall(SYS_write, descriptor, bytes, size);
  syscall(SYS_write, descriptor, bytes, size / 2);
  return fail_call();
}

// Neither needs to reach the disk: a killed process loses nothing that the system has accepted.
extern "C" int fsync(int) { return fault_is_due() ? fail_call() : 0; }
extern "C" int syncfs(int) noexcept { return fault_is_due() ? fail_call() : 0; }

namespace kgen {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

template <typename Work>
int status_of_child(Work work) {
  const pid_t child = fork();
  if (child == 0) _exit(work());
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

class Faults : public testing::TestWithParam<FileFormat> {
 protected:
  void SetUp() override {
    job.checkpoint_seconds = 0;
    run_batch(small_job(folder / "whole", job.goal, GetParam()), source);
    whole = contents(folder / "whole");
  }

  // Zero if the job ended before the fault was due.
  int run_until(Fault fault, int call) {
    return status_of_child([&] {
      planned_fault = fault;
      calls_left = call;
      const std::string error = error_of([&] { run_batch(job, source); });
      if (error == "no error") return 0;
      return error.find("No space left on device") == std::string::npos ? kWrongMessage : kFailedClearly;
    });
  }

  // Either it says that the job is unfinished and gives no figures, or it is the finished one beside the finished
  // files.
  void expect_true_card(int call) {
    const std::string path = job.dataset() + "/" + kCardFile;
    const std::string card = fs::exists(path) ? read_file(path) : "";
    if (card == whole.at(kCardFile)) {
      for (const auto& [name, bytes] : whole) {
        if (name.starts_with("data/")) EXPECT_EQ(contents(job.dataset())[name], bytes) << "at call " << call;
      }
      return;
    }
    EXPECT_FALSE(is_finished(job)) << "at call " << call;
    EXPECT_THAT(card, Not(testing::AnyOf(HasSubstr("| train |"), HasSubstr("data_files")))) << "at call " << call;
  }

  void fail_at_every_call(Fault fault, int expected_status) {
    int call = 1;
    for (; const int status = run_until(fault, call); ++call) {
      ASSERT_EQ(status, expected_status) << "at call " << call;
      expect_true_card(call);
      const std::optional<Checkpoint> saved = read_checkpoint(job.checkpoint);
      run_until(fault, 1 + call % 13);  // Resuming can fail too.
      const BatchResult resumed = run_batch(job, source);
      ASSERT_LE(resumed.new_records, job.goal.records - (saved ? saved->manifest.records() : 0));
      ASSERT_EQ(contents(job.dataset()), whole) << "at call " << call;
      fs::remove_all(job.checkpoint);
      fs::remove_all(job.dataset());
    }
    EXPECT_GT(call, 40);
  }

  // Makes half of the dataset, and returns the path of a file early in it.
  std::string start_and_pick_a_file() {
    run_batch(small_job(job.checkpoint, {.records = 10}, GetParam()), source);
    const std::string path = job.checkpoint + "/" + data_file_path(Split::Train, 0, GetParam());
    return GetParam() == FileFormat::Jsonl ? path : record_files_in(path).at(1);
  }

  void expect_refusal_then_repair(const std::string& words) {
    const auto damaged = contents(job.checkpoint);
    EXPECT_THAT(faults_in(job.checkpoint), Contains(HasSubstr(words)));
    EXPECT_THAT(error_of([&] { run_batch(job, source); }), AllOf(HasSubstr(words), HasSubstr("--repair")));
    EXPECT_EQ(contents(job.checkpoint), damaged);
    job.repair = true;
    run_batch(job, source);
    EXPECT_EQ(contents(job.checkpoint), whole);
  }

  ScratchFolder folder;
  FakeSource source;
  BatchJob job = small_job(folder / "job", {.records = 16}, GetParam());
  std::map<std::string, std::string> whole;
};

INSTANTIATE_TEST_SUITE_P(Layouts, Faults, testing::Values(FileFormat::Jsonl, FileFormat::Json));

TEST_P(Faults, AKillAtAnyStep) { fail_at_every_call(Fault::Kill, kKilled); }

TEST_P(Faults, AFullDiskAtAnyStep) {
  job.output = folder / "out";
  fail_at_every_call(Fault::DiskFull, kFailedClearly);
}

TEST_P(Faults, ATruncatedFile) {
  const std::string path = start_and_pick_a_file();
  fs::resize_file(path, fs::file_size(path) - 20);
  expect_refusal_then_repair(path + (GetParam() == FileFormat::Jsonl ? ": was truncated" : ": was altered"));
}

TEST_P(Faults, AnAlteredFile) {
  const std::string path = start_and_pick_a_file();
  std::string text = read_file(path);
  text[text.find("void scale")] = 'V';
  write_file(path, text);
  fs::last_write_time(path, fs::last_write_time(path) + std::chrono::seconds(1));  // File times are coarse.
  expect_refusal_then_repair(path + ": was altered");
}

TEST_P(Faults, AMissingFile) {
  start_and_pick_a_file();
  fs::remove(job.checkpoint + "/rejects.jsonl");
  expect_refusal_then_repair("rejects.jsonl: is missing");
}

TEST_P(Faults, AnyOneDamagedBookkeepingFileIsMadeAgain) {
  source.structure_count = 25;  // So that forgetting a structure would show.
  fs::remove_all(folder / "whole");
  SetUp();
  for (const char* name : {"checkpoint.json", "manifest.json", "structures.bin"}) {
    for (const bool removed : {false, true}) {
      start_and_pick_a_file();
      const std::string path = job.checkpoint + "/" + name;
      write_file(path, std::string(fs::file_size(path), 'x'));
      if (removed) fs::remove(path);
      EXPECT_EQ(run_batch(job, source).new_records, 6U) << name;
      EXPECT_EQ(contents(job.checkpoint), whole) << name;
      fs::remove_all(job.checkpoint);
    }
  }
}

TEST_P(Faults, WithNeitherCheckpointNorManifestTheDataIsLeftAlone) {
  start_and_pick_a_file();
  write_file(job.checkpoint + "/checkpoint.json", "");
  write_file(job.checkpoint + "/manifest.json", "{");
  const auto before = contents(job.checkpoint);
  EXPECT_THAT(error_of([&] { run_batch(job, source); }), HasSubstr("Restore checkpoint.json or manifest.json"));
  EXPECT_EQ(contents(job.checkpoint), before);
}

TEST_P(Faults, AStaleCheckpointLosesNothing) {
  start_and_pick_a_file();
  const std::string stale = read_file(job.checkpoint + "/checkpoint.json");
  run_batch(job, source);
  write_file(job.checkpoint + "/checkpoint.json", stale);
  EXPECT_EQ(run_batch(job, source).new_records, 0U);
  EXPECT_EQ(contents(job.checkpoint), whole);
}

TEST_P(Faults, ASecondProcessIsRefused) {
  const DirectoryLock lock(job.checkpoint);
  const std::string expected = "in use by another kgen process (pid " + std::to_string(getpid());
  EXPECT_TRUE(
      status_of_child([&] { return error_of([&] { run_batch(job, source); }).find(expected) != std::string::npos; }));
  EXPECT_FALSE(fs::exists(job.checkpoint + "/checkpoint.json"));
}

}  // namespace
}  // namespace kgen
