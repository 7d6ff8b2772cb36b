#include "cuda/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "cuda/compile/headers.h"
#include "cuda/messages.h"
#include "cuda/verdict.h"
#include "extractor/compile/compiler.h"

namespace kgen::cuda {
namespace {

constexpr std::size_t kBytesWorthOptimizing = 48 << 10;
constexpr std::size_t kMaxArrayBytes = std::size_t{1} << 30;

std::size_t array_bytes(const std::vector<Value>& arguments) {
  std::size_t total = 0;
  for (const Value& argument : arguments) total += argument.bytes.size();
  return total;
}

bool is_identifier(const std::string& name) {
  return std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == ':' || letter >= 0x80;
  });
}

}  // namespace

Program::Program(run::WorkerPool& workers, const Source& source) : workers_(workers) {
  if (!is_identifier(source.entry)) throw UsageError(fmt::format("'{}' is not the name of a function", source.entry));
  const std::string headers = run::encode(leading_headers(source.text));
  // An idle worker may have been killed from outside.
  for (int attempt = 1; !session_; ++attempt) {
    worker_ = workers.borrow();
    auto [ours, theirs] = run::Channel::connected_pair();
    const run::Channel& channel = worker_->channel();
    const auto problem = channel.send(headers) && channel.send_channel(theirs) ? channel.receive() : std::nullopt;
    if (problem && !problem->empty()) throw Error(*problem);
    if (problem) {
      session_.emplace(std::move(ours));
    } else if (attempt == run::kMostAttempts) {
      throw Error("a worker could not start: " + run::explain_death(worker_->stop()).detail);
    }
  }
  const auto reply = session_->send(run::encode(source)) ? session_->receive() : std::nullopt;
  compiled_ = reply ? run::decode<Run>(*reply) : explain_end();
}

Program::~Program() {
  if (worker_) end_session();
}

int Program::end_session() {
  session_.reset();
  std::unique_ptr<run::Worker> worker = std::move(worker_);
  const std::optional<std::string> status = worker->channel().receive();
  if (!status) return worker->stop();
  workers_.give_back(std::move(worker));
  return run::decode<int>(*status);
}

Run Program::explain_end() {
  const Rejection death = run::explain_death(end_session());
  return {death.reason, death.detail};
}

Run Program::run(const std::vector<Value>& arguments) {
  if (array_bytes(arguments) > kMaxArrayBytes) throw UsageError("the arrays hold more than 1 GiB");
  if (!compiled_.ok()) return compiled_;
  Run verdict = reach_verdict([&](Chances chances) {
    std::optional<Attempt> made = compiled_.ok() ? attempt(*session_, arguments, chances) : std::nullopt;
    if (!made && compiled_.ok()) compiled_ = explain_end();
    return made ? std::move(*made) : Attempt{compiled_};
  });
  if (!compiled_.ok()) return compiled_;
  return verdict;
}

Runner::Runner() : workers_(kRole) {}

Run Runner::run(Source source, const std::vector<Value>& arguments) {
  source.optimize = source.optimize || array_bytes(arguments) >= kBytesWorthOptimizing;
  return compile(source).run(arguments);
}

DeviceCode Runner::device_code(std::string text, DeviceTarget target) {
  const Run built = compile({.text = std::move(text), .emitted_for = std::move(target)}).compiled();
  if (!built.ok()) return {Rejection{built.reason, built.detail}};
  const auto texts = run::decode<std::vector<std::string>>(built.detail);
  return {std::nullopt, texts.at(0), texts.at(1)};
}

void check_arch(const std::string& arch) {
  check_nvidia_arch(arch);
  if (arch.starts_with("sm_7"))
    throw UsageError(fmt::format("--arch: whole CUDA programs need sm_80 or later, not {}", arch));
}

}  // namespace kgen::cuda
