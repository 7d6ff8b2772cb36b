#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "extractor/run/job.h"
#include "tests/run/ir_kernel.h"

namespace kgen::test {
namespace {

std::set<pid_t> children_of(pid_t parent) {
  std::set<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string line;
    if (!std::getline(std::ifstream(entry.path() / "stat"), line) || !std::isdigit(line[0])) continue;
    if (std::stoi(line.substr(line.rfind(')') + 4)) == parent) children.insert(std::stoi(line));
  }
  return children;
}

class Workers : public testing::Test {
 protected:
  std::set<pid_t> workers() const {
    std::set<pid_t> started = children_of(getpid());
    for (const pid_t process : others_) started.erase(process);
    return started;
  }

 private:
  std::set<pid_t> others_ = children_of(getpid());
};

TEST_F(Workers, AreReusedAndOutliveTheThreadThatAskedForThem) {
  {
    Runner runner;
    std::thread([&] { run_two_arrays(runner, kDoubles); }).join();
    const std::set<pid_t> first = workers();
    EXPECT_EQ(first.size(), 1U);
    run_two_arrays(runner, kEndless);
    EXPECT_FALSE(run_two_arrays(runner, kDoubles).rejection);
    EXPECT_EQ(workers(), first);
  }
  EXPECT_THAT(workers(), testing::IsEmpty());
}

TEST_F(Workers, IgnoreInterruptsAndAreReplacedIfKilled) {
  Runner runner;
  const std::vector<Example> expected = run_two_arrays(runner, kDoubles).examples;
  const std::set<pid_t> first = workers();
  ASSERT_EQ(first.size(), 1U);
  kill(*first.begin(), SIGINT);
  EXPECT_EQ(run_two_arrays(runner, kDoubles).examples, expected);
  EXPECT_EQ(workers(), first);
  kill(*first.begin(), SIGKILL);
  EXPECT_EQ(run_two_arrays(runner, kDoubles).examples, expected);
  EXPECT_NE(workers(), first);
}

TEST_F(Workers, GiveEveryThreadTheSameExamples) {
  Runner runner;
  const std::vector<Example> expected = run_two_arrays(runner, kDoubles).examples;
  ASSERT_EQ(expected.size(), 2U);
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 20; ++round) EXPECT_EQ(run_two_arrays(runner, kDoubles).examples, expected);
    });
  }
}

// The worker is stopped, so it cannot notice that its channel has closed: only the system can end it.
TEST_F(Workers, DieWithAKilledParent) {
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  const pid_t parent = fork();
  if (parent == 0) {
    Runner runner;
    run_two_arrays(runner, kDoubles);
    raise(SIGSTOP);
    _exit(0);
  }
  int status = 0;
  waitpid(parent, &status, WUNTRACED);
  const std::set<pid_t> orphans = children_of(parent);
  for (const pid_t orphan : orphans) kill(orphan, SIGSTOP);
  kill(parent, SIGKILL);
  waitpid(parent, &status, 0);
  ASSERT_EQ(orphans.size(), 1U);
  bool ended = false;
  for (int tries = 0; tries < 1000 && !ended; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    ended = waitpid(*orphans.begin(), &status, WNOHANG) > 0;
  }
  if (!ended) kill(*orphans.begin(), SIGKILL);
  EXPECT_TRUE(ended);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST(Wire, ReadsBackWhatItWroteAndSurvivesDamage) {
  RandomStream random(3, 0, "wire");
  const run::Reply reply{{Rejection{"a", "b"}, {{draw_two_arrays(random), {{"y", {1}, {2}}}}}}, true};
  const std::string bytes = run::encode(reply);
  EXPECT_EQ(run::decode<run::Reply>(bytes).outcome.examples, reply.outcome.examples);
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_THROW(run::decode<run::Reply>(bytes.substr(0, length)), run::GarbledMessage);
  }
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = bytes;
    damaged[random.between(0, static_cast<int>(bytes.size()) - 1)] = static_cast<char>(0xff);
    try {
      run::decode<run::Reply>(damaged);
    } catch (const run::GarbledMessage&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace kgen::test
