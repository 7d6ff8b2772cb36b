// The meanings are those of NVIDIA's PTX ISA.
#include <bit>
#include <cmath>
#include <cstring>

#include "extractor/run/c_runtime.h"
#include "extractor/run/simt/gpu_runtime.h"
#include "extractor/run/simt/retarget.h"

namespace kgen::run::simt {
namespace {

using Word = std::uint32_t;
using Half = std::uint16_t;  // Inline PTX passes a float16 as its bits.

Block* block = nullptr;

Word own_lane() { return block->thread() % kWarpSize; }

template <Shuffle mode, typename T>
T shuffle(Word lanes, T value, Word operand, Word control) {
  return std::bit_cast<T>(simt::shuffle(mode, lanes, std::bit_cast<Word>(value), operand, control).value);
}

template <Shuffle mode>
Word shuffle_in_ptx(Word value, Word operand, Word control, Word lanes) {
  return shuffle<mode>(lanes, value, operand, control);
}

Word ballot(Word lanes, bool vote) { return lanes_with(block->meet(lanes, vote ? 1 : 0), 1); }
bool any(Word lanes, bool vote) { return ballot(lanes, vote) != 0; }
bool all(Word lanes, bool vote) { return ballot(lanes, !vote) == 0; }
Word match_any(Word lanes, Word value) { return lanes_with(block->meet(lanes, value), value); }
void sync_warp(Word lanes) { block->meet(lanes, 0); }
Word active_lanes() { return block->active_lanes(__builtin_return_address(0)); }

void barrier() { block->barrier(false); }
int barrier_count(int, bool vote) { return block->barrier(vote).votes; }
bool barrier_any(int, bool vote) { return block->barrier(vote).votes > 0; }
bool barrier_all(int, bool vote) { return block->barrier(!vote).votes == 0; }

template <Word value>
Word constant() {
  return value;
}

void do_nothing() {}
void trap() { __builtin_trap(); }

float widen(Half bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); }
Half narrow(float value) { return std::bit_cast<Half>(static_cast<_Float16>(value)); }

// Only one thread runs at a time.
Half compare_and_swap(Half* address, Half expected, Half desired) {
  const Half old = *address;
  if (old == expected) *address = desired;
  const BlockRun& run = block->settings();
  for (Observer* observer : run.observers) {
    observer->swapped(run.index * run.size.count() + block->thread(), std::as_bytes(std::span(address, 1)));
  }
  return old;
}

template <typename Function>
RuntimeSymbol intrinsic(const std::string& name, Function* function) {
  return runtime_symbol(intrinsic_symbol("llvm.nvvm." + name), function);
}

template <typename Function>
RuntimeSymbol ptx(const std::string& text, Function* function) {
  return runtime_symbol(ptx_symbol(text), function);
}

template <Shuffle mode>
void add_shuffles(std::vector<RuntimeSymbol>& symbols, const std::string& name) {
  symbols.push_back(intrinsic("shfl.sync." + name + ".i32", shuffle<mode, Word>));
  symbols.push_back(intrinsic("shfl.sync." + name + ".f32", shuffle<mode, float>));
  symbols.push_back(ptx("shfl.sync." + name + ".b32 $0, $1, $2, $3, $4;", shuffle_in_ptx<mode>));
}

template <Word Dim3::* axis>
void add_coordinates(std::vector<RuntimeSymbol>& symbols, const std::string& name) {
  // clang-format off
  symbols.insert(symbols.end(), {
      intrinsic("read.ptx.sreg.tid." + name, +[] { return block->settings().size.place_of(block->thread()).*axis; }),
      intrinsic("read.ptx.sreg.ctaid." + name, +[] { return block->settings().grid.place_of(block->settings().index).*axis; }),
      intrinsic("read.ptx.sreg.ntid." + name, +[] { return block->settings().size.*axis; }),
      intrinsic("read.ptx.sreg.nctaid." + name, +[] { return block->settings().grid.*axis; }),
  });
  // clang-format on
}

}  // namespace

void use_block(Block& used_block) { block = &used_block; }

