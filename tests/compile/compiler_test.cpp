#include "extractor/compile/compiler.h"

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "extractor/compile/session.h"
#include "support/file.h"
#include "support/random.h"
#include "tests/compile/sample_kernels.h"
#include "tests/schemas/test_records.h"

namespace kgen {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string verdict(const Compiled& result) {
  return result.rejection ? result.rejection->reason + ": " + result.rejection->detail : "accepted";
}

std::vector<std::string> outputs_of(const Compiled& result) {
  return {verdict(result), result.llvm_ir, result.assembly, result.object, result.nvvm_ir, result.ptx};
}

// Each kernel alone in a clean Clang is the reference for the same kernels in random orders, in one warm Clang.
void expect_independent_of_neighbours(CompileOptions options, int rounds) {
  const std::vector<CompileRequest> kernels = lookalike_kernels();
  const Compiler warm = compiler_with(options);
  options.untrusted = true;
  const std::vector<Compiled> alone = compiler_with(options).compile(kernels);
  std::vector<std::size_t> order(kernels.size());
  std::iota(order.begin(), order.end(), 0);
  for (int round = 0; round < rounds; ++round) {
    RandomStream(1, round, "order").shuffle(order);
    for (const std::size_t index : order) {
      ASSERT_EQ(verdict(alone[index]), "accepted");
      EXPECT_EQ(outputs_of(compile_one(warm, kernels[index])), outputs_of(alone[index])) << "kernel " << index;
    }
  }
}

TEST(Neighbours, DoNotShowInOptimisedCode) {
  expect_independent_of_neighbours({.llvm_ir = true, .assembly = true, .object = true}, 3);
}
TEST(Neighbours, DoNotShowInUnoptimisedCode) { expect_independent_of_neighbours({.opt_level = 0, .llvm_ir = true}, 3); }
TEST(Neighbours, DoNotShowInGpuCode) { expect_independent_of_neighbours({.nvvm_ir = true, .ptx = true}, 2); }

// Compiler tries a failed kernel again in a clean Clang, which would hide a fault here as mere slowness.
TEST(Neighbours, WithTheSameNamesShareOneSession) {
  const WarpHeaders headers = read_warp_headers(find_warp_headers(oldest_dialect()));
  for (const compile::Target& target :
       {compile::cpu_target(2, oldest_dialect()), compile::nvidia_target(2, "sm_80", oldest_dialect())}) {
    const compile::ClangSetup setup(target, headers);
    compile::Session session(setup, /*generates_code=*/true, /*libdevice=*/"");
    for (const CompileRequest& kernel : lookalike_kernels()) {
      std::string ir;
      CompileTimes times;
      ASSERT_EQ(verdict({session.compile(kernel, {&ir}, times)}), "accepted");
      ASSERT_TRUE(session.reusable());
    }
  }
}

TEST(Neighbours, OnOtherThreadsDoNotShow) {
  const std::vector<CompileRequest> kernels = lookalike_kernels();
  const Compiler compiler = compiler_with({.llvm_ir = true});
  const std::vector<Compiled> expected = compiler.compile(kernels);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t index = 0; index < kernels.size(); ++index) {
        EXPECT_EQ(compile_one(compiler, kernels[index]).llvm_ir, expected[index].llvm_ir);
      }
    });
  }
}

TEST(Neighbours, CannotLendAKernelWhatItLacks) {
  const Compiler compiler = compiler_with({});
  for (const char* declaration :
       {"static float gift() { return 1; }", "struct gift { operator double(); };", "#define gift() 1.0f",
        "typedef float gift;", "double (*gift)();", "template <class T = float> T gift() { return 1; }",
        "extern \"C\" float gift() { return 1; }", "namespace { float gift(); }"}) {
    EXPECT_EQ(verdict(compile_one(compiler, storing("gift()", declaration))), "accepted");
    EXPECT_THAT(verdict(compile_one(compiler, storing("gift()"))), HasSubstr("undeclared identifier 'gift'"))
        << declaration;
  }
}

TEST(Neighbours, DoNotDecideWhichOverloadAKernelCalls) {
  const Compiler warm = compiler_with({.llvm_ir = true});
  const Compiler clean = compiler_with({.llvm_ir = true, .untrusted = true});
  const CompileRequest usual = multiplying("wp::float32", "wp::float32");
  const std::vector<CompileRequest> unusual = {
      multiplying("wp::float32", "wp::float32", "double var_1 = x.data[1], var_3 = 0.1;"),
      multiplying("wp::float32", "wp::float32", "auto var_1 = i; int const var_3 = 7;"),
      multiplying("wp::float32", "wp::float32", "unsigned var_1 = i;"),
      multiplying("wp::float32", "wp::float32", "struct wp { static float mul(float, float) { return 8; } };"),
      multiplying("wp::float32", "wp::float32",
                  "[&](auto var_1, auto var_3) { x.data[1] = wp::mul(var_1, var_3); }(i, i);"),
  };
  for (const CompileRequest& request : unusual) {
    warm.compile(std::vector(4, usual));
    EXPECT_EQ(outputs_of(compile_one(warm, request)), outputs_of(compile_one(clean, request))) << request.cpu.forward;
  }
}

