#include "cuda/machine/device_calls.h"

#include <fmt/core.h>

#include <cstring>

#include "cuda/machine/device.h"
#include "cuda/machine/printing.h"
#include "extractor/run/c_runtime.h"

namespace kgen::cuda {
namespace {

using run::runtime_symbol;
using Number = std::uint32_t;

const Site& site(Number number) { return Device::current().executable().sites[number]; }

// A piece at a time, each as wide as the site's alignment allows.
void copy_in_pieces(Address to, Address from, std::size_t bytes, Number read) {
  const Site& source = site(read);
  const bool backwards = to > from && to - from < bytes;
  std::array<std::byte, 16> piece{};
  for (std::size_t done = 0; done < bytes; done += source.bytes) {
    const std::size_t at = backwards ? bytes - done - source.bytes : done;
    std::memcpy(piece.data(), Device::current().load(from + at, source), source.bytes);
    Device::current().store(to + at, piece.data(), site(read + 1));
  }
}

void fill_in_pieces(Address to, int byte, std::size_t bytes, Number write) {
  std::array<std::byte, 16> piece{};
  piece.fill(static_cast<std::byte>(byte));
  for (std::size_t at = 0; at < bytes; at += site(write).bytes)
    Device::current().store(to + at, piece.data(), site(write));
}

void leave_local(std::int64_t offset, std::size_t size, Number number) {
  registers.site = number;
  Device::current().tell(&Observer::leave_local, offset, size);
}

std::byte local_fill() {
  std::byte fill = kUnsetByte;
  Device::current().tell(&Observer::fill_local, fill);
  return fill;
}

void read_unset(Number number) {
  registers.site = number;
  Device::current().tell(&Observer::read_unset_local);
}

void refuse_call(Number number) {
  registers.site = number;
  Device::current().fail(reason::kCrash, "calls through a pointer to no function of that type");
}

void fail_assertion(Address test) {
  Device::current().fail(reason::kCrash,
                         fmt::format("fails the assertion `{}`", device_string(Device::current(), test)));
}

void refuse(Address name) {
  Device::current().fail(reason::kUnsupported,
                         fmt::format("uses `{}`, which kgen cannot run", std::bit_cast<const char*>(name)));
}

}  // namespace

std::vector<run::RuntimeSymbol> device_calls() {
  // clang-format off
  return {
      runtime_symbol(hook::kLoad, +[](Address address, Number number) { return Device::current().load(address, site(number)); }),
      runtime_symbol(hook::kPeek, +[](Address address, Number number) { return Device::current().peek(address, site(number)); }),
      runtime_symbol(hook::kStore, +[](Address address, const std::byte* value, Number number) {
        Device::current().store(address, value, site(number));
      }),
      runtime_symbol(hook::kCopy, copy_in_pieces),
      runtime_symbol(hook::kFill, fill_in_pieces),
      runtime_symbol(hook::kPtx, +[](Number number, std::uint64_t* operands) {
        ptx::execute(Device::current().executable().statements[number], operands, Device::current());
      }),
      runtime_symbol(hook::kAddLocal, +[](std::byte* start, std::size_t bytes) { Device::current().locals().emplace_back(start, bytes); }),
      runtime_symbol(hook::kCountLocals, +[] { return Device::current().locals().size(); }),
      runtime_symbol(hook::kKeepLocals, +[](std::size_t count) { Device::current().locals().resize(count); }),
      runtime_symbol(hook::kBadCall, refuse_call),
      runtime_symbol(hook::kLeaveLocal, leave_local),
      runtime_symbol(hook::kLocalFill, local_fill),
      runtime_symbol(hook::kReadUnset, read_unset),
      runtime_symbol(hook::kOutOfSteps, +[] { Device::current().run_out_of_steps(); }),
      runtime_symbol(hook::kUnsupported, refuse),
      runtime_symbol("vprintf", +[](Address format, Address values) { return print(Device::current(), format, values); }),
      runtime_symbol("__assertfail", fail_assertion),
      runtime_symbol("malloc", +[](std::size_t bytes) { return Device::current().allocate(bytes, Space::Mapped).start; }),
      runtime_symbol("free", +[](Address address) { Device::current().release(address); }),
  };
  // clang-format on
}

}  // namespace kgen::cuda
