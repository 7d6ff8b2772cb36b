#include "extractor/compile/optimizer.h"

#include <llvm/Analysis/CGSCCPassManager.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/Inliner.h>

#include <utility>

#include "support/cpu_clock.h"
#include "support/error.h"

namespace kgen::compile {
namespace {

constexpr int kDeepestWrapper = 4;  // Also ends the search in one that calls itself.

// A list of passes that can be cut in two.
struct Passes : llvm::ModulePassManager {
  Passes() = default;
  explicit Passes(llvm::ModulePassManager all) : llvm::ModulePassManager(std::move(all)) {}

  // Removes the passes before the inliner, and returns them.
  Passes take_until_inliner() {
    const auto& list = llvm::ModulePassManager::Passes;
    const auto is_inliner = [](const auto& pass) { return pass->name() == llvm::ModuleInlinerWrapperPass::name(); };
    return take(llvm::find_if(list, is_inliner) - list.begin());
  }

  Passes take(std::ptrdiff_t count) {
    auto& list = llvm::ModulePassManager::Passes;
    Passes front;
    std::move(list.begin(), list.begin() + count, std::back_inserter(front.llvm::ModulePassManager::Passes));
    list.erase(list.begin(), list.begin() + count);
    return front;
  }
};

// As `clang -cc1` sets them when given only a level.
llvm::PipelineTuningOptions tuning(int opt_level) {
  llvm::PipelineTuningOptions options;
  options.LoopUnrolling = options.LoopInterleaving = opt_level > 1;
  options.LoopVectorization = options.SLPVectorization = false;
  return options;
}

const llvm::OptimizationLevel& level_of(int opt_level) {
  using Level = llvm::OptimizationLevel;
  return opt_level == 0 ? Level::O0 : opt_level == 1 ? Level::O1 : opt_level == 2 ? Level::O2 : Level::O3;
}

}  // namespace

class Optimizer::State {
 public:
  State(llvm::TargetMachine& machine, int opt_level)
      : opt_level_(opt_level), builder_(&machine, tuning(opt_level), std::nullopt, &callbacks_) {
    callbacks_.registerShouldRunOptionalPassCallback([this](llvm::StringRef, const llvm::Any& unit) {
      const auto* group = llvm::any_cast<const llvm::LazyCallGraph::SCC*>(&unit);
      return group == nullptr || !already_simplified_.contains((*group)->begin()->getFunction().getName());
    });
    builder_.registerModuleAnalyses(modules_);
    builder_.registerCGSCCAnalyses(call_graphs_);
    builder_.registerFunctionAnalyses(functions_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, functions_, call_graphs_, modules_);
  }

  std::unique_ptr<llvm::Module> optimize_kernel(llvm::Function& forward, const std::string& name, IsOwn is_own) {
    auto module = copy_without_helpers(forward, is_own);
    llvm::Function& entry = *module->begin();
    entry.setName(name);
    entry.setLinkage(llvm::GlobalValue::ExternalLinkage);
    entry.setComdat(nullptr);
    Passes rest = opt_level_ == 0 ? pipeline() : simplify(*module);
    run(rest, *module);
    modules_.clear();
    return module;
  }

  // Both sides are optimised already, so the whole pipeline would find little more.
  void inline_libdevice(llvm::Module& module) {
    std::string names = "nvvm-reflect,always-inline,globaldce";
    if (opt_level_ > 0)
      names += ",function(sroa,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";
    Passes passes;
    if (llvm::Error error = builder_.parsePassPipeline(passes, names)) throw InternalError(toString(std::move(error)));
    run(passes, module);
    modules_.clear();
  }

  double seconds = 0;

 private:
  // Passes keep state, and the inliner runs only once, so each module gets new ones.
  Passes pipeline() { return Passes(builder_.buildPerModuleDefaultPipeline(level_of(opt_level_))); }

  void run(Passes& passes, llvm::Module& module) {
    const CpuTimer timer(seconds);
    passes.run(module, modules_);
  }

  std::unique_ptr<llvm::Module> copy_without_helpers(llvm::Function& root, IsOwn is_own) {
    const auto body_of = [&](llvm::Function& function) {
      return function.isDeclaration() || prepare_helper(function, is_own) ? nullptr : &function;
    };
    return copy_reachable(root, body_of, is_own);
  }

