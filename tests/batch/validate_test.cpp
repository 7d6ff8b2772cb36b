#include <gmock/gmock.h>

#include "batch/dataset_writer.h"
#include "tests/batch/fake_source.h"

namespace kgen {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Validate : public testing::Test {
 protected:
  std::vector<std::string> faults_of(const std::vector<Record>& records) {
    std::string text;
    for (const Record& record : records) append_record(text, record);
    write_file(folder / "some.jsonl", text);
    return faults_in(folder / "some.jsonl");
  }

  Manifest make_dataset() { return run_batch(small_job(folder.path(), {.records = 20}), FakeSource()).manifest; }

  ScratchFolder folder;
};

TEST_F(Validate, FindsDuplicatesBySourceAndByStructure) {
  EXPECT_THAT(faults_of({example_record("a"), example_record("a"), example_record("b")}),
              ElementsAre(AllOf(HasSubstr("some.jsonl:2: python_source: duplicate of"), testing::EndsWith(".jsonl:1")),
                          HasSubstr("some.jsonl:3: metadata.structure: duplicate of")));
}

TEST_F(Validate, FindsAWrongIdAndKeysThatVary) {
  Record other = example_record("b");
  other.metadata.structure = 1;
  other.python_source = "c";
  other.ptx = "ret;";
  EXPECT_THAT(faults_of({example_record("a"), other}),
              ElementsAre(HasSubstr(":2: id: is"), HasSubstr(":2: ptx: is present")));
}

TEST_F(Validate, FindsExamplesThatDoNotFit) {
  Record record = example_record();
  record.metadata.verified = "run";
  record.examples = {{{{2}, {{"x", {2}, {1, 2, 3}}}}, {{"y", {2}, {1, 2}}}}};
  EXPECT_THAT(faults_of({record}), ElementsAre(HasSubstr("examples[0].inputs: 'x' has a number of values"),
                                               HasSubstr("examples[0].outputs: 'y' is not one of the inputs")));
}

TEST_F(Validate, NothingIsNotADataset) { EXPECT_THAT(faults_in(folder.path()), ElementsAre(HasSubstr("no records"))); }

TEST_F(Validate, FindsRecordsInTheWrongSplitAndFilesThatAreNotListed) {
  make_dataset();
  ASSERT_THAT(faults_in(folder.path() + "/"), IsEmpty());
  std::filesystem::rename(folder / "data/test-00000.jsonl", folder / "data/train-00009.jsonl");
  EXPECT_THAT(faults_in(folder.path()),
              AllOf(Contains(HasSubstr("test-00000.jsonl: is missing")),
                    Contains(HasSubstr("train-00009.jsonl:1: metadata.structure: belongs in the test split")),
                    Contains(HasSubstr("train-00009.jsonl: is not in the manifest"))));
}

TEST_F(Validate, FindsWrongCountsAndSettings) {
  const Manifest right = make_dataset();
  const auto faults_with = [&](auto change) {
    Manifest manifest = right;
    change(manifest);
    write_description(folder.path(), manifest);
    return faults_in(folder.path());
  };
  EXPECT_THAT(faults_with([](Manifest& m) { ++m.categories["math"]; }),
              ElementsAre(HasSubstr("counts.categories.math")));
  EXPECT_THAT(faults_with([](Manifest& m) { ++m.duplicates; }), ElementsAre(HasSubstr("manifest.json: next_index")));
  EXPECT_THAT(faults_with([](Manifest& m) { ++m.files[0].records, --m.files[1].records; }),
              Contains(HasSubstr("records in " + right.files[0].path)));
  EXPECT_THAT(faults_with([](Manifest& m) { m.settings.seed = 1; }), Contains(HasSubstr(":1: metadata.seed: is 42")));
  EXPECT_THAT(faults_with([](Manifest& m) { m.settings.emit.insert(Target::Llvm); }),
              Contains(HasSubstr("llvm_ir: is missing")));
}

}  // namespace
}  // namespace kgen
