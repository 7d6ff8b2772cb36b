#include <fmt/core.h>

#include <algorithm>

#include "tensor/graph/index.h"

namespace kgen::tensor {
namespace {

std::string text_of(const Index& index, std::string_view slash);

bool is_word(const Index& index) {
  const Atom* atom = index.atom();
  return index.constant() ||
         (atom != nullptr && atom->kind != Atom::Kind::Quotient && atom->kind != Atom::Kind::Remainder);
}

std::string bracketed_if(bool needed, const std::string& text) { return needed ? "(" + text + ")" : text; }

std::string atom_text(const Atom& atom, std::string_view slash) {
  if (!atom.has_operands()) return atom.key;
  if (atom.kind >= Atom::Kind::Min) {
    return fmt::format("{}({}, {})", atom.kind == Atom::Kind::Min ? "min" : "max", text_of(atom.left, slash),
                       text_of(atom.right, slash));
  }
  const Atom* inner = atom.left.atom();
  if (atom.kind == Atom::Kind::Quotient && inner != nullptr && inner->kind == atom.kind)
    return atom_text({atom.kind, "", inner->left, inner->right * atom.right}, slash);
  return fmt::format("{} {} {}", bracketed_if(atom.left.terms().size() > 1, text_of(atom.left, slash)),
                     atom.kind == Atom::Kind::Quotient ? slash : "%",
                     bracketed_if(!is_word(atom.right), text_of(atom.right, slash)));
}

// Without its sign. Positions come before their strides, and a count before the size that it multiplies.
std::string term_text(const Index::Term& term, std::string_view slash) {
  std::string text;
  const auto add = [&](const std::string& factor) { text += (text.empty() ? "" : " * ") + factor; };
  const bool has_number = std::abs(term.factor) != 1 || term.atoms.empty();
  for (const auto& atom : term.atoms) {
    const bool is_alone = term.atoms.size() == 1 && term.factor == 1;
    if (atom->kind != Atom::Kind::Size) add(bracketed_if(!is_alone && !is_word(Index(*atom)), atom_text(*atom, slash)));
  }
  if (has_number) add(std::to_string(std::abs(term.factor)));
  for (const auto& atom : term.atoms) {
    if (atom->kind == Atom::Kind::Size) add(atom->key);
  }
  return text;
}

bool is_multiple(const Index::Term& term, const Index& stride) {
  return !term.atoms.empty() && Index(std::vector{term}) % stride == 0;
}

// The size or number that the most terms have as a factor, if two do.
std::optional<Index> common_stride(const Index& index) {
  std::optional<Index> best;
  std::ptrdiff_t most = 1;
  const auto consider = [&](const Index& stride) {
    const auto count =
        std::ranges::count_if(index.terms(), [&](const auto& term) { return is_multiple(term, stride); });
    if (count > most) best = stride;
    most = std::max(most, count);
  };
  for (const Index::Term& term : index.terms()) {
    for (const auto& atom : term.atoms) {
      if (atom->kind == Atom::Kind::Size) consider(Index(*atom));
    }
    if (term.factor > 1) consider(term.factor);
  }
  return best;
}

std::string text_of(const Index& index, std::string_view slash) {
  std::vector<Index::Term> terms = index.terms();
  std::string text;
  if (const std::optional<Index> stride = terms.size() > 1 ? common_stride(index) : std::nullopt) {
    std::erase_if(terms, [&](const Index::Term& term) { return is_multiple(term, *stride); });
    const std::string inner = text_of((index - Index(terms)) / *stride, slash);
    text = fmt::format("({}) * {}", inner, text_of(*stride, slash));
  }
  std::ranges::sort(terms, {}, [](const Index::Term& term) {
    return std::tuple(term.factor < 0, -std::ssize(term.atoms), -std::abs(term.factor), Index(std::vector{term}).key());
  });
  for (const Index::Term& term : terms) {
    const char* sign = term.factor < 0 ? " - " : " + ";
    if (text.empty()) sign = term.factor < 0 ? "-" : "";
    text += sign + term_text(term, slash);
  }
  return text.empty() ? "0" : text;
}

}  // namespace

std::string c_text(const Index& index) { return text_of(index, "/"); }
std::string python_text(const Index& index) { return text_of(index, "//"); }
std::string c_operand(const Index& index) { return bracketed_if(!is_word(index), c_text(index)); }

}  // namespace kgen::tensor
