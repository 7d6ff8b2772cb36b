// Options that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/settings.h"

namespace kgen::cli {

// The flags behind Settings. It must outlive parsing, and stay where it is.
class SettingFlags {
 public:
  // By their long names, such as {"emit", "verify"}.
  void add(CLI::App& command, std::initializer_list<std::string_view> names, const Settings& defaults = {});
  // --config, and every flag that decides what a generated record holds.
  void add_for_generating(CLI::App& command);

  // The defaults, then the config file, then the flags. Throws UsageError.
  // Where neither names a Warp version, it is that of the job being resumed, or else that of the user's Warp.
  Settings settings(const std::optional<std::string>& resumed_version = std::nullopt) const;

 private:
  Settings defaults_;
  std::string config_;
  std::map<std::string_view, std::vector<std::string>> values_;
};

void add_jobs_option(CLI::App& command, int& jobs);

}  // namespace kgen::cli
