#include "pipeline/default_version.h"

#include <fmt/core.h>

#include "extractor/installed/warp_install.h"

namespace kgen {
namespace {

std::string choose_version() {
  const std::optional<WarpInstall> own = users_warp();
  if (own && find_dialect(own->version) != nullptr) return own->version;
  const std::string_view newest = newest_dialect().version;
  fmt::print(stderr, "{}, so using Warp {}. --warp-version chooses from {}.\n",
             own ? fmt::format("Warp {} in {} is not supported", own->version, own->headers) : "Found no Warp of yours",
             newest, supported_versions());
  return std::string(newest);
}

const std::string& default_warp_version() {
  static const std::string version = choose_version();
  return version;
}

}  // namespace

void complete_settings(Settings& settings, const std::optional<std::string>& resumed_version) {
  check_suits_source(settings);
  if (settings.warp_version.empty() && takes_setting(settings.source, "warp-version"))
    settings.warp_version = resumed_version && !resumed_version->empty() ? *resumed_version : default_warp_version();
}

}  // namespace kgen
