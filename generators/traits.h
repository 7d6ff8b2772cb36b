// What a piece of code contains, as bits. Policies allow traits, rules need them, and categories ask for them.
#pragma once

#include <cstdint>

namespace kgen::gen {

using Traits = std::uint64_t;

enum class JobKind : std::uint8_t { Computing, Transfer, Test, Formula };

namespace trait {

// Features: a policy turns each on or off, and users can weight them by name.
inline constexpr Traits kAndOr = 1ULL << 0;
inline constexpr Traits kAtomic = 1ULL << 1;
inline constexpr Traits kAugmentedAssign = 1ULL << 2;
inline constexpr Traits kBitOps = 1ULL << 3;
inline constexpr Traits kBreakOrContinue = 1ULL << 4;
inline constexpr Traits kComment = 1ULL << 5;
inline constexpr Traits kConstant = 1ULL << 6;
inline constexpr Traits kDocstring = 1ULL << 7;
inline constexpr Traits kEarlyReturn = 1ULL << 8;
inline constexpr Traits kFloat16 = 1ULL << 9;
inline constexpr Traits kFloat64 = 1ULL << 10;
inline constexpr Traits kFor = 1ULL << 11;
inline constexpr Traits kHelperCall = 1ULL << 12;
inline constexpr Traits kIf = 1ULL << 13;
inline constexpr Traits kIntDivOrMod = 1ULL << 14;
inline constexpr Traits kNdArray = 1ULL << 15;
inline constexpr Traits kQuatOrTransform = 1ULL << 16;
inline constexpr Traits kRandom = 1ULL << 17;
inline constexpr Traits kShape = 1ULL << 18;
inline constexpr Traits kStatic = 1ULL << 19;
inline constexpr Traits kStruct = 1ULL << 20;
inline constexpr Traits kVecOrMat = 1ULL << 21;
inline constexpr Traits kWhile = 1ULL << 22;
inline constexpr Traits kFeatures = (1ULL << 23) - 1;

// Subjects: allowed unless a category says otherwise.
inline constexpr Traits kBuiltinCall = 1ULL << 32;  // Anything beyond operators and constructors.
inline constexpr Traits kElif = 1ULL << 33;
inline constexpr Traits kElse = 1ULL << 34;
inline constexpr Traits kMath = 1ULL << 35;  // sin, exp, sqrt and their kin.
inline constexpr Traits kMatrix = 1ULL << 36;
inline constexpr Traits kNestedLoop = 1ULL << 37;
inline constexpr Traits kScalarParameter = 1ULL << 38;
inline constexpr Traits kArithmetic = 1ULL << 39;  // One of + - * / on real numbers.
inline constexpr Traits kVector = 1ULL << 40;

// Of operations, and always allowed.
inline constexpr Traits kEffect = 1ULL << 48;     // It must run where it stands, and may change its operands.
inline constexpr Traits kLibrary = 1ULL << 49;    // It works on more than numbers: arrays, tiles, meshes or text.
inline constexpr Traits kFlat = 1ULL << 50;       // Its derivative is zero wherever it has one.
inline constexpr Traits kLacksMlir = 1ULL << 51;  // extractor/mlir/builtins has no row for it.

// Of rules.
inline constexpr Traits kSkip = 1ULL << 56;
inline constexpr Traits kOwnOrder = 1ULL << 57;   // It looks up which item a thread handles.
inline constexpr Traits kGridOrder = 1ULL << 58;  // A hash grid says which.

// Few rules have these, so those that do are drawn more often when a policy favours them.
inline constexpr Traits kScarce =
    kAndOr | kFor | kQuatOrTransform | kWhile | kBreakOrContinue | kIntDivOrMod | kRandom | kStatic | kAtomic | kBitOps;

// These show in statements, which a helper would take out of the kernel.
inline constexpr Traits kStatements = kElif | kElse | kNestedLoop | kIf | kMath | kAtomic;

}  // namespace trait

constexpr bool has_all(Traits set, Traits wanted) { return (set & wanted) == wanted; }

}  // namespace kgen::gen
