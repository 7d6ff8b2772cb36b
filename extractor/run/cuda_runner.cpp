#include "extractor/run/cuda_runner.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "extractor/run/cuda_driver.h"
#include "extractor/run/job.h"
#include "extractor/run/rejected.h"

namespace kgen::run {
namespace {

constexpr std::size_t kMargin = 256;  // Around each array. It is also the alignment that CUDA's allocator gives.
constexpr std::byte kMarginFill{0x7f};

// Values from the driver's enums.
constexpr int kOptionErrorLog = 5;
constexpr int kOptionErrorLogBytes = 6;
constexpr int kMaxDynamicSharedBytes = 8;
constexpr CudaDriver::Status kOutOfMemory = 2;
constexpr CudaDriver::Status kIllegalAddress = 700;

// After a failure the worker is replaced, which frees whatever it held on the GPU.
void check(const CudaDriver& driver, CudaDriver::Status status, const char* action) {
  if (status == 0) return;
  const char* name = status == kIllegalAddress ? reason::kOutOfBounds
                     : status == kOutOfMemory  ? reason::kMemory
                                               : reason::kCrash;
  throw Rejected(name, fmt::format("{} gives {}", action, driver.explain(status)));
}

// All of a launch's arrays in one allocation.
class ArrayImage {
 public:
  ArrayImage(const ArgumentLayout& layout, const Launch& launch) : layout_(layout), launch_(launch) {
    bytes.assign(kMargin, kMarginFill);
    for (int index = 0; index < std::ssize(layout.arrays); ++index) {
      const ArrayGeometry& geometry = geometries_.emplace_back(layout.arrays[index], launch, false);
      offsets_.push_back(bytes.size());
      bytes.resize(bytes.size() + (geometry.bytes() / kMargin + 2) * kMargin, kMarginFill);
      store_array(layout, index, launch, geometry, &bytes[offsets_.back()]);
    }
  }

  std::vector<std::byte> argument_block(CudaDriver::Address base) const {
    std::vector<std::byte> block(layout_.block_bytes);
    store_values(layout_, launch_, block.data());
    for (std::size_t index = 0; index < offsets_.size(); ++index) {
      geometries_[index].describe(base + offsets_[index], &block[layout_.arrays[index].offset]);
    }
    return block;
  }

  std::vector<Argument> changes() const {
    std::vector<Argument> outputs;
    const auto intact = [&](std::size_t offset) {
      return std::ranges::count(std::span(bytes).subspan(offset, kMargin), kMarginFill) == kMargin;
    };
    for (int index = 0; index < std::ssize(offsets_); ++index) {
      if (!intact(offsets_[index] + geometries_[index].bytes()) || !intact(offsets_[index] - kMargin)) {
        throw Rejected(reason::kOutOfBounds, fmt::format("it writes next to '{}'", layout_.arrays[index].name));
      }
      load_changes(layout_, index, launch_, geometries_[index], &bytes[offsets_[index]], outputs);
    }
    return outputs;
  }

  std::vector<std::byte> bytes;

 private:
  const ArgumentLayout& layout_;
  const Launch& launch_;
  std::vector<ArrayGeometry> geometries_;
  std::vector<std::size_t> offsets_;
};

std::vector<Argument> run_launch(const CudaDriver& driver, void* function, const Job& job, const Launch& launch) {
  LaunchBounds bounds = job.gpu->bounds(job.layout, launch.dim);
  if (bounds.threads == 0) return {};

  ArrayImage image(job.layout, launch);
  CudaDriver::Address base = 0;
  check(driver, driver.allocate(&base, image.bytes.size()), "allocating");
  check(driver, driver.copy_to_device(base, image.bytes.data(), image.bytes.size()), "copying to the GPU");
  std::vector<std::byte> block = image.argument_block(base);
  std::vector<void*> parameters = {bounds.bytes.data()};
  for (const int offset : job.layout.parameter_offsets) parameters.push_back(&block[offset]);

  check(driver,
        driver.launch(function, GpuKernel::blocks(bounds), 1, 1, GpuKernel::kBlockSize, 1, 1, job.gpu->shared_bytes,
                      nullptr, parameters.data(), nullptr),
        "launching");
  check(driver, driver.synchronize(), "running");
  check(driver, driver.copy_to_host(image.bytes.data(), base, image.bytes.size()), "copying from the GPU");
  check(driver, driver.release(base), "freeing");
  return image.changes();
}

void* load_module(const CudaDriver& driver, const std::string& ptx) {
  std::array<char, 4096> log{};
  std::array options = {kOptionErrorLog, kOptionErrorLogBytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes numbers in the place of pointers.
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  void* module = nullptr;
  const auto status = driver.load_module(&module, ptx.c_str(), options.size(), options.data(), values.data());
  if (status == 0) return module;
  throw Rejected(reason::kBadIr, fmt::format("{} refuses the PTX with {}: {}", driver.describe_device(),
                                             driver.explain(status), log.data()));
}

Reply run_job(const CudaDriver& driver, const Job& job) {
  Reply reply;
  try {
    void* module = load_module(driver, job.code);
    void* function = nullptr;
    const std::string name = job.layout.kernel_name + "_cuda_kernel_forward";
    if (driver.get_function(&function, module, name.c_str()) != 0) {
      throw Rejected(reason::kBadIr, "the PTX has no entry " + name);
    }
    // Above 48 KB a kernel gets shared memory only by asking.
    check(driver, driver.set_function_attribute(function, kMaxDynamicSharedBytes, job.gpu->shared_bytes),
          "asking for shared memory");
    for (const Launch& launch : job.launches) {
      reply.outcome.examples.push_back({{}, run_launch(driver, function, job, launch)});
    }
    check(driver, driver.unload_module(module), "unloading");
  } catch (const Rejected& rejected) {
    reply.outcome.rejection = rejected.rejection();
    reply.retire = true;
  }
  return reply;
}

}  // namespace

void serve_cuda(const Channel& channel) {
  const CudaDriver driver;
  driver.open_context();
  announce_ready(channel);
  while (const std::optional<std::string> message = channel.receive()) {
    const Job job = decode<Job>(*message);
    alarm(static_cast<unsigned>(std::ceil(job.limits.cpu_seconds)));
    const Reply reply = run_job(driver, job);
    alarm(0);
    channel.send(encode(reply));
  }
}

}  // namespace kgen::run

namespace kgen {

std::string describe_gpu() { return run::CudaDriver().describe_device(); }

struct CudaRunner::State {
  RunLimits limits;
  std::mutex turn;
  run::WorkerPool pool{run::kCudaRole};
};

CudaRunner::CudaRunner(RunLimits limits) : state_(std::make_unique<State>()) {
  state_->limits = limits;
  state_->pool.give_back(state_->pool.start());
}

CudaRunner::~CudaRunner() = default;

std::optional<Rejection> CudaRunner::check_examples(const CudaKernel& kernel, const KernelSignature& signature,
                                                    const std::vector<Example>& examples) {
  if (std::ranges::any_of(examples, [](const Example& example) { return !example.launch.objects.empty(); }))
    return Rejection{run::reason::kUnsupported, "kgen does not build meshes, BVHs or hash grids on a GPU"};
  const std::scoped_lock lock(state_->turn);
  return run::replay(state_->pool,
                     {.limits = state_->limits,
                      .code = std::string(kernel.ptx),
                      .gpu = run::GpuKernel{kernel.cooperative, kernel.shared_bytes}},
                     signature, examples);
}

}  // namespace kgen