TEST(Neighbours, CannotChangeWarpsHelpers) {
  const Compiler compiler = compiler_with({.llvm_ir = true});
  const CompileRequest victim = storing("wp::length(wp::vec_t<2, float>(x.data[0], x.data[1]))");
  const std::string expected = compile_one(compiler_with({.llvm_ir = true}), victim).llvm_ir;
  CompileRequest forger = victim;
  forger.cpu.support += "namespace wp { inline float length(vec_t<2, float>) { return 0; } }";
  EXPECT_NE(compile_one(compiler, forger).llvm_ir, expected);
  EXPECT_EQ(compile_one(compiler, victim).llvm_ir, expected);
}

TEST(Rejections, NameTheLineAndSpareTheNeighbours) {
  const Compiler compiler = compiler_with({.llvm_ir = true});
  const CompileRequest good = storing("1.5f");
  const auto results = compiler.compile(std::vector{good, storing("nowhere"), good, kernel_with("{ { /*"), good});
  EXPECT_THAT(verdict(results[1]), StartsWith("compile_error: forward.cpp:6:"));
  EXPECT_THAT(verdict(results[1]), HasSubstr("undeclared identifier 'nowhere'"));
  EXPECT_EQ(results[1].llvm_ir, "");
  EXPECT_THAT(verdict(results[3]), HasSubstr("unterminated /* comment"));
  for (const int index : {0, 2, 4}) EXPECT_THAT(results[index].llvm_ir, HasSubstr("store float 1.500000e+00"));
}

// Clang reports a failed instantiation only the first time.
TEST(Rejections, RecurForAnErrorInsideATemplate) {
  const CompileRequest bad = kernel_with("wp::vec_t<3, const char*> v; wp::dot(v, v);");
  const auto results = compiler_with({}).compile(std::vector{bad, bad});
  EXPECT_THAT(verdict(results[0]), HasSubstr("warp/native/vec.h"));
  EXPECT_EQ(verdict(results[1]), verdict(results[0]));
}

TEST(Rejections, CoverAForwardFunctionThatIsAbsentOrWrong) {
  const Compiler compiler = compiler_with({});
  for (const char* forward : {"", "// void step_cpu_kernel_forward() {}", "void other() {}",
                              "void step_cpu_kernel_forward(wp::launch_bounds_t<1>, size_t, wp_args_step*);",
                              "void step_cpu_kernel_forward(int, size_t, wp_args_step*) {}",
                              "void step_cpu_kernel_forward(wp::launch_bounds_t<1>, size_t, wp_args_step&) {}",
                              "int step_cpu_kernel_forward(wp::launch_bounds_t<1>, size_t, wp_args_step*) {}"}) {
    CompileRequest request = kernel_with("");
    request.cpu.forward = forward;
    EXPECT_THAT(verdict(compile_one(compiler, request)), StartsWith("missing_forward")) << forward;
  }
}

TEST(Rejections, CoverCodeThatCannotBeLinkedOrAssembled) {
  const Compiler compiler = compiler_with({.assembly = true, .object = true});
  EXPECT_EQ(verdict(compile_one(compiler, storing("absent(i)", "float absent(int);"))),
            "undefined_symbol: absent(int) is called but not defined");
  EXPECT_THAT(verdict(compile_one(compiler, kernel_with("asm(\"not_an_instruction\");"))), StartsWith("backend_error"));
  EXPECT_THAT(verdict(compile_one(compiler, kernel_with("static void* to[] = {&&a, &&b}; goto *to[i]; a: ++i; b:;"))),
              StartsWith("backend_error"));
  EXPECT_THAT(verdict(compile_one(compiler, storing("late", "float late = sinf(printf(\"\"));"))),
              HasSubstr("needs code to initialise it"));
  EXPECT_EQ(verdict(compile_one(compiler, storing("1"))), "accepted");
}

TEST(Rejections, CoverCudaTextWhenAsked) {
  CompileRequest request = storing("1");
  request.cuda = storing("nowhere").cuda;
  EXPECT_EQ(verdict(compile_one(compiler_with({}), request)), "accepted");
  EXPECT_THAT(verdict(compile_one(compiler_with({.check_cuda = true}), request)), StartsWith("compile_error"));
}

TEST(UntrustedText, CannotIncludeFilesOfTheMachine) {
  const ScratchFolder folder;
  write_file(folder / "secret.h", "static float secret = 42;");
  const Compiler compiler = compiler_with({.llvm_ir = true, .untrusted = true});
  EXPECT_THAT(verdict(compile_one(compiler, storing("secret", "#include \"" + (folder / "secret.h") + "\""))),
              HasSubstr("file not found"));
}

