// kgen sends a worker the HeaderSet of a source and a channel. On that channel a fork of the worker takes the Source,
// answers with a Run, and then serves attempts. When the fork has ended, the worker sends its status.
#pragma once

#include "cuda/run.h"
#include "extractor/run/wire.h"

namespace kgen::cuda {

inline constexpr std::string_view kRole = "program";

auto members(run::Is<Limits> auto& it) { return std::tie(it.steps, it.cpu_seconds, it.memory_mb); }
auto members(run::Is<Run> auto& it) { return std::tie(it.reason, it.detail, it.cost); }
auto members(run::Is<DeviceTarget> auto& it) { return std::tie(it.arch, it.opt_level); }
auto members(run::Is<Source> auto& it) { return std::tie(it.text, it.entry, it.optimize, it.limits, it.emitted_for); }
auto members(run::Is<Cost> auto& it) {
  return std::tie(it.launches, it.sectors_read, it.sectors_written, it.shared_accesses, it.bank_conflicts, it.atomics,
                  it.arithmetic, it.instructions, it.barriers, it.divergent_branches, it.host_work);
}

}  // namespace kgen::cuda
