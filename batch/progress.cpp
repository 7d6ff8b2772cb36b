#include "batch/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace kgen {
namespace {

constexpr double kBarSeconds = 0.1;
constexpr double kLineSeconds = 5;
constexpr std::string_view kClearLine = "\r\x1b[K";

double megabytes(std::uint64_t bytes) { return static_cast<double>(bytes) / kMegabyte; }

double fraction_of(Goal goal, Amount amount) {
  const double fraction = goal.bytes > 0 ? megabytes(amount.bytes) / megabytes(goal.bytes)
                                         : static_cast<double>(amount.records) / static_cast<double>(goal.records);
  return std::min(fraction, 1.0);
}

std::string clock_text(double seconds) {
  const auto total = std::llround(std::min(seconds, 1e12));
  if (total < 3600) return fmt::format("{}:{:02}", total / 60, total % 60);
  return fmt::format("{}:{:02}:{:02}", total / 3600, total / 60 % 60, total % 60);
}

bool stderr_is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) && (!kind || std::string_view(kind) != "dumb");
}

// Never wider than the terminal: a line that wraps cannot be drawn over.
std::string with_bar(const std::string& line, double fraction) {
  winsize size{};
  const int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  const int width = std::min(30, columns - 4 - static_cast<int>(line.size()));
  if (width < 5) return line.substr(0, columns - 1);
  return fmt::format("[{:-<{}}] {}", std::string(static_cast<std::size_t>(fraction * width), '#'), width, line);
}

// Not fmt::print, which throws: a log that cannot be written is no reason to end the job.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

std::string progress_line(Goal goal, Amount start, Amount now, double seconds) {
  const double done = fraction_of(goal, now);
  const double gained = done - fraction_of(goal, start);
  const std::string size =
      goal.bytes > 0
          ? fmt::format("{:.1f}/{:.1f} MB  {} records", megabytes(now.bytes), megabytes(goal.bytes), now.records)
          : fmt::format("{:.1f} MB  {}/{} records", megabytes(now.bytes), now.records, goal.records);
  return fmt::format("{}%  {}  {:.2f} MB/s  {} left", static_cast<int>(done * 100), size,
                     megabytes(now.bytes - start.bytes) / seconds,
                     gained > 0 ? clock_text(seconds * (1 - done) / gained) : "?");
}

Progress::Progress(Goal goal, Amount start, bool quiet)
    : goal_(goal), start_(start), quiet_(quiet), terminal_(stderr_is_terminal()) {
  if (!quiet_ && start.records > 0) {
    show(fmt::format("Resuming after {} records ({:.1f} MB).\n", start.records, megabytes(start.bytes)));
  }
}

Progress::~Progress() {
  if (terminal_ && !quiet_) show(std::string(kClearLine));
}

void Progress::update(Amount now) {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  const bool last = fraction_of(goal_, now) == 1;
  if (quiet_ || (seconds < next_report_ && !last)) return;
  next_report_ = seconds + (terminal_ ? kBarSeconds : kLineSeconds);
  const std::string line = progress_line(goal_, start_, now, seconds);
  show(terminal_ ? std::string(kClearLine) + with_bar(line, fraction_of(goal_, now)) : line + "\n");
}

}  // namespace kgen
