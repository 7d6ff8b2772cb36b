// The expected values follow from the PTX ISA's description of each instruction.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>
#include <set>

#include "extractor/run/runner.h"
#include "extractor/run/thread_order.h"
#include "extractor/translate.h"

namespace kgen {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr int kThreads = 512;

// The kernel k(y: wp.array[int]). The body has %t, its thread in the block, and %i, and sets %v for y[i].
std::string gpu_kernel(const std::string& body) {
  return R"(
    @cells = internal addrspace(3) global [256 x i32] undef
    @dynamic = external addrspace(3) global [0 x i32]
    declare float @__nv_erfinvf(float)
    declare float @__nv_j0f(float)
    define ptx_kernel void @k_cuda_kernel_forward(ptr byval({[1 x i32], i64, i64}) %dim, ptr byval([7 x i64]) %array) {
    entry:
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
      %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
      %first = mul i32 %block, %size
      %i = add i32 %first, %t
      %y = load ptr, ptr %array
      %y_i = getelementptr i32, ptr %y, i32 %i
      %own = getelementptr i32, ptr addrspace(3) @cells, i32 %t
      %u = xor i32 %t, 255
      %opposite = getelementptr i32, ptr addrspace(3) @cells, i32 %u
    )" + body +
         "\nstore i32 %v, ptr %y_i\nret void\n}";
}

const std::string kBarrier = "\ncall void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n";

// "passes", or the reason and the detail.
std::string verdict(const std::string& body, const std::function<int(int)>& expected, int shared_bytes = 0) {
  static Runner runner;
  Example example{{{kThreads}, {{"y", {kThreads}, std::vector<double>(kThreads, -7)}}}, {{"y", {kThreads}}}};
  for (int index = 0; index < kThreads; ++index) example.outputs[0].values.push_back(expected(index));
  const Translation cuda{.signature = {"k", {{"y", Type::array(Scalar::Int32)}}}, .shared_bytes = shared_bytes};
  const auto rejection = runner.check_gpu_examples(gpu_kernel(body), cuda, {example});
  return rejection ? rejection->reason + ": " + rejection->detail : "passes";
}

std::string shuffle(const std::string& mode, int operand, int control) {
  return fmt::format("%v = call i32 @llvm.nvvm.shfl.sync.{}.i32(i32 -1, i32 %i, i32 {}, i32 {})", mode, operand,
                     control);
}

int same(int index) { return index; }

TEST(Simt, NumbersThreadsAndBlocks) {
  EXPECT_EQ(verdict("%v = add i32 %i, 0", same), "passes");
  EXPECT_THAT(verdict("%v = add i32 %t, 0", same), HasSubstr("wrong_output: example 1: y[256] is 0"));
}

TEST(Simt, ShufflesWithinAWarpOrASegment) {
  EXPECT_EQ(verdict(shuffle("down", 3, 31), [](int i) { return i % 32 < 29 ? i + 3 : i; }), "passes");
  EXPECT_EQ(verdict(shuffle("up", 2, 0), [](int i) { return i % 32 >= 2 ? i - 2 : i; }), "passes");
  EXPECT_EQ(verdict(shuffle("bfly", 5, 31), [](int i) { return i ^ 5; }), "passes");
  EXPECT_EQ(verdict(shuffle("idx", 33, 31), [](int i) { return i / 32 * 32 + 1; }), "passes");
  const int eight_wide = 24 << 8;
  EXPECT_EQ(verdict(shuffle("idx", 2, eight_wide | 31), [](int i) { return i / 8 * 8 + 2; }), "passes");
  EXPECT_EQ(verdict(shuffle("down", 1, eight_wide | 31), [](int i) { return i % 8 < 7 ? i + 1 : i; }), "passes");
  EXPECT_EQ(verdict(shuffle("up", 1, eight_wide), [](int i) { return i % 8 > 0 ? i - 1 : i; }), "passes");
}

TEST(Simt, RunsInlinePtxWhateverItsSpacing) {
  EXPECT_EQ(verdict(R"(%v = call i32 asm sideeffect "{ shfl.sync.bfly.b32 $0,$1,  $2,$3,$4; }", "=r,r,r,r,r"(
                         i32 %i, i32 1, i32 31, i32 -1))",
                    [](int i) { return i ^ 1; }),
            "passes");
}

TEST(Simt, CountsVotes) {
  const std::string third = "%rest = urem i32 %t, 3  %vote = icmp eq i32 %rest, 0\n";
  const auto ballot = [](int i) {
    unsigned lanes = 0;
    for (int lane = 0; lane < 32; ++lane) lanes |= (i % 256 / 32 * 32 + lane) % 3 == 0 ? 1U << lane : 0;
    return static_cast<int>(lanes);
  };
  EXPECT_EQ(verdict(third + "%v = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %vote)", ballot), "passes");
  EXPECT_EQ(verdict(third + "%v = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %vote)",
                    [](int) { return 86; }),
            "passes");
}