  // Runs the pipeline to the end of the inliner, and returns the rest of it. The prepared helpers join just before
  // the inliner, which may take from them but leaves them alone.
  Passes simplify(llvm::Module& module) {
    Passes rest = pipeline();
    Passes early = rest.take_until_inliner();
    Passes inliner = rest.take(1);
    run(early, module);

    import_bodies(module, [this](llvm::Function& function) {
      llvm::Function* body = prepared_helper(function.getName());
      if (body != nullptr) already_simplified_.insert(body->getName());
      return body;
    });
    modules_.invalidate(module, llvm::PreservedAnalyses::none());
    modules_.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module);
    for (const llvm::StringRef name : already_simplified_) {
      functions_.getResult<llvm::ShouldNotRunFunctionPassesAnalysis>(*module.getFunction(name));
    }
    run(inliner, module);
    already_simplified_.clear();
    return rest;
  }

  llvm::Function* prepared_helper(llvm::StringRef name) const {
    const auto entry = helpers_.find(name);
    return entry == helpers_.end() || entry->second == nullptr ? nullptr : entry->second->getFunction(name);
  }

  // Simplifies the function on its own, if that gives what it would give inside any kernel.
  bool prepare_helper(llvm::Function& function, IsOwn is_own) {
    if (opt_level_ == 0 || !function.hasLinkOnceODRLinkage()) return false;
    if (const auto known = helpers_.find(function.getName()); known != helpers_.end()) return known->second != nullptr;
    if (is_own(function)) return false;
    std::unique_ptr<llvm::Module>& home = helpers_[function.getName()];  // Stays null if it calls itself.
    // Forced inlining comes before simplification.
    if (function.hasFnAttribute(llvm::Attribute::AlwaysInline) || !stands_alone(function, is_own)) return false;

    auto module = copy_without_helpers(function, is_own);
    llvm::Function& helper = *module->begin();
    helper.setLinkage(llvm::GlobalValue::WeakODRLinkage);  // Or it would be deleted as unused.
    simplify(*module);
    modules_.clear();
    helper.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    for (llvm::Function& other : *module) {
      if (&other != &helper) other.deleteBody();
    }
    home = std::move(module);
    return true;
  }

  // LLVM treats variables and internal functions according to all their uses, so a helper must use none. The
  // exception is a wrapper that is always inlined, as CUDA's built-ins are.
  bool stands_alone(llvm::Function& function, IsOwn is_own, int wrapper_depth = 0) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      for (llvm::Value* operand : instruction.operands()) {
        if (!llvm::isa<llvm::Constant>(operand) || llvm::isa<llvm::ConstantData>(operand)) continue;
        auto* callee = llvm::dyn_cast<llvm::Function>(operand);
        if (callee == nullptr) return false;
        if (callee->isDeclaration() || prepare_helper(*callee, is_own)) continue;
        const bool is_wrapper = callee->hasFnAttribute(llvm::Attribute::AlwaysInline) && !is_own(*callee);
        if (!is_wrapper || wrapper_depth == kDeepestWrapper || !stands_alone(*callee, is_own, wrapper_depth + 1)) {
          return false;
        }
      }
    }
    return true;
  }

  int opt_level_;
  llvm::StringMap<std::unique_ptr<llvm::Module>> helpers_;  // Null for one that cannot be prepared.
  llvm::DenseSet<llvm::StringRef> already_simplified_;      // The helpers in the module that the inliner is at.
  llvm::PassInstrumentationCallbacks callbacks_;
  llvm::PassBuilder builder_;
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::CGSCCAnalysisManager call_graphs_;
  llvm::ModuleAnalysisManager modules_;
};

Optimizer::Optimizer(llvm::TargetMachine& machine, int opt_level)
    : state_(std::make_unique<State>(machine, opt_level)) {}
Optimizer::~Optimizer() = default;

std::unique_ptr<llvm::Module> Optimizer::optimize_kernel(llvm::Function& forward, const std::string& name,
                                                         IsOwn is_own) {
  return state_->optimize_kernel(forward, name, is_own);
}
void Optimizer::inline_libdevice(llvm::Module& module) { state_->inline_libdevice(module); }
double Optimizer::take_seconds() { return std::exchange(state_->seconds, 0); }

}  // namespace kgen::compile
