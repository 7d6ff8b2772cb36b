#include "extractor/compile/compiler.h"

#include <fmt/core.h>
#include <llvm-c/Core.h>

#include <mutex>

#include "extractor/compile/nvrtc.h"
#include "extractor/compile/session.h"
#include "support/cpu_clock.h"
#include "support/file.h"

namespace kgen {
namespace {

using compile::Outputs;
using compile::Session;

// The sessions for one target. There are as many as threads have needed at once.
class SessionPool {
 public:
  SessionPool(compile::Target target, const WarpHeaders& headers, std::string libdevice, bool reuse)
      : setup_(std::move(target), headers), libdevice_(std::move(libdevice)), reuse_(reuse) {}

  std::optional<Rejection> compile(const CompileRequest& request, const Outputs& outputs, CompileTimes& times) {
    if (auto warm = take(); warm != nullptr && !warm->compile(request, outputs, times)) {
      give_back(std::move(warm));
      return std::nullopt;
    }
    // Only a clean Clang's verdict counts against a kernel, so that no diagnostic depends on the kernels before it.
    ++times.clang_starts;
    auto clean = std::make_unique<Session>(setup_, outputs.any(), libdevice_);
    auto rejection = clean->compile(request, outputs, times);
    if (!rejection) give_back(std::move(clean));
    return rejection;
  }

 private:
  std::unique_ptr<Session> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    auto session = std::move(idle_.back());
    idle_.pop_back();
    return session;
  }

  void give_back(std::unique_ptr<Session> session) {
    if (!reuse_ || !session->reusable()) return;
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(session));
  }

  compile::ClangSetup setup_;
  std::string libdevice_;
  bool reuse_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Session>> idle_;
};

std::string read_libdevice(const Dialect& dialect) {
  const std::string path = find_libdevice(dialect);
  std::string bitcode = read_file(path);
  if (!bitcode.starts_with("BC")) throw Error(fmt::format("{} is not LLVM bitcode, so it cannot be libdevice", path));
  return bitcode;
}

std::string* wanted(bool asked_for, std::string& output) { return asked_for ? &output : nullptr; }

}  // namespace

struct Compiler::State {
  explicit State(const CompileOptions& chosen) : options(chosen) {
    if (options.dialect == nullptr) throw InternalError("a Compiler needs a version of Warp");
    // All that can be refused comes before the slow step, precompiling.
    compile::Target cpu_target = compile::cpu_target(options.opt_level, *options.dialect);
    cpu_target.marks_library = options.marks_library;
    const bool clang_reads_cuda = options.nvvm_ir || options.ptx || options.check_cuda;
    if (clang_reads_cuda || options.lto_ir)
      gpu_target = compile::nvidia_target(options.opt_level, options.nvidia_arch, *options.dialect);
    gpu_target.zero_unset_locals = options.zero_unset_locals;
    headers = read_warp_headers(find_warp_headers(*options.dialect));
    if (options.lto_ir) nvrtc.emplace().require_support(gpu_target);
    std::string libdevice = options.ptx ? read_libdevice(*options.dialect) : "";

    if (!options.cuda_only) cpu.emplace(cpu_target, headers, "", !options.untrusted);
    if (clang_reads_cuda) gpu.emplace(gpu_target, headers, std::move(libdevice), !options.untrusted);
  }

  Compiled compile(const CompileRequest& request, CompileTimes& spent) {
    const CpuTimer timer(spent.total);
    Compiled result;
    std::optional<Rejection> rejection;
    if (cpu) {
      rejection = cpu->compile(request,
                               {wanted(options.llvm_ir, result.llvm_ir), wanted(options.assembly, result.assembly),
                                wanted(options.object, result.object)},
                               spent);
    }
    if (!rejection && gpu) {
      rejection =
          gpu->compile(request, {wanted(options.nvvm_ir, result.nvvm_ir), wanted(options.ptx, result.ptx)}, spent);
    }
    if (!rejection && nvrtc) rejection = nvrtc->make_lto_ir(gpu_target, headers, request.cuda, result.lto_ir);
    if (rejection) return {std::move(rejection)};
    return result;
  }

  CompileOptions options;
  compile::Target gpu_target;
  WarpHeaders headers;
  std::optional<compile::Nvrtc> nvrtc;
  std::optional<SessionPool> cpu;
  std::optional<SessionPool> gpu;
  std::mutex times_mutex;
  CompileTimes times;
};

Compiler::Compiler(const CompileOptions& options) : state_(std::make_unique<State>(options)) {}
Compiler::~Compiler() = default;

std::vector<Compiled> Compiler::compile(std::span<const CompileRequest> requests) const {
  std::vector<Compiled> results;
  results.reserve(requests.size());
  CompileTimes spent;
  for (const CompileRequest& request : requests) results.push_back(state_->compile(request, spent));

  const std::lock_guard lock(state_->times_mutex);
  state_->times.total += spent.total;
  state_->times.frontend += spent.frontend;
  state_->times.optimizer += spent.optimizer;
  state_->times.clang_starts += spent.clang_starts;
  return results;
}

CompileTimes Compiler::times() const {
  const std::lock_guard lock(state_->times_mutex);
  return state_->times;
}

void check_nvidia_arch(const std::string& arch) { compile::nvidia_target(0, arch, newest_dialect()); }

std::string llvm_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

}  // namespace kgen
