#include "cuda/machine/driver.h"

#include <fmt/core.h>

#include <cstring>

#include "cuda/machine/requests.h"

namespace kgen::cuda {
namespace {

constexpr std::size_t kMaxLocalBytes = 512 << 10;
constexpr std::size_t kMaxDetailBytes = 4096;
constexpr std::uint64_t kMaxThreads = std::uint64_t{1} << 32;
constexpr std::size_t kStepsPerRequest = 256;
constexpr std::size_t kStepsPerLaunch = 2048;
constexpr std::size_t kBytesPerStep = 256;

class Driver {
 public:
  Driver(Device& device, const run::Channel& host) : device_(device), host_(host) {}

  void answer_one() {
    Request request;
    receive(&request, sizeof(request));
    require_sane(request.index() < std::variant_size_v<Request>);
    const Reply reply = std::visit([this](const auto& each) { return answer(each); }, request);
    take_steps(kStepsPerRequest);
    require_sane(send_bytes(host_, &reply, sizeof(reply)));
  }

 private:
  // The host also leaves without a word if a copy finds its own memory invalid.
  void require_sane(bool holds) const {
    if (!holds) device_.fail(reason::kCrash, "uses an invalid address");
  }
  void receive(void* to, std::size_t bytes) const { require_sane(receive_bytes(host_, to, bytes)); }

  void take_steps(std::size_t steps) const {
    common::registers()->steps_left -= static_cast<std::int64_t>(steps);
    if (common::registers()->steps_left < 0) device_.run_out_of_steps();
  }

  template <typename Row>
  Reply transfer(const request::Transfer& transfer, const Row& do_row) {
    device_.tell(&Observer::step_streams, StreamStep{StreamStep::Enqueue, transfer.stream});
    for (std::size_t row = 0; row < transfer.rows; ++row) {
      do_row(row);
      take_steps(1 + transfer.bytes / kBytesPerStep);
    }
    if (transfer.waits != 0)
      device_.tell(&Observer::step_streams, StreamStep{StreamStep::AwaitStream, transfer.stream});
    return {};
  }

  Reply answer(const request::Allocate& wanted) {
    return {device_.allocate(wanted.bytes, wanted.mapped != 0 ? Space::Mapped : Space::Global).start};
  }

  Reply answer(const request::Release& release) {
    device_.tell(&Observer::step_streams, StreamStep{StreamStep::AwaitAll});
    return {device_.release(release.address) ? 1U : 0U};
  }

  Reply answer(const request::Copy& copy) {
    const std::size_t bytes = copy.transfer.bytes;
    require_sane(is_on_device(copy.from) || is_on_device(copy.to));
    return transfer(copy.transfer, [&](std::size_t row) {
      const Address to = copy.to + row * copy.to_pitch;
      const std::byte* source =
          is_on_device(copy.from) ? device_.read_for_host(copy.from + row * copy.from_pitch, bytes) : nullptr;
      if (!is_on_device(copy.to)) {
        require_sane(send_bytes(host_, source, bytes));
      } else {
        device_.write_for_host(to, bytes, [&](std::byte* values) {
          source != nullptr ? static_cast<void>(std::memcpy(values, source, bytes)) : receive(values, bytes);
        });
      }
      if (std::min(copy.from, copy.to) < Memory::kFirstWindow) device_.tell(&Observer::copy_with_host, bytes);
    });
  }

  Reply answer(const request::Fill& fill) {
    const std::size_t bytes = fill.transfer.bytes;
    return transfer(fill.transfer, [&](std::size_t row) {
      device_.write_for_host(fill.to + row * fill.pitch, bytes,
                             [&](std::byte* values) { std::memset(values, fill.value, bytes); });
    });
  }

  Reply answer(const request::Describe& question) {
    const Region* region = device_.memory().find(question.address);
    if (region == nullptr || question.address - region->start >= region->size) return {};
    return {region->space == Space::Mapped ? 3U : 2U, region->size};
  }

  // The limits of compute capability 8.0.
  void check(const Launch& launch, std::size_t allowed_shared_bytes) const {
    const auto require = [this](bool holds, const auto&... problem) {
      if (!holds)
        device_.fail(reason::kInvalidLaunch, "launches " + (std::string() + ... + fmt::format("{}", problem)));
    };
    const auto text = [](run::simt::Dim3 size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); };
    const auto& [kernel, grid, block, shared_bytes, cooperative] = launch;
    const std::uint32_t most = std::min(run::kMaxBlockSize, kernel->max_threads);
    require(grid.x > 0 && grid.y > 0 && grid.z > 0 && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535,
            "a grid of ", text(grid), " blocks, where each side must be from 1 to 2147483647 x 65535 x 65535");
    require(block.x <= most && block.y <= most && block.z <= 64 && block.count() > 0 && block.count() <= most,
            "blocks of ", text(block), " threads, where the kernel allows 1 to ", most, " in all, and 64 along z");
    require(kernel->shared_bytes <= Device::kDefaultSharedBytes, "a kernel with ", kernel->shared_bytes,
            " bytes of static shared memory, where ", Device::kDefaultSharedBytes, " are allowed");
    const std::size_t allowed = std::min(allowed_shared_bytes, Device::kMaxSharedBytes - kernel->shared_bytes);
    require(shared_bytes <= allowed, "blocks with ", shared_bytes,
            " bytes of dynamic shared memory, where the kernel's attribute allows ", allowed);
    require(kernel->local_bytes <= kMaxLocalBytes, "a kernel with ", kernel->local_bytes, " bytes of local memory");
    if (grid.count() >= kMaxThreads / block.count())
      device_.fail(reason::kTimeout, "launches over four billion threads");
  }

  Reply answer(const request::Start& start) {
    const auto& kernels = device_.executable().kernels;
    require_sane(start.kernel < kernels.size());
    const Kernel& kernel = std::next(kernels.begin(), static_cast<std::ptrdiff_t>(start.kernel))->second;
    const Launch launch{&kernel, start.grid, start.block, start.shared_bytes, start.cooperative != 0};
    check(launch, start.allowed_shared_bytes);
    take_steps(kStepsPerLaunch);
    std::vector<std::byte> parameters(kernel.parameter_bytes());
    receive(parameters.data(), parameters.size());
    device_.tell(&Observer::step_streams, StreamStep{StreamStep::Enqueue, start.stream});
    device_.launch(launch, parameters.data());
    std::fflush(stdout);
    return {};
  }

  Reply answer(const StreamStep& step) {
    device_.tell(&Observer::step_streams, step);
    return {};
  }

  Reply answer(const request::End& end) {
    require_sane(end.reason < request::kReasons.size());
    std::string text(std::min(end.bytes, kMaxDetailBytes), '\0');
    receive(text.data(), text.size());
    device_.end(std::string(request::kReasons[end.reason]),
                end.reason == 0 ? "" : fmt::format("line {}: {}", std::max(device_.line(), 1U), text));
  }

  Reply answer(const request::Fault& fault) {
    device_.tell(&Observer::fault, fault.address);
    require_sane(false);
    return {};
  }

  Device& device_;
  const run::Channel& host_;
};

}  // namespace

void serve_host(Device& device, const run::Channel& host) {
  for (Driver driver(device, host);;) driver.answer_one();
}

}  // namespace kgen::cuda
