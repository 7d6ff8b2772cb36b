#include "extractor/compile/module_copy.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <deque>

#include "extractor/compile/backend.h"

namespace kgen::compile {
namespace {

// The name without the numbers that LLVM appends to make it unique: "struct.wp::vec_t.12" gives "struct.wp::vec_t".
llvm::StringRef base_name(llvm::StringRef name) {
  for (;;) {
    const llvm::StringRef rest = name.rtrim("0123456789");
    if (rest.size() == name.size() || !rest.ends_with(".")) return name;
    name = rest.drop_back();
  }
}

// llvm::CloneFunctionInto is slower, and reorders lists of uses, which steer the optimiser. Metadata is shared, not
// copied: it belongs to the context.
class Copier final : llvm::ValueMaterializer {
 public:
  Copier(llvm::Module& target, BodyOf body_of, IsOwn is_own = nullptr)
      : target_(target),
        body_of_(body_of),
        is_own_(is_own),
        source_location_(target.getContext().getMDKindID("srcloc")) {}

  void add(llvm::Function& function, llvm::Function* body) {
    pending_.emplace_back(counterpart(function, body), body);
    finish();
  }

  void define(llvm::Function& declaration) {
    if (llvm::Function* body = body_of_(declaration)) pending_.emplace_back(&declaration, body);
    finish();
  }

 private:
  void finish() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const auto [copy, original] = pending_.front();
      if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(copy)) {
        variable->setInitializer(map(llvm::cast<llvm::GlobalVariable>(original)->getInitializer()));
      } else if (copy->isDeclaration()) {
        copy_body(*llvm::cast<llvm::Function>(original), *llvm::cast<llvm::Function>(copy));
      }
    }
  }

  llvm::Constant* map(llvm::Constant* constant) {
    if (llvm::isa<llvm::ConstantData>(constant)) return constant;
    return llvm::MapValue(constant, constants_, llvm::RF_None, nullptr, this);
  }

  llvm::Value* materialize(llvm::Value* value) override {
    if (auto* function = llvm::dyn_cast<llvm::Function>(value)) {
      llvm::Function* body = body_of_(*function);
      llvm::Function* copy = counterpart(*function, body);
      if (body != nullptr) pending_.emplace_back(copy, body);
      return copy;
    }
    if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(value)) return counterpart(*variable);
    if (llvm::isa<llvm::GlobalValue, llvm::BlockAddress>(value)) {
      throw BackendFailure("aliases and addresses of labels are not supported");
    }
    return nullptr;
  }

  llvm::Function* counterpart(llvm::Function& function, const llvm::Function* body) {
    llvm::Function* copy = function.hasLocalLinkage() ? nullptr : target_.getFunction(function.getName());
    if (copy == nullptr) {
      copy = llvm::Function::Create(function.getFunctionType(), llvm::GlobalValue::ExternalLinkage,
                                    function.getAddressSpace(), function.getName(), &target_);
      copy->copyAttributesFrom(body != nullptr ? body : &function);
    }
    constants_[&function] = copy;
    return copy;
  }

  llvm::GlobalVariable* counterpart(llvm::GlobalVariable& variable) {
    if (!variable.hasLocalLinkage()) {
      if (llvm::GlobalVariable* present = target_.getNamedGlobal(variable.getName())) return present;
    }
    // Clang numbers its private constants across kernels, and for NVIDIA without a dot.
    const llvm::StringRef name = variable.getName().rtrim(variable.hasPrivateLinkage() ? ".0123456789" : "");
    auto* copy =
        new llvm::GlobalVariable(target_, variable.getValueType(), variable.isConstant(), variable.getLinkage(),
                                 nullptr, name, nullptr, variable.getThreadLocalMode(), variable.getAddressSpace());
    copy->copyAttributesFrom(&variable);
    copy_comdat(variable, *copy);
    if (variable.hasInitializer()) pending_.emplace_back(copy, &variable);
    return copy;
  }

  void copy_comdat(const llvm::GlobalObject& original, llvm::GlobalObject& copy) {
    if (original.hasComdat()) copy.setComdat(target_.getOrInsertComdat(original.getComdat()->getName()));
  }

  void copy_body(llvm::Function& original, llvm::Function& copy) {
    copy.setLinkage(original.getLinkage());
    copy.copyAttributesFrom(&original);
    copy.copyMetadata(&original, 0);
    copy_comdat(original, copy);
    if (is_own_ && is_own_(original)) {
      move_blocks(original, copy);
    } else {
      clone_blocks(original, copy);
    }
    for (llvm::Instruction& instruction : llvm::instructions(copy)) {
      instruction.setMetadata(source_location_, nullptr);  // An offset into all the text that Clang has read.
      for (llvm::Use& operand : instruction.operands()) {
        if (auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) operand.set(map(constant));
      }
    }
  }

  static void move_blocks(llvm::Function& original, llvm::Function& copy) {
    copy.splice(copy.end(), &original);
    for (llvm::Argument& argument : original.args()) {
      argument.reverseUseList();  // Replacing reverses it again.
      argument.replaceAllUsesWith(copy.getArg(argument.getArgNo()));
    }
  }

  static void clone_blocks(llvm::Function& original, llvm::Function& copy) {
    llvm::DenseMap<const llvm::Value*, llvm::Value*> locals;
    locals.reserve(original.getInstructionCount() + original.size());
    for (llvm::BasicBlock& block : original) {
      auto* block_copy = llvm::BasicBlock::Create(copy.getContext(), "", &copy);
      locals[&block] = block_copy;
      for (llvm::Instruction& instruction : block) {
        llvm::Instruction* clone = instruction.clone();
        clone->insertInto(block_copy, block_copy->end());
        locals[&instruction] = clone;
      }
    }

    // The clones still use the originals. A new use goes to the front of its list, so going backwards keeps the order.
    llvm::SmallVector<llvm::Use*> uses;
    const auto redirect = [&](llvm::Value& from, llvm::Value* to) {
      uses.clear();
      for (const llvm::Use& use : from.uses()) {
        auto* clone = llvm::cast_or_null<llvm::User>(locals.lookup(use.getUser()));
        if (clone != nullptr) uses.push_back(&clone->getOperandUse(use.getOperandNo()));
      }
      for (llvm::Use* use : llvm::reverse(uses)) use->set(to);
    };
    for (llvm::Argument& argument : original.args()) redirect(argument, copy.getArg(argument.getArgNo()));
    for (llvm::BasicBlock& block : original) {
      redirect(block, locals[&block]);
      for (llvm::Instruction& instruction : block) redirect(instruction, locals[&instruction]);
    }

    for (llvm::BasicBlock& block : copy) {
      for (llvm::PHINode& phi : block.phis()) {
        for (unsigned edge = 0; edge < phi.getNumIncomingValues(); ++edge) {
          phi.setIncomingBlock(edge, llvm::cast<llvm::BasicBlock>(locals[phi.getIncomingBlock(edge)]));
        }
      }
    }
  }

  llvm::Module& target_;
  BodyOf body_of_;
  IsOwn is_own_;
  unsigned source_location_;
  llvm::ValueToValueMapTy constants_;
  std::deque<std::pair<llvm::GlobalObject*, llvm::GlobalObject*>> pending_;  // Each copy with its original.
};

