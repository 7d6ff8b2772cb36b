#include "tools/stats/real_kernels.h"

#include <simdjson.h>

namespace kgen::stats {
namespace {

constexpr std::string_view kJson =
#include "real_kernels.json.inc"
    ;

RealKernels parse_real_kernels() {
  simdjson::dom::parser parser;
  const simdjson::dom::element root = parser.parse(kJson.data(), kJson.size());
  RealKernels real{root["kernels"], root["distinct_percent"], root["lines_median"], root["lines_p90"]};
  for (const auto [name, percent] : simdjson::dom::object(root["feature_percent"])) {
    real.feature_percent.emplace(name, double(percent));
  }
  for (const auto [name, count] : simdjson::dom::object(root["builtins"])) {
    real.builtins.emplace_back(name, std::uint64_t(count));
  }
  return real;
}

}  // namespace

const RealKernels& real_kernels() {
  static const RealKernels real = parse_real_kernels();
  return real;
}

}  // namespace kgen::stats
