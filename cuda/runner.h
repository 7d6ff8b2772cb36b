// Compiles whole CUDA programs and runs them on the CPU, in confined worker processes.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cuda/run.h"
#include "extractor/run/worker_pool.h"

namespace kgen::cuda {

// Compiled once, to be run any number of times, each from a fresh start. It holds a worker of its Runner.
class Program {
 public:
  Program(run::WorkerPool& workers, const Source& source);
  Program(Program&&) = default;
  ~Program();

  // Not ok if the program did not compile. Each run then gives the same.
  const Run& compiled() const { return compiled_; }

  // A fault of the program's is a Run that is not ok. Error is thrown only if kgen cannot work.
  Run run(const std::vector<Value>& arguments);

 private:
  Run explain_end();
  int end_session();

  run::WorkerPool& workers_;
  std::unique_ptr<run::Worker> worker_;
  std::optional<run::Channel> session_;
  Run compiled_;
};

// Safe to use from many threads at once. It must outlive its programs.
class Runner {
 public:
  Runner();

  // Throws Error if NVIDIA's headers or the standard library's are missing.
  Program compile(const Source& source) { return {workers_, source}; }

  // Optimises where the arrays are large enough to repay that.
  Run run(Source source, const std::vector<Value>& arguments);

  // The kernels of a program that defines `solve`. The architecture must pass check_arch().
  DeviceCode device_code(std::string text, DeviceTarget target);

 private:
  run::WorkerPool workers_;
};

// Throws UsageError for one that is unknown, or older than what programs are compiled for.
void check_arch(const std::string& arch);

// For main(), as kgen::serve_if_worker() is.
void serve_if_worker(int argc, char** argv);

}  // namespace kgen::cuda