void claim_name(llvm::StructType& type, const std::string& name) {
  llvm::StructType* holder = llvm::StructType::getTypeByName(type.getContext(), name);
  if (holder == &type) return;
  if (holder != nullptr) holder->setName("");
  type.setName(name);
  if (holder != nullptr) holder->setName(base_name(name));
}

}  // namespace

std::unique_ptr<llvm::Module> copy_reachable(llvm::Function& root, BodyOf body_of, IsOwn is_own) {
  const llvm::Module& source = *root.getParent();
  auto module = std::make_unique<llvm::Module>("kernel.cpp", root.getContext());
  module->setTargetTriple(source.getTargetTriple());
  module->setDataLayout(source.getDataLayout());
  if (llvm::NamedMDNode* flags = source.getModuleFlagsMetadata()) {
    for (llvm::MDNode* flag : flags->operands()) module->getOrInsertModuleFlagsMetadata()->addOperand(flag);
  }
  Copier(*module, body_of, is_own).add(root, &root);
  return module;
}

void import_bodies(llvm::Module& module, BodyOf body_of) {
  Copier copier(module, body_of);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) copier.define(function);
  }
}

std::string print_module(llvm::Module& module) {
  llvm::StringMap<int> counts;
  for (llvm::StructType* type : module.getIdentifiedStructTypes()) {
    const std::string base = base_name(type->getName()).str();
    const int earlier = counts[base]++;
    claim_name(*type, earlier == 0 ? base : base + "." + std::to_string(earlier - 1));
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

}  // namespace kgen::compile
