#include "tools/token_counter.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "schemas/json_writer.h"
#include "support/error.h"

namespace kgen {
namespace {

constexpr const char* kScript =
#include "count_tokens.py.inc"
    ;

}  // namespace

TokenCounter::TokenCounter(std::string tokenizer)
    : tokenizer_(std::move(tokenizer)), python_(find_python("tokenizers", "--tokenizer")) {
  count({});
}

std::vector<std::uint64_t> TokenCounter::count(const std::vector<std::string_view>& texts) const {
  const std::string task = "cannot count tokens with " + tokenizer_;
  std::unique_ptr<PythonScript>& script = scripts_.local();
  if (!script) script = std::make_unique<PythonScript>(python_, kScript, std::vector{tokenizer_}, task);
  std::string request;
  JsonWriter json(request);
  json.strings(texts);
  script->write(request + '\n');
  std::string reply;
  for (char block[256]; !reply.ends_with('\n');) {
    const std::size_t size = script->read(block);
    if (size == 0) throw Error(task + ": Python has ended");
    reply.append(block, size);
  }
  return nlohmann::json::parse(reply).get<std::vector<std::uint64_t>>();
}

}  // namespace kgen
