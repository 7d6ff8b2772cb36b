// The worker that holds the CUDA driver. It tells faults of the code from those of the machine.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "extractor/run/cuda_driver.h"
#include "extractor/run/job.h"
#include "extractor/run/rejected.h"

namespace kgen::run {
namespace {

constexpr std::size_t kMargin = 256;  // Around each array. It is also the alignment that CUDA's allocator gives.
constexpr std::byte kMarginFill{0x7f};
constexpr int kStartSeconds = 60;
constexpr int kCompileTimeFactor = 10;  // The driver compiles PTX on the CPU, which may be busy too.

// Values from the driver's enums.
constexpr int kOptionErrorLog = 5;
constexpr int kOptionErrorLogBytes = 6;
constexpr int kMaxThreadsPerBlock = 0;
constexpr int kMaxDynamicSharedBytes = 8;
constexpr CudaDriver::Status kInvalidValue = 1;
constexpr CudaDriver::Status kOutOfMemory = 2;
constexpr CudaDriver::Status kNotFound = 500;

// What a status means from a call that loads or runs the code. The names are those after CUDA_ERROR_.
const char* reason_for(CudaDriver::Status status) {
  switch (status) {
    case 200:  // INVALID_IMAGE
    case 218:  // INVALID_PTX
    case 225:  // UNSUPPORTED_DEVSIDE_SYNC
    case 300:  // INVALID_SOURCE
    case 302:  // SHARED_OBJECT_SYMBOL_NOT_FOUND
      return reason::kBadIr;
    case 209:  // NO_BINARY_FOR_GPU
    case 222:  // UNSUPPORTED_PTX_VERSION
      return reason::kGpuUnsuitable;
    case 700:  // ILLEGAL_ADDRESS
      return reason::kOutOfBounds;
    case 702:  // LAUNCH_TIMEOUT
      return reason::kTimeout;
    case kInvalidValue:
    case 701:  // LAUNCH_OUT_OF_RESOURCES
    case 710:  // ASSERT
    case 714:  // HARDWARE_STACK_ERROR
    case 715:  // ILLEGAL_INSTRUCTION
    case 716:  // MISALIGNED_ADDRESS
    case 717:  // INVALID_ADDRESS_SPACE
    case 718:  // INVALID_PC
    case 719:  // LAUNCH_FAILED
    case 721:  // TENSOR_MEMORY_LEAK
    case 912:  // INVALID_CLUSTER_SIZE
      return reason::kCrash;
    default: return reason::kGpuUnavailable;
  }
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

// One job's code on the GPU. After a failure the worker is replaced, which frees whatever it held there.
class DriverKernel {
 public:
  DriverKernel(const CudaDriver& driver, const Job& job) : driver_(driver), job_(job) {
    load_module();
    const std::string name = job.layout.kernel_name + "_cuda_kernel_forward";
    const CudaDriver::Status found = driver.get_function(&function_, module_, name.c_str());
    if (found == kNotFound) throw Rejected(reason::kBadIr, "the PTX has no entry " + name);
    check_code(found, "loading");
    choose_block_size();
    ask_for_shared_memory();
  }

  std::vector<Argument> run(const Launch& launch) const {
    LaunchBounds bounds = job_.gpu->bounds(job_.layout, launch.dim);
    if (bounds.threads == 0) return {};

    ArrayImage image(job_.layout, launch);
    CudaDriver::Address base = 0;
    check_machine(driver_.allocate(&base, image.bytes.size()), "allocating");
    check_machine(driver_.copy_to_device(base, image.bytes.data(), image.bytes.size()), "copying to the GPU");
    std::vector<std::byte> block = image.argument_block(base);
    std::vector<void*> parameters = {bounds.bytes.data()};
    for (const int offset : job_.layout.parameter_offsets) parameters.push_back(&block[offset]);
    parameters.push_back(nullptr);  // The driver reads as many as the code declares.

    const auto blocks = static_cast<unsigned>((bounds.threads + block_size_ - 1) / block_size_);
    check_code(driver_.launch(function_, blocks, 1, 1, block_size_, 1, 1, job_.gpu->shared_bytes, nullptr,
                              parameters.data(), nullptr),
               "launching");
    check_code(driver_.synchronize(), "running");
    check_machine(driver_.copy_to_host(image.bytes.data(), base, image.bytes.size()), "copying from the GPU");
    check_machine(driver_.release(base), "freeing");
    return image.changes();
  }

  void unload() const { check_machine(driver_.unload_module(module_), "unloading"); }

 private:
  void load_module() {
    std::array<char, 4096> log{};
    std::array options = {kOptionErrorLog, kOptionErrorLogBytes};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes numbers in the place of pointers.
    std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
    const auto status = driver_.load_module(&module_, job_.code.c_str(), options.size(), options.data(), values.data());
    if (status == 0) return;
    throw Rejected(blame(status), fmt::format("{} refuses the PTX with {}: {}", driver_.describe_device(),
                                              driver_.explain(status), log.data()));
  }

  // launch_bounds lowers the most. Tiles are compiled for a whole block, but other kernels run in one of any size.
  void choose_block_size() {
    int most = 0;
    check_machine(driver_.get_function_attribute(&most, kMaxThreadsPerBlock, function_), "asking for the block size");
    block_size_ = std::clamp<unsigned>(most, 1, GpuKernel::kBlockSize);
    if (job_.gpu->cooperative && block_size_ < GpuKernel::kBlockSize) {
      throw Rejected(reason::kBlockTooSmall,
                     fmt::format("its launch bounds allow {} threads in a block, and its tiles are laid out for {}",
                                 most, GpuKernel::kBlockSize));
    }
  }

  // Above 48 KB a kernel gets shared memory only by asking.
  void ask_for_shared_memory() const {
    const auto status = driver_.set_function_attribute(function_, kMaxDynamicSharedBytes, job_.gpu->shared_bytes);
    if (status == kInvalidValue) {
      throw Rejected(reason::kGpuUnsuitable, driver_.describe_device() + " has too little shared memory");
    }
    check_machine(status, "asking for shared memory");
  }

  // The GPU's memory may be another program's. If all that the code is allowed is free, the code wants more.
  const char* blame(CudaDriver::Status status) const {
    if (status != kOutOfMemory) return reason_for(status);
    CudaDriver::Address unused = 0;
    const bool has_room = driver_.allocate(&unused, static_cast<std::size_t>(job_.limits.memory_mb) << 20) == 0;
    return has_room ? reason::kMemory : reason::kGpuUnavailable;
  }

  void check_code(CudaDriver::Status status, const char* action) const {
    if (status != 0) throw Rejected(blame(status), fmt::format("{} gives {}", action, driver_.explain(status)));
  }

  // For calls in which the code has no part.
  void check_machine(CudaDriver::Status status, const char* action) const {
    if (status != 0)
      throw Rejected(reason::kGpuUnavailable, fmt::format("{} gives {}", action, driver_.explain(status)));
  }

  const CudaDriver& driver_;
  const Job& job_;
  void* module_ = nullptr;
  void* function_ = nullptr;
  unsigned block_size_ = 0;
};

Reply run_on_gpu(const CudaDriver& driver, const Job& job) {
  // The driver would call such PTX invalid.
  if (!driver.suits(job.code)) {
    return {{Rejection{reason::kGpuUnsuitable, driver.describe_device() + " is not of the PTX's architecture"}}};
  }
  const auto seconds = static_cast<unsigned>(std::ceil(job.limits.cpu_seconds));
  Reply reply;
  try {
    alarm(kCompileTimeFactor * seconds);
    const DriverKernel kernel(driver, job);
    alarm(seconds);
    for (const Launch& launch : job.launches) reply.outcome.examples.push_back({{}, kernel.run(launch)});
    kernel.unload();
  } catch (const Rejected& rejected) {
    reply.outcome.rejection = rejected.rejection();
    reply.retire = true;
  }
  return reply;
}

}  // namespace

void serve_cuda(const Channel& channel) {
  alarm(kStartSeconds);
  const CudaDriver driver;
  driver.open_context();
  alarm(0);
  announce_ready(channel);
  while (const std::optional<std::string> message = channel.receive()) {
    const Reply reply = run_on_gpu(driver, decode<Job>(*message));
    alarm(0);
    channel.send(encode(reply));
  }
}

}  // namespace kgen::run
