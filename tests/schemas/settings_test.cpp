#include <gmock/gmock.h>

#include "schemas/manifest.h"
#include "support/file.h"
#include "tests/schemas/test_records.h"

namespace kgen {
namespace {

using testing::HasSubstr;

std::string problem_with(std::string_view name, std::string_view value) {
  Settings settings;
  return error_of([&] { apply_setting(settings, name, value); });
}

TEST(Settings, BadValuesNameTheFlagAndTheChoices) {
  EXPECT_THAT(problem_with("emit", "cpp,wasm"), HasSubstr("--emit: 'wasm' is not one of cpp, llvm, asm"));
  EXPECT_THAT(problem_with("seed", "-1"), HasSubstr("not a whole number from 0"));
  EXPECT_THAT(problem_with("split", "0,0,0"), HasSubstr("above zero"));
  EXPECT_THAT(problem_with("split", "90,10"), HasSubstr("three shares"));
  EXPECT_THAT(problem_with("categories", "math=nan"), HasSubstr("'nan' is not a number"));
  EXPECT_THAT(problem_with("categories", "math,math=2"), HasSubstr("named twice"));
  EXPECT_THAT(problem_with("arch", "sm_80,sm_90"), HasSubstr("at most one"));
  EXPECT_THAT(problem_with("arch", "volta"), HasSubstr("unknown architecture 'volta'"));
}

TEST(Settings, ASourceBringsItsOwnTargetsAndRefusesTheOthers) {
  const auto tensor_with = [](const std::string& json) {
    Settings settings;
    apply_config_text(settings, R"({"source": "tensor")" + json + "}");
    check_suits_source(settings);
    return command_flags(settings);
  };
  EXPECT_EQ(tensor_with(""), " --source tensor --seed 42");
  EXPECT_EQ(tensor_with(R"(, "emit": "ptx")"), " --source tensor --seed 42 --emit cuda,ptx");
  EXPECT_THAT(error_of([&] { tensor_with(R"(, "emit": "cpp,llvm")"); }),
              HasSubstr("no cpp: choose from cuda,nvvm,ptx"));
  EXPECT_THAT(error_of([&] { tensor_with(R"(, "backward": true)"); }), HasSubstr("--backward does not apply"));
  EXPECT_EQ(describe_differences(default_settings(Source::Tensor), {}), "--source tensor (not warp)");
}

TEST(Settings, SplitsFollowTheirShares) {
  EXPECT_EQ(split_of(0, {98, 1, 1}), Split::Train);
  EXPECT_EQ(split_of(UINT64_MAX / 1000 * 985, {98, 1, 1}), Split::Validation);
  EXPECT_EQ(split_of(UINT64_MAX, {98, 1, 1}), Split::Test);
  EXPECT_EQ(split_of(UINT64_MAX, {0.9, 0.1, 0}), Split::Validation);
  EXPECT_EQ(split_of(0, {0, 0, 1}), Split::Test);
}

TEST(Settings, AConfigFileAsWindowsSavesItSetsTheMix) {
  const ScratchFolder folder;
  write_file(folder / "mix.json",
             "\xEF\xBB\xBF{\r\n\t// Mostly vectors.\r\n\t\"categories\": {\"vector\": 3, \"math\": 1},\r\n"
             "\t\"arch\": [\"gfx942\", \"sm_90\"], \"emit\": \"ptx, cpp\"\r\n}\r\n");
  Settings settings{.warp_version = "1.17.0"};
  apply_config(settings, folder / "mix.json");
  EXPECT_EQ(command_flags(settings),
            " --seed 42 --categories math,vector=3 --emit cpp,ptx --arch sm_90,gfx942 --warp-version 1.17.0");
  EXPECT_EQ(architectures(settings), "x86-64,sm_90");

  write_file(folder / "mix.json", R"({"sise": "small"})");
  EXPECT_THAT(error_of([&] { apply_config(settings, folder / "mix.json"); }), HasSubstr("mix.json: 'sise' is not one"));
}

Manifest example_manifest() {
  Manifest manifest{DatasetKind::Generated, true, {"0.1.0"}, "kgen batch", {.warp_version = "1.17.0"}};
  apply_setting(manifest.settings, "features", "atomic=0.25");
  apply_setting(manifest.settings, "seed", "9223372036854775807");
  manifest.goal.records = 3;
  manifest.shard = {1, 2};
  manifest.next_index = 11;
  manifest.duplicates = 1;
  manifest.categories = {{"math", 3}};
  manifest.rejects = {{"crash", 1}};
  manifest.files = {{"data/test-00000.jsonl", Split::Test, 3, 900, 1, UINT64_MAX}};
  manifest.rejects_file = {kRejectsFile, Split::Train, 1, 80, 3, 5};
  return manifest;
}

TEST(Checkpoint, ReadsBackAndNoticesAnyChangedByte) {
  const ScratchFolder folder;
  const std::string text = to_json(Checkpoint{example_manifest(), ".", 4, 99, {{"data/test-00000.jsonl", 1LL << 60}}});
  write_file(folder / kCheckpointFile, text);
  EXPECT_EQ(to_json(read_checkpoint(folder.path()).value()), text);
  for (std::size_t position = 0; position < text.size(); position += 7) {
    std::string damaged = text;
    damaged[position] ^= 1;
    write_file(folder / kCheckpointFile, damaged);
    EXPECT_THAT(error_of([&] { read_checkpoint(folder.path()); }), HasSubstr("checkpoint.json: ")) << position;
  }
}

TEST(Manifest, RefusesALaterFormatAndPathsOutsideTheDataset) {
  const ScratchFolder folder;
  write_file(folder / kManifestFile, R"({"format_version": 2})");
  EXPECT_THROW(read_manifest(folder.path()), NewerFormat);

  Manifest manifest = example_manifest();
  manifest.files[0].path = "data/test-0/../../../notes.jsonl";
  write_file(folder / kManifestFile, to_json(manifest));
  EXPECT_THAT(error_of([&] { read_manifest(folder.path()); }), HasSubstr("files[0].path"));
}

}  // namespace
}  // namespace kgen
