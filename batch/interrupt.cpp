#include "batch/interrupt.h"

#include <unistd.h>

#include <atomic>

namespace kgen {
namespace {

std::atomic<bool> signalled = false;

void on_signal(int number) {
  // Schedulers and `timeout` send SIGTERM more than once, and follow it with SIGKILL themselves.
  if (signalled.exchange(true) && number == SIGINT) _exit(kInterruptedStatus);
}

}  // namespace

InterruptWatch::InterruptWatch() {
  signalled = false;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &earlier_interrupt_);
  sigaction(SIGTERM, &action, &earlier_terminate_);
}

InterruptWatch::~InterruptWatch() {
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
}

bool InterruptWatch::interrupted() const { return signalled; }

}  // namespace kgen
