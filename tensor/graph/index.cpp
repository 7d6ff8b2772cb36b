#include "tensor/graph/index.h"

#include <algorithm>

#include "support/error.h"

namespace kgen::tensor {
namespace {

using Term = Index::Term;
using AtomPointer = std::shared_ptr<const Atom>;

const std::string& key_of(const AtomPointer& atom) { return atom->key; }

bool same_atoms(const Term& one, const Term& other) {
  return std::ranges::equal(one.atoms, other.atoms, {}, key_of, key_of);
}

std::int64_t apply(Atom::Kind operation, std::int64_t left, std::int64_t right) {
  if (operation == Atom::Kind::Min) return std::min(left, right);
  if (operation == Atom::Kind::Max) return std::max(left, right);
  if (right <= 0) throw Error("a size is divided by less than 1");
  const std::int64_t remainder = (left % right + right) % right;
  return operation == Atom::Kind::Remainder ? remainder : (left - remainder) / right;
}

std::optional<Term> exact_quotient(const Term& term, const Term& divisor) {
  if (term.factor % divisor.factor != 0 || !std::ranges::includes(term.atoms, divisor.atoms, {}, key_of, key_of))
    return std::nullopt;
  Term quotient{term.factor / divisor.factor};
  std::ranges::set_difference(term.atoms, divisor.atoms, std::back_inserter(quotient.atoms), {}, key_of, key_of);
  return quotient;
}

bool is_never_negative(const Index& index) {
  return std::ranges::all_of(index.terms(), [](const Term& term) { return term.factor > 0; });
}

// For an index that grows with each of its atoms.
bool stays_below(const Index& index, const Index& limit) {
  bool is_bounded = true;
  const Index highest = index.substituted([&](const Atom& atom) -> std::optional<Index> {
    if (atom.kind == Atom::Kind::Remainder) return atom.right - 1;
    if (atom.kind == Atom::Kind::Variable && atom.left != 0) return atom.left - 1;
    is_bounded = is_bounded && atom.kind == Atom::Kind::Size;
    return Index(atom);
  });
  return is_bounded && is_never_negative(limit - 1 - highest);
}

Index operation_atom(Atom::Kind operation, const Index& left, const Index& right) {
  const char letter = static_cast<char>('a' + static_cast<int>(operation));
  return Index(Atom{operation, "~(" + left.key() + "," + right.key() + ")" + letter, left, right});
}

// Takes whole multiples of the divisor out, where C's division would still round the rest down.
Index divided(Atom::Kind operation, const Index& left, const Index& right) {
  if (right.terms().size() != 1) return operation_atom(operation, left, right);
  std::vector<Term> multiples;
  std::vector<Term> others;
  for (const Term& term : left.terms()) {
    const std::optional<Term> quotient = exact_quotient(term, right.terms().front());
    (quotient ? multiples : others).push_back(quotient.value_or(term));
  }
  const Index rest(std::move(others));
  if (!is_never_negative(rest)) return operation_atom(operation, left, right);
  const bool is_small = rest == 0 || stays_below(rest, right);
  if (operation == Atom::Kind::Remainder) return is_small ? rest : operation_atom(operation, rest, right);
  return Index(std::move(multiples)) + (is_small ? 0 : operation_atom(operation, rest, right));
}

}  // namespace

Index::Index(std::int64_t value) {
  if (value != 0) terms_.push_back({value});
}

Index::Index(Atom atom) : terms_{{1, {std::make_shared<const Atom>(std::move(atom))}}} {}

Index::Index(std::vector<Term> terms) {
  std::ranges::sort(terms, [](const Term& one, const Term& other) {
    return std::ranges::lexicographical_compare(one.atoms, other.atoms, {}, key_of, key_of);
  });
  for (Term& term : terms) {
    if (!terms_.empty() && same_atoms(terms_.back(), term)) {
      terms_.back().factor += term.factor;
    } else {
      terms_.push_back(std::move(term));
    }
  }
  std::erase_if(terms_, [](const Term& term) { return term.factor == 0; });
}

Index Index::size(std::string name) { return Index(Atom{Atom::Kind::Size, std::move(name)}); }

Index Index::variable(std::string name, Index extent) {
  return Index(Atom{Atom::Kind::Variable, std::move(name), std::move(extent)});
}

Index Index::axis(std::size_t number) {
  return Index(Atom{Atom::Kind::Axis, "#" + std::to_string(number), static_cast<std::int64_t>(number)});
}

std::optional<std::int64_t> Index::constant() const {
  if (terms_.empty()) return 0;
  return terms_.size() == 1 && terms_[0].atoms.empty() ? std::optional(terms_[0].factor) : std::nullopt;
}

const Atom* Index::atom() const {
  return terms_.size() == 1 && terms_[0].factor == 1 && terms_[0].atoms.size() == 1 ? terms_[0].atoms[0].get()
                                                                                    : nullptr;
}

bool Index::is_product() const {
  return terms_.size() == 1 && terms_[0].factor > 0 &&
         std::ranges::all_of(terms_[0].atoms, [](const AtomPointer& atom) { return atom->kind == Atom::Kind::Size; });
}

std::string Index::key() const {
  std::string key;
  for (const Term& term : terms_) {
    key.append("+").append(std::to_string(term.factor));
    for (const AtomPointer& atom : term.atoms) key.append("*").append(atom->key);
  }
  return key;
}

Index Index::substituted(const Replacement& replacement) const {
  const auto replaced = [&](const AtomPointer& atom) {
    if (std::optional<Index> given = replacement(*atom)) return std::move(*given);
    if (!atom->has_operands()) return Index(std::vector{Term{1, {atom}}});
    return combined(atom->kind, atom->left.substituted(replacement), atom->right.substituted(replacement));
  };
  if (atom() != nullptr) return replaced(terms_[0].atoms[0]);
  Index total;
  for (const Term& term : terms_) {
    Index product = term.factor;
    for (const AtomPointer& atom : term.atoms) product = product * replaced(atom);
    total = total + product;
  }
  return total;
}

Index Index::at(std::span<const Index> position) const {
  return substituted([&](const Atom& atom) {
    return atom.kind == Atom::Kind::Axis ? std::optional(position[*atom.left.constant()]) : std::nullopt;
  });
}

std::int64_t Index::value(const std::function<std::int64_t(const Atom&)>& value_of_name) const {
  std::int64_t total = 0;
  for (const Term& term : terms_) {
    std::int64_t product = term.factor;
    for (const AtomPointer& atom : term.atoms) {
      product *= atom->has_operands()
                     ? apply(atom->kind, atom->left.value(value_of_name), atom->right.value(value_of_name))
                     : value_of_name(*atom);
    }
    total += product;
  }
  return total;
}

void Index::for_each_atom(const std::function<void(const Atom&)>& visit) const {
  for (const Term& term : terms_) {
    for (const AtomPointer& atom : term.atoms) {
      visit(*atom);
      if (!atom->has_operands()) continue;
      atom->left.for_each_atom(visit);
      atom->right.for_each_atom(visit);
    }
  }
}

bool Index::operator==(const Index& other) const {
  return std::ranges::equal(terms_, other.terms_, [](const Term& left, const Term& right) {
    return left.factor == right.factor && same_atoms(left, right);
  });
}

Index operator+(const Index& left, const Index& right) {
  if (left.terms().empty()) return right;
  std::vector<Term> terms = left.terms();
  terms.insert(terms.end(), right.terms().begin(), right.terms().end());
  return Index(std::move(terms));
}

Index operator-(const Index& left, const Index& right) { return left + right * -1; }

Index operator*(const Index& left, const Index& right) {
  if (left.constant() == 1) return right;
  std::vector<Term> terms;
  for (const Term& one : left.terms()) {
    for (const Term& other : right.terms()) {
      Term& term = terms.emplace_back(Term{one.factor * other.factor});
      std::ranges::merge(one.atoms, other.atoms, std::back_inserter(term.atoms), {}, key_of, key_of);
    }
  }
  return Index(std::move(terms));
}

Index operator/(const Index& left, const Index& right) { return combined(Atom::Kind::Quotient, left, right); }
Index operator%(const Index& left, const Index& right) { return combined(Atom::Kind::Remainder, left, right); }

Index combined(Atom::Kind operation, const Index& left, const Index& right) {
  if (left.constant() && right.constant()) return apply(operation, *left.constant(), *right.constant());
  return operation < Atom::Kind::Min ? divided(operation, left, right) : operation_atom(operation, left, right);
}

Index product_of(std::span<const Index> extents) {
  Index product = 1;
  for (const Index& extent : extents) product = product * extent;
  return product;
}

bool divides(const Index& divisor, const Index& product) {
  return divisor.is_product() && product.is_product() && exact_quotient(product.terms()[0], divisor.terms()[0]);
}

Index offset_of(std::span<const Index> position, std::span<const Index> shape) {
  Index offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) offset = offset * shape[axis] + position[axis];
  return offset;
}