TEST(Simt, SharedMemoryNeedsItsBarrier) {
  const std::string write = "store i32 %i, ptr addrspace(3) %own\n";
  const std::string read = "%v = load i32, ptr addrspace(3) %opposite";
  const auto opposite = [](int i) { return i ^ 255; };
  EXPECT_EQ(verdict(write + kBarrier + read, opposite), "passes");
  EXPECT_THAT(verdict(write + read, opposite), StartsWith("uninitialized"));
}

TEST(Simt, TriesOtherOrders) {
  // Each thread takes a ticket, which is its own number only if they run in order.
  EXPECT_THAT(verdict("store i32 0, ptr addrspace(3) %own" + kBarrier +
                          "%v = atomicrmw add ptr addrspace(3) @cells, i32 1 monotonic",
                      [](int i) { return i % 256; }),
              StartsWith("order_dependent"));
}

TEST(Simt, NoOneWaitsForAThreadThatHasEnded) {
  EXPECT_EQ(verdict("%low = icmp ult i32 %t, 40  br i1 %low, label %stay, label %leave  leave: ret void  stay:" +
                        kBarrier + "%v = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)",
                    [](int i) { return i % 256 < 32   ? -1
                                       : i % 256 < 40 ? 255
                                                      : -7; }),
            "passes");
}

TEST(Simt, AThreadMaySpinUntilALaterOneIsReady) {
  EXPECT_EQ(verdict("store i32 0, ptr addrspace(3) %own" + kBarrier + R"(
                       store volatile i32 1, ptr addrspace(3) %own
                       br label %spin
                     spin:
                       %v = load volatile i32, ptr addrspace(3) %opposite
                       %unset = icmp eq i32 %v, 0
                       br i1 %unset, label %spin, label %done
                     done:)",
                    [](int) { return 1; }),
            "passes");
}

TEST(Simt, ReportsADeadlockAndGoesOn) {
  EXPECT_THAT(verdict("%odd = trunc i32 %t to i1  br i1 %odd, label %one, label %other  one:" + kBarrier +
                          "ret void  other:" + shuffle("bfly", 1, 31),
                      same),
              StartsWith("deadlock"));
  EXPECT_EQ(verdict(kBarrier + "%v = add i32 %i, 0", same), "passes");
}

TEST(Simt, GuardsDynamicSharedMemory) {
  const std::string body = R"(%cell = getelementptr i32, ptr addrspace(3) @dynamic, i32 %t
                              store i32 %i, ptr addrspace(3) %cell  %v = load i32, ptr addrspace(3) %cell)";
  EXPECT_EQ(verdict(body, same, 1024), "passes");
  EXPECT_THAT(verdict(body, same, 1020),
              HasSubstr("out_of_bounds: it reaches outside its 1020 bytes of shared memory"));
  EXPECT_THAT(verdict(body, same, 0), StartsWith("out_of_bounds"));
}

TEST(Simt, AFaultWhileOthersWaitCostsOnlyThatKernel) {
  EXPECT_THAT(verdict(kBarrier + "%next = getelementptr i32, ptr %y_i, i32 1  %v = load i32, ptr %next", same),
              HasSubstr("out_of_bounds: thread 511 reaches past the end of 'y'"));
  EXPECT_THAT(verdict("br label %loop  loop:" + kBarrier + "br label %loop  after: %v = add i32 %i, 0", same),
              StartsWith("timeout"));
  EXPECT_EQ(verdict(kBarrier + "%v = add i32 %i, 0", same), "passes");
}

TEST(Simt, StandsInForLibdeviceOrSaysThatItCannot) {
  const std::string scaled = "(float 0.5)  %big = fmul float %x, 1000.0  %v = fptosi float %big to i32";
  EXPECT_EQ(verdict("%x = call float @__nv_erfinvf" + scaled, [](int) { return 476; }), "passes");
  EXPECT_THAT(verdict("%x = call float @__nv_j0f" + scaled, same),
              HasSubstr("unsupported: kgen cannot run `__nv_j0f`"));
  EXPECT_THAT(verdict(R"(%v = call i32 asm "brev.b32 $0, $1;", "=r,r"(i32 %i))", same), StartsWith("unsupported"));
}

TEST(Turns, GiveEachThreadOne) {
  for (const auto order : {run::ThreadOrder::Forward, run::ThreadOrder::Reverse, run::ThreadOrder::Scattered}) {
    for (std::uint64_t count = 1; count < 300; ++count) {
      const run::Turns turns(order, count);
      std::set<std::uint64_t> threads;
      for (std::uint64_t turn = 0; turn < count; ++turn) threads.insert(turns[turn]);
      ASSERT_EQ(threads.size(), count);
      ASSERT_EQ(*threads.rbegin(), count - 1);
    }
  }
}

}  // namespace
}  // namespace kgen
