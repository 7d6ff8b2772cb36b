// An NVVM intrinsic's name is nearly that of its instruction.
#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "cuda/ptx/statement.h"

namespace kgen::cuda::ptx {
namespace {

using Names = std::map<std::string_view, std::string_view>;

const Names kTypes = {{"f", "f32"},  {"d", "f64"},  {"h", "f16"},   {"s", "s16"},   {"us", "u16"}, {"i", "s32"},
                      {"ui", "u32"}, {"ll", "s64"}, {"ull", "u64"}, {"i32", "s32"}, {"i64", "s64"}};
const Names kRenamed = {{"fmin", "min"}, {"fmax", "max"}, {"fabs", "abs"}, {"mulhi", "mul.hi"}, {"mul24", "mul24.lo"}};
const Names kRoundings = {{"floor", "rmi"}, {"ceil", "rpi"}, {"trunc", "rzi"}, {"round", "rni"}, {"saturate", "sat"}};
const Names kWhole = {
    {"lohi.i2d", "mov.b64 $0, {$1, $2};"},
    {"d2i.lo", "mov.b64 {$0, _}, $1;"},
    {"d2i.hi", "mov.b64 {_, $0}, $1;"},
    {"match.any.sync.i64", "match.any.sync.b64 $0, $2, $1;"},
    {"match.all.sync.i32p", "match.all.sync.b32 $0|$1, $3, $2;"},
    {"match.all.sync.i64p", "match.all.sync.b64 $0|$1, $3, $2;"},
    {"vote.uni.sync", "vote.sync.uni.pred $0, $2, $1;"},
    {"redux.sync.min", "redux.sync.min.s32 $0, $1, $2;"},
    {"redux.sync.max", "redux.sync.max.s32 $0, $1, $2;"},
    {"redux.sync.umin", "redux.sync.min.u32 $0, $1, $2;"},
    {"redux.sync.umax", "redux.sync.max.u32 $0, $1, $2;"},
    {"barrier.cta.sync.count", "barrier.sync $0, $1;"},
    {"barrier.cta.sync.aligned.count", "bar.sync $0, $1;"},
    {"ff2bf16x2.rn", "cvt.rn.bf16x2.f32 $0, $1, $2;"},
    {"ff2f16x2.rn", "cvt.rn.f16x2.f32 $0, $1, $2;"},
};

std::string_view looked_up(const Names& names, std::string_view name) {
  return names.contains(name) ? names.at(name) : name;
}

std::string operand_list(std::size_t count) {
  std::string text;
  for (std::size_t index = 0; index < count; ++index) text += fmt::format("{} ${}", index == 0 ? "" : ",", index);
  return text + ";";
}

// Such as "f2i" with ".rz".
std::string conversion(std::string_view head, std::string rest) {
  const std::string_view from = looked_up(kTypes, head.substr(0, head.find('2')));
  const std::string_view to = looked_up(kTypes, head.substr(head.find('2') + 1));
  if (to.starts_with('s') || to.starts_with('u')) rest.insert(std::min<std::size_t>(rest.size(), 3), "i");
  return fmt::format("cvt{}.{}.{} $0, $1;", rest, to, from);
}

}  // namespace

std::string intrinsic_text(std::string_view name, std::size_t results, std::size_t arguments) {
  constexpr std::string_view kRegister = "read.ptx.sreg.";
  if (kWhole.contains(name)) return std::string(kWhole.at(name));
  if (name.starts_with(kRegister)) return fmt::format("mov.u64 $0, %{};", name.substr(kRegister.size()));
  const std::string operands = operand_list(results + arguments);
  const std::string_view head = name.substr(0, name.find('.'));
  if (head == "wmma") return std::string(name) + operands;
  if (head == "cp" && name.find("shared.global.") != std::string_view::npos) {
    return fmt::format("cp.async.ca.shared.global [$0], [$1], {}{};",
                       std::strtol(&name[name.find("global.") + 7], nullptr, 10), arguments > 2 ? ", $2" : "");
  }
  if (head == "cp")
    return name.ends_with("group") || name.ends_with("all") ? "cp.async.wait_all;" : std::string(name) + ";";

  std::string rest;
  std::string_view last;
  for (std::string_view parts = name.substr(head.size()); !parts.empty();) {
    const std::string_view part = parts.substr(1, parts.find('.', 1) - 1);
    last = looked_up(kTypes, part);
    rest += fmt::format(".{}", last);
    parts.remove_prefix(part.size() + 1);
  }
  const std::size_t two = head.find('2');
  if (two != std::string_view::npos && kTypes.contains(head.substr(0, two))) return conversion(head, rest);
  if (kRoundings.contains(head)) return fmt::format("cvt.{}{}.{} $0, $1;", kRoundings.at(head), rest, last);
  // Such as atomic.add.gen.i.cta.i32.p0, where the width is the later type.
  if (head == "atomic") {
    const std::string_view scoped = name.substr(0, name.rfind('.'));
    return fmt::format("atom{}.{}{}", name.substr(head.size(), name.find(".gen") - head.size()),
                       looked_up(kTypes, scoped.substr(scoped.rfind('.') + 1)), operands);
  }
  return fmt::format("{}{}{}", looked_up(kRenamed, head), rest, operands);
}

}  // namespace kgen::cuda::ptx
