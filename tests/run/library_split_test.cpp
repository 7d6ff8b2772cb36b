#include <fmt/core.h>
#include <gtest/gtest.h>

#include "extractor/library_mark.h"
#include "extractor/run/jit.h"
#include "extractor/run/rejected.h"

namespace kgen::run {
namespace {

// A kernel that stores what @f gives. The attributes #0 mark a function as Warp's.
int result_of(Jit& jit, const std::string& functions, const std::string& version = "1", bool keeps_library = true) {
  const std::string module = fmt::format(R"({}
    define void @k_cpu_kernel_forward(ptr %dim, i64 %i, ptr %result) {{
      %value = call i32 @f()
      store i32 %value, ptr %result
      ret void
    }}
    attributes #0 = {{ "{}"="{}" }})",
                                         functions, kLibraryMark, version);
  int result = 0;
  jit.load(module, {.kernel_name = "k"}, {.keeps_library = keeps_library}).forward(nullptr, 0, &result);
  return result;
}

std::string giving(int value) { return fmt::format("define i32 @f() #0 {{ ret i32 {} }}", value); }

// Real marks never give one name two bodies. Here that shows whose code runs.
TEST(LibrarySplit, AMarkedFunctionIsCompiledOnceForEachVersion) {
  Jit jit({});
  EXPECT_EQ(result_of(jit, giving(1)), 1);
  EXPECT_EQ(result_of(jit, giving(2)), 1);
  EXPECT_EQ(result_of(jit, giving(3), "2"), 3);
  EXPECT_EQ(result_of(jit, giving(4)), 1);
}

TEST(LibrarySplit, MarksInForeignCodeCountForNothing) {
  Jit jit({});
  EXPECT_EQ(result_of(jit, giving(1), "1", false), 1);
  EXPECT_EQ(result_of(jit, giving(2)), 2);
  EXPECT_EQ(result_of(jit, giving(3), "1", false), 3);
  const std::string borrows = "declare i32 @f.1.00()  define i32 @f() { %v = call i32 @f.1.00()  ret i32 %v }";
  EXPECT_EQ(result_of(jit, borrows), 2);
  EXPECT_THROW(result_of(jit, borrows, "1", false), Rejected);
}

TEST(LibrarySplit, WhatReachesAVariableOrAnUnmarkedFunctionStaysWithItsKernel) {
  const std::string calls_g = "define i32 @f() #0 { %v = call i32 @g()  ret i32 %v }\n";
  const std::string reads = "define i32 @g() #0 { %v = load i32, ptr @variable  ret i32 %v }\n";
  Jit jit({});
  for (int value = 1; value <= 2; ++value) {
    EXPECT_EQ(result_of(jit, calls_g + reads + fmt::format("@variable = global i32 {}", value)), value);
    EXPECT_EQ(result_of(jit, calls_g + fmt::format("define i32 @g() {{ ret i32 {} }}", -value)), -value);
  }
}

TEST(LibrarySplit, AFunctionThatCannotBeLinkedSpoilsNoOther) {
  const std::string broken = R"(
    declare void @missing()
    define void @g() #0 { call void @missing()  ret void }
    define i32 @h() #0 { ret i32 7 }
    define i32 @f() { call void @g()  %v = call i32 @h()  ret i32 %v })";
  Jit jit({});
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      result_of(jit, broken);
      ADD_FAILURE() << "it was linked";
    } catch (const Rejected& rejected) {
      EXPECT_EQ(rejected.rejection().reason, reason::kUndefinedSymbol);
    }
  }
  EXPECT_EQ(result_of(jit, "define i32 @h() #0 { ret i32 7 }  define i32 @f() { %v = call i32 @h()  ret i32 %v }"), 7);
}

}  // namespace
}  // namespace kgen::run
