// A rule is a few lines of Warp with holes. subject.h says how rules are put together.
//
//   delta/diff = ...        a local, with synonyms; later lines use the first name
//   $dt  $ke:stiffness      a setting. Its role is the ending of its name, unless `:role` follows
//   $GAIN                   a module constant
//   &mass[j]  @force[j]     an input array and an output. A batched launch adds its own first index
//   &values[$i, *#col]      the rest of an array, with the extents of its axes
//   $i $j $k $here $batch   the thread's indices, all of them, and the batch's. `$i = ...` moves the thread
//   launch a in #run, b in #place   `a, b = wp.tid()` in a launch of that shape
//   for $i in range(n)      moves the thread to each in turn, for the rest of the kernel
//   #body  #COL             an extent's size, and one that is known at compile time
//   {a|b|}                  alternatives, within a line; the bitwise operator has a space before it
//   {=a|b}                  alternatives of which a kernel takes the same one everywhere, such as a layout
//   ? line                  a line that may be left out, with its block
//   * line                  a line that is written for each WHAT, with its block
//   0.1~0.9  2~4            a round number in the range
//   x > ?  wp.min(x, ?)     a threshold that splits the usual values of x
//   lower_limit(x)  upper_limit(x)   one that is low or high among them
//   skip condition          ends the thread's work, by `return` or by an `if` around the rest
//   need gap                derives a quantity here, rather than in the block that first reads it
//   derive WHAT             the same, by a rule rather than from an array
//   repeat statement()      draws statements until the budget is spent
//   def name(x):            a helper, typed by its first call
//   while[4] x:             a loop that its author knows to run at most that often
//   wp.vec  wp.mat  DIM     the policy's vector and matrix types, and their width
//   EPS  ZERO  WHAT(x)      a small number; the zero or identity of WHAT's type; a conversion to that type
//   Shape.BOX  BodyFlags.FIXED  a named choice or flag, numbered in order of first use
//   WHAT(*&raw[$i, 0])      one of that type, from as many neighbouring elements as it has components
//   given(&mask[$i])        whether the caller passed that array
//   wp.tile_map(f(a, b))    the call to make on each element
//
// In names and comments, WHAT stands for the quantity in hand and ITEM for what a thread handles.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "generators/builder/operations.h"
#include "generators/grammar/dice.h"
#include "generators/vocabulary.h"

namespace kgen::gen {

struct Quantity;

enum class TokenKind : std::uint8_t {
  Line,
  Comment,
  Name,
  Number,
  Symbol,
  Setting,
  Index,
  Size,
  Input,
  Output,
  Brace,
  Keyword,
  Field,
  Member,
  Text
};

struct Token {
  TokenKind kind;
  std::string_view text;                 // Of a name, the first.
  std::string_view names = {};           // With the synonyms.
  const Role* role = nullptr;            // Of a setting or an array. Null if it is WHAT's.
  const Operation* operation = nullptr;  // Of an operator or a builtin.
  const Type* type = nullptr;
  const Quantity* quantity = nullptr;  // That it names.
  Traits traits = 0;                   // That a policy must allow for it, or for the part that it opens.
  int length = 0;                      // Of the alternative or the block that it opens, in tokens.
  double low = 0;                      // A number's range, a line's depth, or an extent.
  double high = 0;
  bool real = false;
  bool optional = false;
  bool repeated = false;
  bool constant = false;  // Also of a brace whose choice is by habit.
  bool generic = false;   // It means something else for each WHAT.

  bool is(std::string_view spelling) const { return text == spelling && kind != TokenKind::Comment; }
};

using Tokens = std::span<const Token* const>;

struct Taste {
  Traits allowed;
  double optional_rate;
  int habit = 0;  // Which of the alternatives after `{=`, counting round and round.
};

struct Rule {
  Rule(std::string_view head, std::string_view summary, std::string_view code);

  std::string_view code;
  std::string_view summary;  // A Phrase. Empty if there is nothing worth saying.
  std::vector<Token> tokens;
  std::vector<const Quantity*> operands;
  double weight = 1;
  Traits needs = 0;   // Whichever alternatives are taken.
  Traits offers = 0;  // With some of them.
  Traits reach = 0;   // With those, and with the rules of its operands.
  int width = 0;      // That vectors must have, or 0.
  int rank = 0;       // The last launch axis that it names, or 0.
  int cost = 0;       // Roughly, in nodes.
  int lines = 0;
  bool needs_batch = false;
  bool is_last = false;   // Nothing but the job may build on its result.
  bool modifies = false;  // It starts from an earlier value of its own quantity.

  // The tokens, with every alternative and optional line decided.
  std::vector<const Token*> instantiate(const Taste& taste, Dice& dice) const;
};

// What a policy must allow for a value of the role.
Traits traits_of(const Role& role);

}  // namespace kgen::gen
