#include "cuda/checks/streams.h"

#include <fmt/core.h>

namespace kgen::cuda {
namespace {

template <typename Clock>
void catch_up(Clock& clock, const Clock& other) {
  for (const auto& [stream, time] : other) clock[stream] = std::max(clock[stream], time);
}

}  // namespace

// The default stream and the blocking ones wait for each other.
Streams::Clock& Streams::enqueue(std::uint32_t stream) {
  Clock& clock = streams_[stream];
  catch_up(clock, host_);
  if (stream % 2 == 0) catch_up(clock, streams_[0]);
  for (const auto& [other, theirs] : streams_) {
    if (stream != 0) break;
    if (other % 2 == 0) catch_up(clock, theirs);
  }
  clock[stream] = ++now_;
  return clock;
}

void Streams::step_streams(const StreamStep& step) {
  const auto stream = static_cast<std::uint32_t>(step.stream == 1 ? 0 : step.stream);
  is_active_ = is_active_ || step.kind == StreamStep::Create;
  if (!is_active_) return;
  if (step.kind == StreamStep::Enqueue) enqueue(running_ = stream);
  if (step.kind == StreamStep::Record) events_[step.event] = enqueue(stream);
  if (step.kind == StreamStep::FollowEvent) catch_up(enqueue(stream), events_[step.event]);
  if (step.kind == StreamStep::AwaitEvent) catch_up(host_, events_[step.event]);
  if (step.kind == StreamStep::AwaitStream) catch_up(host_, enqueue(stream));
  if (step.kind == StreamStep::AwaitAll) {
    settled_ = ++now_;
    host_.clear();
    streams_.clear();
    events_.clear();
  }
}

bool Streams::comes_before(run::Touch earlier, std::uint32_t stream, bool, bool) const {
  if (earlier.time < settled_ || earlier.thread == stream) return true;
  const Clock& clock = streams_.at(stream);
  const auto known = clock.find(earlier.thread);
  return known != clock.end() && earlier.time <= known->second;
}

void Streams::use_by_host(const Use& use) {
  if (use.site.access == Access::Read) this->use(use);
}

void Streams::store_by_host(const Use& use) { this->use(use); }

void Streams::note(Use use) {
  const Site& site = use.site;
  const bool changes =
      site.access != Access::Read && std::memcmp(use.region->data + use.offset(), use.stored, use.bytes) != 0;
  // Kernels on two streams may signal to each other.
  if (!changes && (site.acquires || site.is_volatile)) return;
  const Access access = site.signals ? Access::Atomic : site.access;
  const auto conflict =
      histories_.try_emplace(use.region->id, false)
          .first->second.note(*this, {running_, now_, device_.line()}, access, use.offset(), use.bytes, changes);
  if (!conflict) return;
  device_.fail(reason::kRace,
               fmt::format("{} offset {} of {}, which line {} {} on another stream, with no event or wait between",
                           run::verb_of(access), conflict->offset, use.region->name, conflict->earlier.site,
                           run::verb_of(conflict->access)));
}

}  // namespace kgen::cuda
