#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "schemas/json_schema.h"
#include "schemas/json_writer.h"
#include "schemas/reader.h"
#include "support/file.h"
#include "support/random.h"
#include "tests/schemas/test_records.h"

namespace kgen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string quoted(std::string_view text) {
  std::string out;
  JsonWriter(out).string(text);
  return out;
}

std::string text_of(const Record& record, FileFormat layout = FileFormat::Jsonl) {
  std::string out;
  append_record(out, record, layout);
  return out;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

Record full_record() {
  Record record = example_record();
  for (const TextField& field : kTextFields) {
    if (field.belongs_to(record.source)) record.*field.member = std::string(field.name);
  }
  record.examples = {{{{2}, {{"x", {2}, {1, -0.5}}, {"k", {}, {3}}}}, {{"x", {2}, {3, -1.5}}}}};
  record.metadata.origin = {"a/b.py", 12, "MIT"};
  return record;
}

TEST(JsonString, EscapesWhatJsonRequires) {
  EXPECT_EQ(quoted("a \"b\" \\ \n\t\r\x01\x7f é😀"), "\"a \\\"b\\\" \\\\ \\n\\t\\u000d\\u0001\x7f é😀\"");
}

TEST(JsonString, EscapesAtEveryDistanceFromEitherEnd) {
  for (std::size_t before = 0; before < 70; ++before) {
    for (std::size_t after = 0; after < 70; ++after) {
      const auto padded = [&](const char* middle) {
        return std::string(before, 'a') + middle + std::string(after, 'z');
      };
      ASSERT_EQ(quoted(std::string_view(padded("\n\"é\n"))), '"' + padded("\\n\\\"é\\n") + '"');
    }
  }
}

TEST(JsonString, ReplacesBytesThatAreNotUtf8) {
  EXPECT_EQ(quoted("caf\xE9 au lait"), "\"caf\\ufffd au lait\"");
  EXPECT_EQ(quoted("\xC0\x80"), "\"\\ufffd\\ufffd\"");             // Overlong.
  EXPECT_EQ(quoted("\xED\xA0\x80"), "\"\\ufffd\\ufffd\\ufffd\"");  // A surrogate.
}

TEST(Record, AnyTextAndAnyFiniteNumberReadBack) {
  RandomStream random(1, 0, "test");
  for (int trial = 0; trial < 200; ++trial) {
    std::string source;
    for (int count = random.between(0, trial * 10); count > 0; --count) {
      source += random.chance(0.9) ? std::string(1, static_cast<char>(random.between(0, 127)))
                                   : random.pick<std::string>({"é", "€", "😀", "plain words"});
    }
    Record record = full_record();
    record.python_source = source;
    const auto value = std::bit_cast<double>(random.next());
    record.examples->front().outputs[0].values = {std::isfinite(value) ? value : 0, 1e21, 123456789012345678901.0};
    EXPECT_EQ(parse_record(text_of(record, trial % 2 ? FileFormat::Json : FileFormat::Jsonl)), record);
  }
}

TEST(Record, WholeValuesStayFloatsForArrow) {
  EXPECT_THAT(text_of(full_record()), HasSubstr(R"({"name":"k","shape":[],"values":[3.0]})"));
}

TEST(Record, EveryFieldIsInTheSchema) { EXPECT_THAT(record_faults(Schema::Record, text_of(full_record())), IsEmpty()); }

TEST(Record, FaultsNameTheField) {
  const std::string text = replaced(text_of(full_record()), "[3.0]", "[\"3\"]");
  EXPECT_THAT(record_faults(Schema::Record, text), ElementsAre(HasSubstr("examples[0].inputs[1].values[0]: ")));
  EXPECT_EQ(error_of([&] { parse_record(text); }), "examples.inputs.values: expected numbers");
  EXPECT_EQ(error_of([&] { parse_record(replaced(text, "\"seed\"", "\"sead\"")); }), "metadata.seed: missing");
}

TEST(Reader, TakesBomCrlfAndBlankLinesAndGoesOnAfterAFault) {
  const ScratchFolder folder;
  const Record large = example_record(std::string(700'000, 'x'));
  std::string last = text_of(large);
  last.pop_back();
  write_file(folder / "a.jsonl", "\xEF\xBB\xBF" + replaced(text_of(full_record()), "\n", "\r\n") + "\r\n{\n" + last);
  RecordReader reader(folder / "a.jsonl");
  EXPECT_EQ(reader.next(), full_record());
  EXPECT_THAT(error_of([&] { reader.next(); }), HasSubstr("a.jsonl:3: not valid JSON"));
  EXPECT_TRUE(reader.next() == large);
  EXPECT_EQ(reader.place().line, 4U);
  EXPECT_EQ(reader.next(), std::nullopt);
}

TEST(Reader, WalksBothLayoutsInNameOrderAndKnowsTheSplit) {
  const ScratchFolder folder;
  make_directory(folder / "data/train-00000");
  write_file(folder / "data/train-00000/2.json", text_of(example_record("c"), FileFormat::Json));
  write_file(folder / "data/train-00000/1.json", text_of(example_record("b"), FileFormat::Json));
  write_file(folder / "data/test-00000.jsonl", text_of(example_record("a")));
  write_file(folder / "other.jsonl", "not in data/");
  RecordReader reader(folder.path());
  std::vector<std::string> seen;
  while (const auto record = reader.next()) {
    seen.push_back(record->python_source + " " + std::string(name_of(reader.place().split.value())));
  }
  EXPECT_THAT(seen, ElementsAre("a test", "b train", "c train"));
}

TEST(Reader, ReadsTheOlderFlatFolder) {
  const ScratchFolder folder;
  write_file(folder / "generation_stats.json", "{}");
  write_file(folder / "pair_0.json", R"({"python_source": "p", "cpp_forward": "c",
      "metadata": {"kernel_name": "k", "category": "math", "device": "cpu", "seed": null}})");
  RecordReader reader(folder.path());
  const Record record = reader.next().value();
  EXPECT_TRUE(record.is_converted());
  EXPECT_EQ(record.cpp_forward, "c");
  EXPECT_EQ(record.metadata.category, "math");
  EXPECT_EQ(reader.next(), std::nullopt);
}

TEST(Reader, GivesAnOlderRecordItsDevicesFieldAndItsFeatures) {
  const Record record = parse_record(R"({"cpp_forward": "c", "metadata": {"kernel_name": "k", "device": "cuda:0"},
      "python_source": "@wp.kernel\ndef k(n: int):\n    if n > 0:\n        return\n"})");
  EXPECT_EQ(record.cuda_forward, "c");
  EXPECT_EQ(record.cpp_forward, std::nullopt);
  EXPECT_THAT(record.metadata.features, testing::Contains("if"));
}

}  // namespace
}  // namespace kgen
