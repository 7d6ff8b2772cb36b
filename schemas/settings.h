// All that decides the bytes of a dataset, apart from how many there are.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "language/dialect.h"
#include "language/generator_settings.h"
#include "schemas/targets.h"

namespace kgen {

inline constexpr std::uint64_t kMegabyte = 1 << 20;

enum class Verify : std::uint8_t { None, Compile, Run };

enum class Split : std::uint8_t { Train, Validation, Test };
inline constexpr std::array kSplits = {Split::Train, Split::Validation, Split::Test};
using SplitShares = std::array<double, 3>;

struct Settings {
  std::uint64_t seed = 42;
  GeneratorSettings generator;
  Targets emit = {Target::Cpp, Target::Llvm};
  int opt_level = 2;
  Verify verify = Verify::Run;
  std::string nvidia_arch = "sm_80";
  std::string amd_arch = "gfx90a";
  FileFormat layout = FileFormat::Jsonl;
  SplitShares split = {98, 1, 1};
  std::uint64_t file_bytes = 64 * kMegabyte;  // A JSONL file ends with the record that reaches this.
  std::uint64_t folder_records = 10'000;      // For one file per record.
  std::string warp_version;                   // No default. A later kgen's dataset may name one that is not supported.
  bool backward = false;
  Source source = Source::Warp;

  const Dialect& dialect() const;  // Throws UsageError, listing the supported versions.
  bool has_field(const TextField& field) const { return field.is_in(source, emit, backward); }
  bool emits_for(Processor processor) const;
};

Settings default_settings(Source source);

// Whether the setting means anything for the source.
bool takes_setting(Source source, std::string_view name);

// Throws UsageError if a setting or a target that the source lacks was chosen.
void check_suits_source(const Settings& settings);

std::string_view name_of(Verify verify);
std::string_view name_of(Split split);
std::string_view name_of(FileFormat layout);
std::string_view name_of(KernelSize size);
std::string_view opt_level_name(int level);

std::optional<Split> find_split(std::string_view name);

// Depends on the structure alone, so that no structure is in two splits, whatever the seed.
Split split_of(std::uint64_t structure, const SplitShares& shares);

// A setting in the words of the command line, such as {"emit", "cpp,llvm"}.
struct SettingText {
  std::string_view name;
  std::string value;

  bool operator==(const SettingText&) const = default;
};

// Every setting of the source, in a form that apply_setting() reads back. `backward` and `source` are among them only
// where they are not the default.
std::vector<SettingText> describe(const Settings& settings);

// Throws UsageError, naming the choices, for a bad name or value. The generators check their own names later.
// Apply "source" first, since it brings defaults of its own.
void apply_setting(Settings& settings, std::string_view name, std::string_view value);

// A flag's value: decimal, at least `low`, and below 2^63. Throws UsageError.
std::uint64_t parse_count(std::string_view flag, std::string_view text, std::int64_t low);

// Such as "--seed 1 (not 2)", for each setting where `actual` is not `wanted`; empty if they agree.
std::string describe_differences(const Settings& actual, const Settings& wanted);

// Such as " --seed 1 --warp-version 1.20.1": the seed, the Warp version, and each other setting that is not the
// default.
std::string command_flags(const Settings& settings);

// For metadata.target: the architectures that the emitted fields depend on, which apply_setting() reads as "arch".
std::string architectures(const Settings& settings);

}  // namespace kgen
