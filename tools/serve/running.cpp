#include "tools/serve/running.h"

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "tools/cost_json.h"

namespace kgen::serve {
namespace {

cuda::Value cuda_value(const nlohmann::json& value, std::istream& arrays) {
  using Kind = cuda::Value::Kind;
  if (value.contains("array")) {
    std::string bytes(value["array"].get<std::size_t>(), '\0');
    if (!arrays.read(bytes.data(), std::ssize(bytes))) throw Error("cannot read the temporary file of arrays");
    return cuda::Value::array(std::move(bytes));
  }
  if (value.contains("same_as")) return {Kind::SameArray, value["same_as"]};
  if (value.contains("real")) return cuda::Value::real(std::strtod(value["real"].get<std::string>().c_str(), nullptr));
  const nlohmann::json& integer = value.at("integer");
  return integer.is_number_unsigned() ? cuda::Value{Kind::Unsigned, integer} : cuda::Value::integer(integer);
}

}  // namespace

std::string run_cuda(cuda::Runner& runner, const nlohmann::json& request) {
  using nlohmann::json;
  // The arrays come one after another in a file, and those that change are added to it.
  std::fstream arrays(request.at("file").get<std::string>(), std::ios::in | std::ios::out | std::ios::binary);
  std::vector<cuda::Value> arguments;
  for (const json& value : request.at("arguments")) arguments.push_back(cuda_value(value, arrays));
  const cuda::Run run = runner.run({request.at("source"), request.at("entry")}, arguments);
  json reply = {{"reason", run.reason}, {"detail", run.detail}, {"output", run.output}, {"changed", json::array()}};
  reply["cost"] = cost_json<json>(run.cost);
  for (std::size_t index = 0, array = 0; run.ok() && index < arguments.size(); ++index) {
    if (arguments[index].kind != cuda::Value::Kind::Array) continue;
    const std::string& after = run.arrays[array++];
    if (after == arguments[index].bytes) continue;
    if (!(arrays << after << std::flush)) throw Error("cannot write the temporary file of arrays");
    reply["changed"].push_back(index);
  }
  return reply.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace kgen::serve