Shuffled shuffle(Shuffle mode, Word lanes, Word value, Word operand, Word control) {
  const auto lane = static_cast<int>(own_lane());
  const auto offset = static_cast<int>(operand % kWarpSize);
  const auto segment_bits = static_cast<int>((control >> 8) % kWarpSize);
  const int first = lane & segment_bits;
  const int limit = first | (static_cast<int>(control % kWarpSize) & ~segment_bits);
  int source = mode == Shuffle::Up          ? lane - offset
               : mode == Shuffle::Down      ? lane + offset
               : mode == Shuffle::Butterfly ? lane ^ offset
                                            : first | (offset & ~segment_bits);
  const bool in_range = mode == Shuffle::Up ? source >= limit : source <= limit;
  if (!in_range) source = lane;

  const Exchange& exchange = block->meet(lanes, value);
  if ((exchange.present >> source & 1) != 0) return {exchange.values[source], in_range};
  Word unset = 0x01010101U * std::to_integer<Word>(block->settings().fill);
  for (Observer* observer : block->settings().observers) observer->read_absent_lane(source, unset);
  return {unset, in_range};
}

Word lanes_with(const Exchange& exchange, Word wanted) {
  Word found = 0;
  for (Word lane = 0; lane < kWarpSize; ++lane) found |= exchange.values[lane] == wanted ? 1U << lane : 0;
  return found & exchange.present;
}

std::vector<RuntimeSymbol> instructions() {
  // clang-format off
  std::vector<RuntimeSymbol> symbols = {
      intrinsic("read.ptx.sreg.warpsize", constant<kWarpSize>),
      intrinsic("read.ptx.sreg.laneid", own_lane),
      intrinsic("barrier.cta.sync.aligned.all", barrier),
      intrinsic("barrier.cta.sync.all", barrier),
      intrinsic("barrier.cta.red.popc.aligned.all", barrier_count),
      intrinsic("barrier.cta.red.or.aligned.all", barrier_any),
      intrinsic("barrier.cta.red.and.aligned.all", barrier_all),
      intrinsic("bar.warp.sync", sync_warp),
      intrinsic("activemask", active_lanes),
      intrinsic("vote.ballot.sync", ballot),
      intrinsic("vote.any.sync", any),
      intrinsic("vote.all.sync", all),
      intrinsic("match.any.sync.i32", match_any),
      intrinsic("membar.cta", do_nothing),
      intrinsic("membar.gl", do_nothing),
      intrinsic("membar.sys", do_nothing),
      ptx("bar.warp.sync $0;", sync_warp),
      ptx("activemask.b32 $0;", active_lanes),
      ptx(".reg .pred p; setp.ne.u32 p, $2, 0; vote.sync.ballot.b32 $0, p, $1;",
          +[](Word lanes, Word vote) { return ballot(lanes, vote != 0); }),
      ptx("trap;", trap),
      ptx("brkpt;", trap),
      ptx("mov.b16 $0, $1;", +[](Half bits) { return bits; }),
      ptx("cvt.rn.f16.f32 $0, $1;", narrow),
      ptx("cvt.f32.f16 $0, $1;", widen),
      ptx("add.f16 $0, $1, $2;", +[](Half left, Half right) { return narrow(widen(left) + widen(right)); }),
      ptx("atom.global.cas.b16 $0, [$1], $2, $3;", compare_and_swap),
      ptx("rcp.approx.f32 $0, $1;", +[](float value) { return 1 / value; }),
      ptx("rcp.approx.ftz.f64 $0, $1;", +[](double value) { return 1 / value; }),
      ptx("div.approx.f32 $0, $1, $2;", +[](float left, float right) { return left / right; }),
      runtime_symbol("__assertfail", trap),
      runtime_symbol("vprintf", constant<0>),  // What a kernel prints is no part of its result.
  };
  // clang-format on
  add_coordinates<&Dim3::x>(symbols, "x");
  add_coordinates<&Dim3::y>(symbols, "y");
  add_coordinates<&Dim3::z>(symbols, "z");
  add_shuffles<Shuffle::Up>(symbols, "up");
  add_shuffles<Shuffle::Down>(symbols, "down");
  add_shuffles<Shuffle::Butterfly>(symbols, "bfly");
  add_shuffles<Shuffle::Index>(symbols, "idx");
  return symbols;
}

}  // namespace kgen::run::simt
