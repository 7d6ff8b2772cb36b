#include "extractor/run/worker_pool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <new>
#include <set>
#include <thread>
#include <vector>

#include "extractor/run/rejected.h"

namespace kgen::run {
namespace {

constexpr std::string_view kWorkerFlag = "--internal-worker";
constexpr std::string_view kReady = "ready";
constexpr int kChannelDescriptor = 3;
constexpr std::string_view kSearchPaths[] = {"LD_LIBRARY_PATH", "HOME", "XDG_CACHE_HOME", "VIRTUAL_ENV",
                                             "CONDA_PREFIX"};

// The roles that main() has offered. Starting a program without the hook would run all of it again.
std::set<std::string, std::less<>>& offered_roles() {
  static std::set<std::string, std::less<>> roles;
  return roles;
}

// Only what a worker needs: the code that it runs has no business with the user's other variables.
std::vector<std::string> worker_environment() {
  // glibc picks its sin and exp by the CPU, and those that fuse multiply and add differ in the last bit.
  // Without the last comma, glibc 2.36 reads past the end of the value.
  std::vector<std::string> kept = {"GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    if (std::ranges::count(kSearchPaths, name) > 0 || name.starts_with("KGEN_") || name.starts_with("CUDA_") ||
        name.ends_with("SAN_OPTIONS")) {
      kept.emplace_back(*entry);
    }
  }
  return kept;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::unique_ptr<Worker> spawn(const std::string& role) {
  auto [ours, theirs] = Channel::connected_pair();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, theirs.descriptor(), kChannelDescriptor);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, standard, "/dev/null", O_RDWR, 0);
  }

  // Ctrl-C and a scheduler's warnings go to the whole process group. They are for kgen, which needs its workers
  // while it winds down.
  sigset_t blocked;
  sigset_t all;
  sigemptyset(&blocked);
  sigfillset(&all);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&blocked, number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = {"kgen", std::string(kWorkerFlag), role, std::to_string(getpid())};
  std::vector<std::string> environment = worker_environment();
  pid_t process = 0;
  const int failure = posix_spawn(&process, "/proc/self/exe", &files, &attributes, c_strings(arguments).data(),
                                  c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throw Error(fmt::format("cannot start a worker process: {}", std::strerror(failure)));
  return std::make_unique<Worker>(process, std::move(ours));
}

// A worker must not hold kgen's locks and files.
void close_inherited_files() {
  if (syscall(SYS_close_range, kChannelDescriptor + 1, ~0U, 0) == 0) return;
  const long limit = std::min(sysconf(_SC_OPEN_MAX), 1L << 16);
  for (int descriptor = kChannelDescriptor + 1; descriptor < limit; ++descriptor) close(descriptor);
}

}  // namespace

int Worker::stop() {
  if (process_ > 0) {
    kill(process_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process_, &status_, 0));
    process_ = 0;
  }
  return status_;
}

// Linux sends the parent-death signal when the *thread* that started a process ends, and a thread pool's threads come
// and go. So one thread, which lasts as long as the pool, starts every worker.
struct WorkerPool::State {
  std::string role;
  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::packaged_task<std::unique_ptr<Worker>()>> orders;
  bool closing = false;
  std::vector<std::unique_ptr<Worker>> idle;
  std::thread spawner;

  std::future<std::unique_ptr<Worker>> order() {
    const std::scoped_lock lock(mutex);
    if (!spawner.joinable()) spawner = std::thread([this] { take_orders(); });
    wake.notify_one();
    return orders.emplace_back([this] { return spawn(role); }).get_future();
  }

  void take_orders() {
    std::unique_lock lock(mutex);
    for (;;) {
      wake.wait(lock, [&] { return closing || !orders.empty(); });
      if (closing) return;
      orders.front()();
      orders.pop_front();
    }
  }
};

WorkerPool::WorkerPool(std::string_view role) : state_(std::make_unique<State>()) { state_->role = role; }

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->idle.clear();
    state_->closing = true;
  }
  state_->wake.notify_one();
  if (state_->spawner.joinable()) state_->spawner.join();
}

std::unique_ptr<Worker> WorkerPool::start() {
  State& state = *state_;
  if (!offered_roles().contains(state.role)) throw InternalError("main() does not serve the role " + state.role);
  for (int attempt = 1;; ++attempt) {
    std::unique_ptr<Worker> worker = state.order().get();
    const std::optional<std::string> greeting = worker->channel().receive();
    if (greeting == kReady) return worker;
    if (greeting) throw Error(*greeting);
    if (attempt == kMostAttempts) throw Error("a worker could not start: " + explain_death(worker->stop()).detail);
  }
}

std::unique_ptr<Worker> WorkerPool::borrow() {
  {
    const std::scoped_lock lock(state_->mutex);
    if (!state_->idle.empty()) {
      std::unique_ptr<Worker> worker = std::move(state_->idle.back());
      state_->idle.pop_back();
      return worker;
    }
  }
  return start();
}

void WorkerPool::give_back(std::unique_ptr<Worker> worker) {
  const std::scoped_lock lock(state_->mutex);
  state_->idle.push_back(std::move(worker));
}

void serve_role(int argc, char** argv, std::string_view role, void (*serve)(const Channel&)) {
  offered_roles().emplace(role);
  if (argc != 4 || argv[1] != kWorkerFlag || argv[2] != role) return;
  die_with(static_cast<pid_t>(std::strtol(argv[3], nullptr, 10)));
  prctl(PR_SET_NAME, "kgen-worker");
  close_inherited_files();
  std::set_new_handler([] { _exit(kOutOfMemoryStatus); });
  // Each kernel needs about the memory that the last one freed, so handing it back would only cost page faults.
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  const Channel channel(kChannelDescriptor);
  try {
    serve(channel);
    _exit(0);
  } catch (const std::bad_alloc&) {
    _exit(kOutOfMemoryStatus);
  } catch (const Error& error) {
    channel.send(error.what());
    _exit(1);
  }
}

void announce_ready(const Channel& channel) { channel.send(kReady); }

void die_with(pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
}

Rejection explain_death(int status) {
  if (WIFEXITED(status) && WEXITSTATUS(status) == kOutOfMemoryStatus) {
    return {reason::kMemory, "it needs more memory than allowed"};
  }
  // A worker that catches a fatal signal exits with 128 plus its number, as a shell would report it.
  const int signal = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status);
  if (signal <= 0 || signal > SIGSYS) {
    return {reason::kCrash, fmt::format("the process exits with status {}", WEXITSTATUS(status))};
  }
  if (signal == SIGPROF || signal == SIGXCPU) return {reason::kTimeout, "it needs more CPU time than allowed"};
  if (signal == SIGALRM) return {reason::kTimeout, "it does not finish in the time allowed"};
  return {reason::kCrash, fmt::format("the process ends with signal {} ({})", signal, strsignal(signal))};
}

}  // namespace kgen::run
