// An idiom is a few lines of Warp with holes. It names what it needs and yields by role, which is how idioms connect.
//
//   delta/diff = ...        a local, with synonyms; later lines use the first name
//   f:force = ...           a result; `:$vector` takes the role of whatever filled that hole
//   $mass  $mass2           a value: an earlier result, another idiom's result, an array's element or a parameter
//   $scalar $vector $matrix $integer    a value of any role with that form
//   $GAIN                   a module constant
//   $i $j $k $here          the thread's indices, and all of them
//   #body                   an extent's size
//   &mass[j]                an input array; a batched launch adds its own first index
//   @force[j]  @total/sum:$scalar[0]    an output array
//   {a|b|}                  alternatives, within a line; the bitwise operator has a space before it
//   ? line                  a line that may be left out, with its block
//   0.1~0.9  2~4            a round number in the range
//   x > ?  wp.min(x, ?)     a threshold that splits the usual values of x
//   vary(x)                 x, changed by a formula or by further idioms
//   test(x)                 a condition on x
//   tree(x, ...)  curve(x)  a random expression of arithmetic, or of math functions too
//   def name(x):            a helper, typed by its first call
//   interior                as the first line: boundary cells of the grid must have been ruled out
//   ...                     as the last line: the rest of the kernel goes into the open block
//   wp.vec  wp.mat  DIM  EPS    the policy's vector and matrix types, their width, and a small number
//   Shape.BOX  BodyFlags.FIXED  a named choice or flag, numbered in order of first use
//   &values[$i, *#col]      the rest of an array, with the extents of its axes
//   #COL                    an extent's size, known at compile time
//   while[4] x:             a loop that its author knows to run at most that often
//   wp.tile_map(f(a, b))    the call to make on each element
//
// generators/jobs/subject.h adds to this for jobs.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "generators/builder/operations.h"
#include "generators/vocabulary.h"
#include "support/random.h"

namespace kgen::gen {

struct IdiomText {
  std::string_view names;  // For a helper or kernel that does this. Idioms with the same last name exclude each other.
  std::string_view summary;  // A Phrase. Empty if there is nothing worth saying.
  std::string_view code;
};

enum class TokenKind : std::uint8_t {
  Line,
  Comment,
  Name,
  Number,
  Symbol,
  Value,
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
  const Role* role = nullptr;            // Of a hole, a result or an output.
  std::string_view inherits = {};        // The hole that lends its role.
  const Operation* operation = nullptr;  // Of an operator or a builtin.
  Traits traits = 0;                     // That a policy must allow for it to be written.
  double low = 0;                        // A number's range, a line's depth, or an extent.
  double high = 0;
  bool real = false;
  bool optional = false;
  bool constant = false;

  bool is(std::string_view spelling) const { return text == spelling && kind != TokenKind::Comment; }
};

using Tokens = std::span<const Token* const>;

struct Idiom : IdiomText {
  Topic topic = Topic::Scalars;
  std::vector<Token> tokens;
  Traits needs = 0;   // Whichever alternatives are taken.
  Traits offers = 0;  // With some of them.
  RoleSet takes;
  RoleSet yields;
  const Role* passes_on = nullptr;  // The hole whose role its result inherits.
  int results = 0;
  int width = 0;                  // That vectors must have, or 0.
  int rank = 0;                   // That the launch must have, or 0.
  int cost = 0;                   // Roughly, in nodes.
  bool has_random_parts = false;  // Such as vary() or test().
  bool interior = false;
  bool self_contained = true;  // It only computes its results, so it could be a helper or sit in any block.

  Idiom(const IdiomText& text, Topic topic);

  // The tokens, with every alternative and optional line decided.
  std::vector<const Token*> instantiate(Traits allowed, RandomStream& random, double optional_rate = 0.5) const;
};

}  // namespace kgen::gen