Indices position_of(const Index& offset, std::span<const Index> shape) {
  Indices position(shape.size());
  Index rest = offset;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = axis == 0 ? rest : rest % shape[axis];
    if (axis > 0) rest = rest / shape[axis];
  }
  return position;
}

Indices substituted(const Indices& indices, std::span<const Index> position) {
  Indices result;
  result.reserve(indices.size());
  for (const Index& index : indices) result.push_back(index.at(position));
  return result;
}

std::set<std::string> variables_in(std::span<const Index> indices) {
  std::set<std::string> names;
  for (const Index& index : indices) {
    index.for_each_atom([&](const Atom& atom) {
      if (atom.kind == Atom::Kind::Variable) names.insert(atom.key);
    });
  }
  return names;
}

Index rejoined(Index index) {
  for (const Term& term : index.terms()) {
    for (const AtomPointer& atom : term.atoms) {
      if (atom->kind != Atom::Kind::Remainder) continue;
      const Index weight(std::vector{*exact_quotient(term, {1, {atom}})});
      const Index zero = atom->left - atom->left / atom->right * atom->right - Index(*atom);
      Index candidate = index + weight * zero;
      if (candidate.key().size() < index.key().size()) return rejoined(std::move(candidate));
    }
  }
  return index;
}

}  // namespace kgen::tensor
