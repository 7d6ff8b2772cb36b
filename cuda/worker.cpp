// A worker keeps the precompiled headers, and sees nothing of any program. A fork of it compiles one, and forks of
// that make each run.
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "cuda/attempt.h"
#include "cuda/compile/build.h"
#include "cuda/compile/device_code.h"
#include "cuda/messages.h"
#include "cuda/runner.h"
#include "extractor/run/confine.h"
#include "extractor/run/rejected.h"

namespace kgen::cuda {
namespace {

[[noreturn]] void serve_program(const run::Channel& channel, const Toolkit& toolkit, const Precompiled& headers) {
  const std::optional<std::string> request = channel.receive();
  if (!request) _exit(0);
  const auto source = run::decode<Source>(*request);
  run::limit_memory(run::MemoryKind::AddressSpace,
                    std::size_t{1024} * 1024 * source.limits.memory_mb + common::bytes(source.limits));
  run::limit_cpu_time(source.limits.cpu_seconds + 1);
  try {
    if (source.emitted_for) {
      const DeviceCode code = emit_device_code(source, toolkit, headers);
      channel.send(run::encode(Run{.detail = run::encode(std::vector{code.nvvm_ir, code.ptx})}));
      _exit(0);
    }
    const Executable& executable = build(source, toolkit, headers);
    channel.send(run::encode(Run{}));
    for (char** entry = environ; *entry != nullptr; ++entry) std::memset(*entry, 0, std::strlen(*entry));
    clearenv();
    serve_attempts(channel, executable, source.limits);
  } catch (const run::Rejected& rejected) {
    channel.send(run::encode(Run{rejected.rejection().reason, rejected.what()}));
  }
  _exit(0);
}

void serve(const run::Channel& channel) {
#ifndef __x86_64__
  throw Error("kgen runs CUDA programs only on x86-64");
#endif
  const Toolkit toolkit = find_toolkit();
  Precompiler precompiler(toolkit);
  prepare_to_build();
  run::announce_ready(channel);
  while (const std::optional<std::string> message = channel.receive()) {
    std::optional<run::Channel> session = channel.receive_channel();
    if (!session) return;
    const Precompiled& headers = precompiler.of(run::decode<HeaderSet>(*message));
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) throw Error("cannot start a process for the program");
    if (child == 0) {
      run::die_with(parent);
      close(channel.descriptor());
      serve_program(*session, toolkit, headers);
    }
    session.reset();
    channel.send("");
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    channel.send(run::encode(status));
  }
}

}  // namespace

void serve_if_worker(int argc, char** argv) { run::serve_role(argc, argv, kRole, serve); }

}  // namespace kgen::cuda
