#include "tools/serve/server.h"

#include <fmt/core.h>

#include <cstdlib>
#include <iostream>
#include <map>

#include "schemas/json_schema.h"
#include "support/threads.h"
#include "tools/serve/making.h"
#include "tools/serve/posing.h"
#include "tools/serve/running.h"
#include "tools/serve/scoring.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

std::string error_reply(std::string_view kind, std::string_view message, json more = json::object()) {
  more.update({{"kind", kind}, {"message", message}});
  return "error " + more.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string reply_of(const Request::Result& result) {
  try {
    return "result " + result();
  } catch (const Refusal& refusal) {
    return error_reply("refused", refusal.what(), {{"reason", refusal.reason()}, {"line", refusal.location().line}});
  } catch (const UsageError& error) {
    return error_reply("usage", error.what());
  } catch (const json::exception& error) {
    return error_reply("usage", error.what());
  } catch (const std::exception& error) {
    return error_reply("failed", error.what());
  }
}

class Server {
 public:
  void accept(const std::string& line) {
    const std::size_t space = line.find(' ');
    const std::string number = line.substr(0, space);
    if (space == std::string::npos) return withdraw(number);
    const auto request = std::make_shared<Request>(
        scheduler_, [this, number](const Request::Result& result) { send(number, reply_of(result)); });
    {
      const std::scoped_lock lock(open_mutex_);
      open_[number] = request;
    }
    request->add_step([this, text = line.substr(space), &it = *request] { begin(parse_json(text), it); });
  }

 private:
  void begin(const json& fields, Request& request) {
    if (fields.at("request") == "score") return scoring_.score(fields, request);
    request.set_result([result = result_of(fields)] { return result; });
  }

  std::string result_of(const json& request) {
    const std::string operation = request.at("request");
    if (operation == "generate") return maker_.generate(request);
    if (operation == "lower") return maker_.lower(request);
    if (operation == "problems") return maker_.problems(request);
    if (operation == "problem") return pose_problem(request, posing_sandbox_);
    if (operation == "run_cuda") return run_cuda(runner_, request);
    throw UsageError(fmt::format("unknown request '{}'", operation));
  }

  void withdraw(const std::string& number) {
    if (const std::shared_ptr<Request> request = take_open(number).lock())
      request->fail(std::make_exception_ptr(Error("it was withdrawn")));
  }

  void send(const std::string& number, const std::string& reply) {
    take_open(number);
    const std::scoped_lock lock(output_mutex_);
    std::cout << number << ' ' << reply << '\n' << std::flush;
  }

  std::weak_ptr<Request> take_open(const std::string& number) {
    const std::scoped_lock lock(open_mutex_);
    const auto entry = open_.extract(number);
    return entry ? entry.mapped() : std::weak_ptr<Request>();
  }

  Scheduler scheduler_;
  std::mutex open_mutex_;
  std::map<std::string, std::weak_ptr<Request>> open_;
  std::mutex output_mutex_;
  Maker maker_;
  Scoring scoring_;
  eval::Sandbox posing_sandbox_;
  cuda::Runner runner_;
};

}  // namespace

void answer_requests(int jobs) {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  Server server;
  // One more, since this thread only reads.
  with_threads(thread_count(jobs) + 1, [&] {
    for (std::string line; std::getline(std::cin, line);) server.accept(line);
    std::_Exit(0);  // No one is left to read what the others are working on, and workers end with this process.
  });
}

}  // namespace kgen::serve
