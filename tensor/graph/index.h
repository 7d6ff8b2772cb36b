// Symbolic integers: the extents of tensors, and positions in them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace kgen::tensor {

struct Atom;

// A polynomial in one normal form, so that equal ones compare equal. What is divided is never negative where it is
// used.
class Index {
 public:
  struct Term {
    std::int64_t factor = 1;
    std::vector<std::shared_ptr<const Atom>> atoms;  // Sorted by key.
  };

  Index(std::int64_t value = 0);
  explicit Index(Atom atom);
  explicit Index(std::vector<Term> terms);

  static Index size(std::string name);
  static Index variable(std::string name, Index extent = 0);  // From 0 to below the extent, if one is given.
  static Index axis(std::size_t number);                      // The position along an axis of a node's own result.

  const std::vector<Term>& terms() const { return terms_; }
  std::optional<std::int64_t> constant() const;
  const Atom* atom() const;  // Null unless it is exactly one.
  bool is_product() const;   // Of a number and sizes.
  std::string key() const;

  using Replacement = std::function<std::optional<Index>(const Atom&)>;
  Index substituted(const Replacement& replacement) const;
  Index at(std::span<const Index> position) const;  // With these in place of the axes.
  std::int64_t value(const std::function<std::int64_t(const Atom&)>& value_of_name) const;
  void for_each_atom(const std::function<void(const Atom&)>& visit) const;

  bool operator==(const Index& other) const;

 private:
  std::vector<Term> terms_;
};

struct Atom {
  enum class Kind : std::uint8_t { Size, Variable, Axis, Quotient, Remainder, Min, Max };

  Kind kind = Kind::Size;
  std::string key;  // The name, if it has one.
  Index left;       // The first operand, a variable's extent, or an axis's number.
  Index right;

  bool has_operands() const { return kind >= Kind::Quotient; }
};

using Indices = std::vector<Index>;

Index operator+(const Index& left, const Index& right);
Index operator-(const Index& left, const Index& right);
Index operator*(const Index& left, const Index& right);
Index operator/(const Index& left, const Index& right);  // Rounds down.
Index operator%(const Index& left, const Index& right);
Index combined(Atom::Kind operation, const Index& left, const Index& right);

Index product_of(std::span<const Index> extents);
bool divides(const Index& divisor, const Index& product);
Index offset_of(std::span<const Index> position, std::span<const Index> shape);  // Row-major.
Indices position_of(const Index& offset, std::span<const Index> shape);
Indices substituted(const Indices& indices, std::span<const Index> position);
std::set<std::string> variables_in(std::span<const Index> indices);

// With `a / b * b + a % b` folded to `a`.
Index rejoined(Index index);

// Factored as a person would write it: `(n * channels + c) * width + x`.
std::string c_text(const Index& index);
std::string python_text(const Index& index);
std::string c_operand(const Index& index);  // In brackets, unless it is one name or number.

}  // namespace kgen::tensor
