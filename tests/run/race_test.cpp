#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <vector>

#include "extractor/run/race_detector.h"
#include "support/random.h"

namespace kgen::run {
namespace {

// Threads 0 to 63 are one block of two warps, and 64 starts the next.
struct OneCell {
  explicit OneCell(bool shared = false) {
    shared ? detector.watch_shared(memory) : detector.watch_array("x", memory);
    detector.begin_block();
  }
  OneCell& use(std::uint32_t thread, Access access, int value) {
    if (access != Access::Read) memory[0] = static_cast<std::byte>(value);
    detector.note(thread, access, memory.data(), memory.size());
    return *this;
  }
  OneCell& read(std::uint32_t thread) { return use(thread, Access::Read, 0); }
  OneCell& write(std::uint32_t thread, int value) { return use(thread, Access::Write, value); }
  OneCell& update(std::uint32_t thread, int value) { return use(thread, Access::Atomic, value); }
  bool races() const { return !detector.races().empty(); }

  std::array<std::byte, 4> memory{};
  RaceDetector detector{64};
};

TEST(Races, APlainUpdateByTwoThreadsIsOne) {
  EXPECT_EQ(OneCell().read(0).write(0, 1).read(1).write(1, 2).detector.races().at(0).detail,
            "thread 1 reads byte 0 of 'x', which thread 0 writes at the same time");
  EXPECT_FALSE(OneCell().read(0).write(0, 1).read(0).write(0, 2).races());
  EXPECT_FALSE(OneCell().update(0, 1).update(1, 2).races());
  EXPECT_TRUE(OneCell().update(0, 1).read(1).races());
  EXPECT_TRUE(OneCell().write(0, 1).update(1, 2).races());
}

TEST(Races, AReadMayPrepareAnAttemptButAWriteMayNotMeetOne) {
  EXPECT_FALSE(OneCell().read(0).read(1).use(0, Access::Attempt, 1).read(2).use(1, Access::Attempt, 2).races());
  EXPECT_FALSE(OneCell().use(0, Access::Attempt, 1).update(1, 2).races());
  EXPECT_TRUE(OneCell().use(0, Access::Attempt, 1).write(1, 2).races());
  EXPECT_TRUE(OneCell().write(0, 1).use(1, Access::Attempt, 2).races());
}

TEST(Races, PartsOfAWordKeepItsHistoryAndAreApart) {
  const auto races = [](bool reads_word_first) {
    OneCell cell;
    if (reads_word_first) cell.read(0);
    for (const std::uint32_t thread : {1, 2}) {
      cell.memory.at(thread) = std::byte{9};
      cell.detector.note(thread, Access::Write, &cell.memory.at(thread), 1);
    }
    return cell.races();
  };
  EXPECT_FALSE(races(false));
  EXPECT_TRUE(races(true));
}

TEST(Races, StoresOfOneValueAreNone) {
  EXPECT_FALSE(OneCell().write(0, 1).write(1, 1).write(2, 1).races());
  EXPECT_TRUE(OneCell().write(0, 1).write(1, 2).races());
  EXPECT_TRUE(OneCell().write(0, 0).write(1, 2).races());
}

TEST(Races, ABarrierOrdersOnlyItsOwnThreads) {
  for (const std::uint32_t reader : {1, 32, 64}) {
    OneCell block;
    block.write(0, 1).detector.pass_barrier();
    EXPECT_EQ(block.read(reader).races(), reader == 64);
    OneCell warp;
    warp.write(0, 1).detector.pass_warp_barrier(0);
    EXPECT_EQ(warp.read(reader).races(), reader != 1);
  }
  OneCell shared(true);
  shared.write(0, 1).detector.begin_block();
  EXPECT_FALSE(shared.write(64, 2).races());
}

TEST(Races, AreThoseThatComparingEveryPairFinds) {
  struct Use {
    std::uint32_t thread;
    Access access;
    int barriers;
  };
  int racy = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    RandomStream random(seed, 0, "races");
    OneCell cell;
    std::vector<Use> uses;
    bool expected = false;
    for (int step = 1, barriers = 0; step <= 6; ++step) {
      if (random.chance(0.5)) {
        cell.detector.pass_barrier();
        ++barriers;
      }
      const Use use{static_cast<std::uint32_t>(random.between(0, 2)), static_cast<Access>(random.between(0, 2)),
                    barriers};
      cell.use(use.thread, use.access, step);
      expected = expected || std::ranges::any_of(uses, [&](const Use& earlier) {
                   return earlier.thread != use.thread && earlier.barriers == barriers &&
                          (earlier.access != use.access || use.access == Access::Write);
                 });
      uses.push_back(use);
    }
    ASSERT_EQ(cell.races(), expected) << "seed " << seed;
    racy += expected ? 1 : 0;
  }
  EXPECT_THAT(racy, testing::AllOf(testing::Gt(100), testing::Lt(1900)));
}

}  // namespace
}  // namespace kgen::run
