#include "language/type_pattern.h"

#include <optional>

#include "language/native_types.h"
#include "support/error.h"

namespace kgen {
namespace {

constexpr std::string_view kSizeLetters = "KMN";
constexpr std::string_view kScalarLetters = "ABFGISVWXZ";

constexpr char kTexel = 't';

bool is_texel(const Type& type) {
  return type == Scalar::Float32 || type == Type::vector(2, Scalar::Float32) ||
         type == Type::vector(4, Scalar::Float32);
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of("<>,=| "));
  text.remove_prefix(word.size());
  return word;
}

std::optional<Scalar> scalar_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> kNames = {"bool", "i8",  "u8",  "i16", "u16", "i32",
                                                       "u32",  "i64", "u64", "f16", "f32", "f64"};
  for (std::size_t index = 0; index < kNames.size(); ++index) {
    if (kNames[index] == word) return static_cast<Scalar>(index);
  }
  return std::nullopt;
}

int take_size(std::string_view& text) {
  const char size = take_word(text)[0];
  text.remove_prefix(1);
  return size <= '9' ? size - '0' : -1 - static_cast<int>(kSizeLetters.find(size));
}

bool letter_allows(char letter, Scalar scalar) {
  const bool wide = size_in_bytes(scalar) >= 4;
  switch (letter) {
    case 'S': return scalar != Scalar::Bool;
    case 'F': return is_float(scalar);
    case 'I': return is_integer(scalar);
    case 'W': return wide;
    case 'V': return wide && scalar != Scalar::UInt64;
    case 'G': return wide && is_float(scalar);
    case 'A': return wide || scalar == Scalar::Float16;
    case 'X': return wide && is_integer(scalar);
    case 'Z': return !is_float(scalar);
    default: return true;
  }
}

bool match_size(int pattern, int size, PatternBindings& bindings) {
  if (pattern >= 0) return pattern == 0 || pattern == size;
  int& bound = bindings.sizes[-1 - pattern];
  if (bound == 0) bound = size;
  return bound == size;
}

int size_of(int pattern, const PatternBindings& bindings) {
  return pattern >= 0 ? pattern : bindings.sizes[-1 - pattern];
}

}  // namespace

TypePattern TypePattern::take(std::string_view& text) {
  TypePattern pattern;
  const std::string_view word = take_word(text);
  if (!text.starts_with('<')) {
    if (const auto scalar = scalar_named(word)) {
      pattern.type_ = *scalar;
    } else if (word == "vec3") {
      pattern.type_ = Type::vector(3, Scalar::Float32);
    } else if (word == "any" || word == "index" || word == "T") {
      pattern.form_ = word == "any" ? Form::Anything : word == "index" ? Form::AnyInteger : Form::Whole;
    } else if (word == "texel") {
      pattern.form_ = Form::Whole;
      pattern.letter_ = kTexel;
    } else if (word.size() == 1 && kScalarLetters.find(word[0]) != std::string_view::npos) {
      pattern.form_ = Form::ScalarLetter;
      pattern.letter_ = word[0];
    } else if (find_native_type(word) != nullptr) {
      pattern.type_ = Type::opaque(word);
    } else {
      throw InternalError("unknown type in the builtin table: " + std::string(word));
    }
    return pattern;
  }
  text.remove_prefix(1);
  if (word == "vec" || word == "mat" || word == "indexable") pattern.sizes_[0] = take_size(text);
  if (word == "mat") pattern.sizes_[1] = take_size(text);
  const TypePattern inner = take(text);
  text.remove_prefix(1);
  if (word == "array" || word == "indexable") {
    pattern.form_ = Form::Array;
    pattern.any_array_kind_ = word == "indexable";
    pattern.element_ = std::make_shared<TypePattern>(inner);
  } else if (word == "T") {  // T<A>: a scalar or any composite of it.
    pattern.form_ = Form::Whole;
    pattern.letter_ = inner.letter_;
  } else {
    const Scalar scalar = inner.type_.scalar();
    pattern.form_ = Form::Composite;
    pattern.letter_ = inner.letter_;
    pattern.type_ = word == "vec"    ? Type::vector(1, scalar)
                    : word == "mat"  ? Type::matrix(1, 1, scalar)
                    : word == "quat" ? Type::quaternion(scalar)
                                     : Type::transform(scalar);
  }
  return pattern;
}

bool TypePattern::match_scalar(Scalar scalar, PatternBindings& bindings) const {
  if (letter_ == 0) return scalar == type_.scalar();
  if (bindings.scalar.is(TypeKind::Void)) bindings.scalar = scalar;
  return bindings.scalar.scalar() == scalar && letter_allows(letter_, scalar);
}

bool TypePattern::match(const Type& type, PatternBindings& bindings) const {
  switch (form_) {
    case Form::Exact: return type == type_ || (type.is(TypeKind::Opaque) && erased(type) == type_);
    case Form::Anything: return true;
    case Form::AnyInteger: return type.is_integer_scalar();
    case Form::Whole:
      if (letter_ == kTexel && !is_texel(type)) return false;
      if (letter_ != 0 && !(type.is_numeric() && match_scalar(type.scalar(), bindings))) return false;
      if (bindings.whole != nullptr) return same_for_warp(*bindings.whole, type);
      bindings.whole = &type;
      return true;
    case Form::ScalarLetter: return type.is(TypeKind::Scalar) && match_scalar(type.scalar(), bindings);
    case Form::Composite:
      return type.is(type_.kind()) && match_scalar(type.scalar(), bindings) &&
             match_size(sizes_[0], type.rows(), bindings) && match_size(sizes_[1], type.columns(), bindings);
    case Form::Array:
      return type.is(TypeKind::Array) && (any_array_kind_ || type.array_kind() != ArrayKind::Indexed) &&
             match_size(sizes_[0], type.rank(), bindings) && element_->match(type.element(), bindings);
  }
  return false;
}

Type TypePattern::instantiate(const PatternBindings& bindings) const {
  if (form_ == Form::Whole) return *bindings.whole;
  if (form_ == Form::ScalarLetter) return bindings.scalar;
  if (form_ != Form::Composite) return type_;
  const Scalar scalar = letter_ != 0 ? bindings.scalar.scalar() : type_.scalar();
  const int rows = size_of(sizes_[0], bindings);
  if (type_.is(TypeKind::Vector)) return Type::vector(rows, scalar);
  if (type_.is(TypeKind::Matrix)) return Type::matrix(rows, size_of(sizes_[1], bindings), scalar);
  return type_.with_scalar(scalar);
}

}  // namespace kgen
