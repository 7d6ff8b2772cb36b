#include "batch/merge.h"

#include <gmock/gmock.h>

#include "schemas/reader.h"
#include "tests/batch/fake_source.h"

namespace kgen {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

class Merge : public testing::TestWithParam<FileFormat> {
 protected:
  Manifest make_part(const std::string& name, Shard shard, Goal goal = {.records = 200}, int opt_level = 2) {
    BatchJob job = small_job(folder / name, goal, GetParam());
    job.shard = shard;
    job.settings.opt_level = opt_level;
    return run_batch(job, FakeSource()).manifest;
  }

  Manifest merge(const std::vector<std::string>& names) {
    MergeJob job{{}, folder / "merged", 1, [](const Settings&) { return std::make_unique<FakeSource>(); }};
    for (const std::string& name : names) job.parts.push_back(folder / name);
    return merge_parts(job);
  }

  // In the order of the files.
  std::vector<std::string> records_of(std::string_view name, const std::vector<Manifest>& reached_by) {
    std::vector<std::string> texts;
    for (RecordReader reader(folder / name); const auto text = reader.next_text();) {
      const std::uint64_t index = parse_record(*text).metadata.index;
      if (reached_by.empty() || index < reached_by[index % reached_by.size()].next_index) texts.emplace_back(*text);
    }
    return texts;
  }

  ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(Layouts, Merge, testing::Values(FileFormat::Jsonl, FileFormat::Json));

TEST_P(Merge, GivesWhatOneMachineWritesForTheSameIndices) {
  const std::vector<Manifest> parts = {make_part("0", {0, 3}), make_part("1", {1, 3}), make_part("2", {2, 3})};
  EXPECT_EQ(parts[0].records() + parts[1].records() + parts[2].records(), 200U);
  const Manifest merged = merge({"2", "0", "1"});
  ASSERT_GT(make_part("one", {0, 1}, {.records = 220}).next_index, merged.next_index);

  EXPECT_EQ(records_of("merged", {}), records_of("one", parts));
  EXPECT_LT(merged.records(), 190U) << "the parts were meant to share structures";
  EXPECT_EQ(merged.attempts(), parts[0].attempts() + parts[1].attempts() + parts[2].attempts());
  EXPECT_THAT(faults_in(folder / "merged"), IsEmpty());
  EXPECT_EQ(merge({"0", "1", "2"}).files, merged.files);
}

TEST_P(Merge, NamesEveryPartThatIsWrong) {
  const Goal goal = {.records = 20};
  make_part("other", {1, 5}, goal, 3);
  make_part("first", {0, 5}, goal);
  make_part("again", {0, 5}, goal);
  Manifest unfinished = make_part("stopped", {2, 5}, goal);
  unfinished.complete = false;
  write_file(folder / "stopped/manifest.json", to_json(unfinished));
  make_part("small", {3, 5}, {.records = 10});
  EXPECT_THAT(error_of([&] { merge({"other", "first", "again", "stopped", "small", "absent"}); }),
              AllOf(HasSubstr("other (part 1/5) was made with other settings: --opt O3 (not O2)"),
                    HasSubstr("again (part 0/5) is the same part as"), HasSubstr("stopped (part 2/5) is unfinished"),
                    HasSubstr("small (part 3/5) was made with -n 10 (not -n 20)"), HasSubstr("part 4/5 is missing"),
                    HasSubstr("absent: has no manifest.json")));
  EXPECT_FALSE(std::filesystem::exists(folder / "merged"));
}

TEST_P(Merge, TakesPartsWithNothingToDoAndRefusesDamagedOnes) {
  make_part("0", {0, 2}, {.records = 1});
  make_part("1", {1, 2}, {.records = 1});
  EXPECT_EQ(merge({"0", "1"}).records(), 1U);
  make_part("0", {0, 2}, {.records = 2});
  std::filesystem::remove_all(folder / ("1/" + make_part("1", {1, 2}, {.records = 2}).files.at(0).path));
  EXPECT_THAT(error_of([&] { merge({"0", "1"}); }), HasSubstr("is missing. Run that part's batch command"));
}

}  // namespace
}  // namespace kgen