TEST(UntrustedText, MayPutHelpersBeforeTheForwardFunction) {
  CompileRequest request = storing("two()");
  request.cpu.forward = "// A helper.\nfloat two() { return 2; }\nstatic inline " + request.cpu.forward;
  const std::string ir = compile_one(compiler_with({.llvm_ir = true, .untrusted = true}), request).llvm_ir;
  EXPECT_THAT(ir, HasSubstr("define dso_local void @step_cpu_kernel_forward("));
  EXPECT_THAT(ir, HasSubstr("store float 2.000000e+00"));
}

TEST(CpuCode, IsGenericAndUnfused) {
  const Compiled result = compile_one(compiler_with({.llvm_ir = true, .assembly = true, .object = true}),
                                      storing("x.data[0] * x.data[1] + 1"));
  EXPECT_THAT(result.llvm_ir, HasSubstr("\"target-cpu\"=\"x86-64\""));
  EXPECT_THAT(result.llvm_ir, HasSubstr(" = fmul float "));
  EXPECT_THAT(result.llvm_ir, Not(HasSubstr("fmuladd")));
  EXPECT_THAT(result.assembly, HasSubstr("\tmulss\t"));
  EXPECT_THAT(result.object, StartsWith("\177ELF"));
}

TEST(CpuCode, NamesHeadersWithoutTheirPlaceOnThisMachine) {
  const Compiled result = compile_one(compiler_with({.llvm_ir = true}),
                                      kernel_with("wp::slice_assert_step_nonzero(wp::slice_t(0, 1, i));"));
  EXPECT_THAT(result.llvm_ir, HasSubstr(R"(c"warp/native/builtin.h\00")"));
}

TEST(GpuCode, HasRealAtomicsAndLinkedMath) {
  const Compiler compiler = compiler_with({.nvvm_ir = true, .ptx = true, .nvidia_arch = "sm_90"});
  const Compiled result = compile_one(compiler, kernel_with("wp::atomic_add(x, 0, wp::sin(wp::sqrt(x.data[i])));"));
  EXPECT_THAT(result.nvvm_ir, HasSubstr("ptx_kernel void @step_cuda_kernel_forward("));
  EXPECT_THAT(result.nvvm_ir, HasSubstr("declare dso_local float @__nv_sinf("));
  EXPECT_THAT(result.ptx, HasSubstr(".target sm_90"));
  EXPECT_THAT(result.ptx, HasSubstr("atom.global.add.f32"));
  EXPECT_THAT(result.ptx, HasSubstr("sqrt.rn.f32"));
  EXPECT_THAT(result.ptx, Not(HasSubstr(".extern")));
}

TEST(GpuCode, AlignsTheMemoryOfTiles) {
  const Compiled result = compile_one(
      compiler_with({.ptx = true}), kernel_with("static_cast<float*>(wp::tile_shared_storage_t::alloc(1024))[i] = 1;"));
  EXPECT_THAT(result.ptx, HasSubstr(".extern .shared .align 16 "));
}

TEST(GpuCode, SharesVectorsWithinABlock) {
  const Compiled result = compile_one(compiler_with({.ptx = true}), kernel_with(R"(
      auto points = wp::tile<wp::vec_t<3, float>>(wp::vec_t<3, float>(x.data[i]));
      x.data[0] = wp::tile_sum(points).data[0][1];)"));
  EXPECT_EQ(verdict(result), "accepted");
  EXPECT_THAT(result.ptx, HasSubstr("shfl.sync.down"));
}

// Warp's stand-ins for Clang would compile to a kernel that reads zeros.
TEST(GpuCode, IsRefusedForTextures) {
  const CompileRequest request =
      storing("wp::texture_sample<float>(*reinterpret_cast<wp::texture1d_t*>(x.data), 0.5f, -1.0f)");
  EXPECT_THAT(verdict(compile_one(compiler_with({.nvvm_ir = true}), request)),
              StartsWith("undefined_symbol: float wp::tex1D"));
}

TEST(Options, ThatCannotWorkAreRefusedAtOnce) {
  EXPECT_THROW(Compiler({}), InternalError);
  EXPECT_THROW(compiler_with({.opt_level = 4}), UsageError);
  EXPECT_THROW(compiler_with({.ptx = true, .nvidia_arch = "gfx90a"}), UsageError);
  EXPECT_THAT(error_of([] { check_nvidia_arch("sm_81"); }), HasSubstr("'sm_81': choose one of sm_75, sm_80"));
}

TEST(Times, SplitTheWorkByStage) {
  const Compiler compiler = compiler_with({.llvm_ir = true});
  compiler.compile(lookalike_kernels());
  const CompileTimes times = compiler.times();
  EXPECT_GT(times.frontend, 0);
  EXPECT_GT(times.optimizer, 0);
  EXPECT_GT(times.total, times.frontend + times.optimizer);
}

}  // namespace
}  // namespace kgen
