#include "extractor/lower/callee.h"

#include "language/names.h"

namespace kgen::ir {
namespace {

struct Meaning {
  Intrinsic intrinsic;
  Update update = Update::Replace;
};

NameTable<Meaning> meanings() {
  using enum Intrinsic;
  NameTable<Meaning> table = {
      {"copy", {Copy}},
      {"cast", {Reinterpret}},
      {"unot", {Not}},
      {"where", {Where}},
      {"tuple", {MakeTuple}},
      {"slice_t", {MakeSlice}},
      {"extract", {Extract}},
      {"assign", {Assign}},
      {"assign_inplace", {UpdatePart, Update::Replace}},
      {"add_inplace", {UpdatePart, Update::Add}},
      {"sub_inplace", {UpdatePart, Update::Subtract}},
      {"bit_and_inplace", {UpdatePart, Update::And}},
      {"bit_or_inplace", {UpdatePart, Update::Or}},
      {"bit_xor_inplace", {UpdatePart, Update::Xor}},
      {"address", {ElementAddress}},
      {"indexref", {ComponentAddress}},
      {"view", {View}},
      {"load", {Load}},
      {"store", {Store}},
      {"array_store", {StoreElement}},
      {"atomic_exch", {Atomic, Update::Replace}},
      {"atomic_add", {Atomic, Update::Add}},
      {"atomic_sub", {Atomic, Update::Subtract}},
      {"atomic_min", {Atomic, Update::Min}},
      {"atomic_max", {Atomic, Update::Max}},
      {"atomic_and", {Atomic, Update::And}},
      {"atomic_or", {Atomic, Update::Or}},
      {"atomic_xor", {Atomic, Update::Xor}},
      {"atomic_cas", {Atomic, Update::CompareAndSwap}},
      {"len", {Length}},
      {"lower_bound", {LowerBound}},
      {"builtin_block_dim", {BlockSize}},
      {"range", {MakeRange}},
      {"iter_reverse", {ReverseRange}},
      {"iter_next", {NextItem}},
  };
  const auto add = [&](Intrinsic intrinsic, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) table[name] = {intrinsic};
  };
  add(Convert, {"bool", "int", "float", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
                "float16", "float32", "float64"});
  add(MakeComposite, {"vec_t", "mat_t", "quat_t", "transform_t"});
  add(MakeIdentity, {"identity", "quat_identity", "transform_identity"});
  add(ThreadIndex, {"builtin_tid1d", "builtin_tid2d", "builtin_tid3d", "builtin_tid4d"});
  return table;
}

}  // namespace

Callee native(std::string_view name, bool global) {
  static const auto kMeanings = meanings();
  const auto found = kMeanings.find(name);
  if (found == kMeanings.end()) return {Intrinsic::Compute, name, global};
  return {found->second.intrinsic, name, global, found->second.update};
}

}  // namespace kgen::ir
