#include "tools/serve/server.h"

#include <fmt/core.h>

#include <cstdio>
#include <iostream>

#include "schemas/json_schema.h"
#include "support/threads.h"
#include "tools/serve/making.h"
#include "tools/serve/running.h"
#include "tools/serve/scoring.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

std::string error_json(std::string_view kind, std::string_view message, json more = json::object()) {
  more.update({{"kind", kind}, {"message", message}});
  return json{{"error", more}}.dump(-1, ' ', false, json::error_handler_t::replace);
}

class Server {
 public:
  std::string answer(const std::string& line) {
    try {
      return fmt::format(R"({{"result":{}}})", result_of(parse_json(line)));
    } catch (const Refusal& refusal) {
      return error_json("refused", refusal.what(), {{"reason", refusal.reason()}, {"line", refusal.location().line}});
    } catch (const UsageError& error) {
      return error_json("usage", error.what());
    } catch (const json::exception& error) {
      return error_json("usage", error.what());
    } catch (const Error& error) {
      return error_json("failed", error.what());
    }
  }

 private:
  std::string result_of(const json& request) {
    const std::string operation = request.at("request");
    if (operation == "generate") return maker_.generate(request);
    if (operation == "lower") return maker_.lower(request);
    if (operation == "problems") return maker_.problems(request);
    if (operation == "score") return scoring_.score(request);
    if (operation == "run_cuda") return run_cuda(runner_, request);
    throw UsageError(
        fmt::format("unknown request '{}': choose from generate, lower, problems, score, run_cuda", operation));
  }

  Maker maker_;
  Scoring scoring_;
  cuda::Runner runner_;
};

}  // namespace

void answer_requests(int jobs) {
  std::ios::sync_with_stdio(false);
  Server server;
  with_threads(jobs, [&] {
    for (std::string line; std::getline(std::cin, line);) {
      fmt::print("{}\n", server.answer(line));
      std::fflush(stdout);
    }
  });
}

}  // namespace kgen::serve
