#include "tools/serve/running.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "pipeline/base64.h"

namespace kgen::serve {
namespace {

cuda::Value cuda_value(const nlohmann::json& value) {
  using Kind = cuda::Value::Kind;
  if (value.contains("array")) return cuda::Value::array(from_base64(value["array"].get_ref<const std::string&>()));
  if (value.contains("same_as")) return {Kind::SameArray, value["same_as"]};
  if (value.contains("real")) return cuda::Value::real(std::strtod(value["real"].get<std::string>().c_str(), nullptr));
  const nlohmann::json& integer = value.at("integer");
  return integer.is_number_unsigned() ? cuda::Value{Kind::Unsigned, integer} : cuda::Value::integer(integer);
}

}  // namespace

std::string run_cuda(cuda::Runner& runner, const nlohmann::json& request) {
  using nlohmann::json;
  std::vector<cuda::Value> arguments;
  for (const json& value : request.at("arguments")) arguments.push_back(cuda_value(value));
  const cuda::Run run = runner.run({request.at("source"), request.at("entry")}, arguments);
  json reply = {{"reason", run.reason}, {"detail", run.detail}, {"output", run.output}, {"changed", json::array()}};
  for (const auto& [name, count] : run.cost.counts()) reply["cost"][name] = count;
  reply["cost"]["estimate"] = run.cost.estimate();
  for (std::size_t index = 0, array = 0; run.ok() && index < arguments.size(); ++index) {
    if (arguments[index].kind != cuda::Value::Kind::Array) continue;
    const std::string& after = run.arrays[array++];
    if (after != arguments[index].bytes) reply["changed"].push_back({index, to_base64(after)});
  }
  return reply.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace kgen::serve
