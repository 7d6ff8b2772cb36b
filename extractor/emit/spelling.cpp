#include "extractor/emit/spelling.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "language/native_types.h"
#include "support/number_text.h"
#include "support/utf8.h"

namespace kgen::emit {
namespace {

std::string number_text(const ir::Number& number) {
  if (const auto* real = std::get_if<double>(&number)) return python_repr(*real);
  if (const auto* integer = std::get_if<Integer>(&number)) return fmt::to_string(*integer);
  return std::get<bool>(number) ? "true" : "false";
}

// Python's "unicode-escape" codec.
std::string escaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const int code = take_code_point(text);
    const std::size_t special =
        code < 128 ? std::string_view("\\\n\r\t").find(static_cast<char>(code)) : std::string_view::npos;
    if (special != std::string_view::npos) {
      result += {'\\', "\\nrt"[special]};
    } else if (code >= ' ' && code < 127) {
      result += static_cast<char>(code);
    } else {
      result += code < 0x100     ? fmt::format("\\x{:02x}", code)
                : code < 0x10000 ? fmt::format("\\u{:04x}", code)
                                 : fmt::format("\\U{:08x}", code);
    }
  }
  return result;
}

void print_tile(Text& text, const TileType& tile) {
  text << (tile.shared ? "wp::tile_shared_t<" : "wp::tile_register_t<") << tile.element
       << (tile.shared ? ",wp::tile_layout_strided_t" : ",wp::tile_layout_register_t") << "<wp::tile_shape_t<";
  text.sizes(tile.shape);
  if (tile.shared) {
    text << ">, wp::tile_stride_t<";
    text.sizes(tile.strides);
  }
  text << (!tile.shared ? ">>>" : tile.owner ? ">>, true>" : ">>, false>");
}

}  // namespace

void Text::reserve(std::size_t bytes) { buffer_.resize(std::max(bytes, buffer_.size())); }

std::string Text::take() {
  buffer_.resize(std::exchange(size_, 0));
  return std::exchange(buffer_, {});
}

Text& Text::operator<<(long number) {
  constexpr std::size_t kLongest = 20;
  char* const digits = room_for(kLongest);
  size_ += std::to_chars(digits, digits + kLongest, number).ptr - digits;
  return *this;
}

Text& Text::operator<<(const Type& type) {
  const Type scalar = type.scalar();
  switch (type.kind()) {
    case TypeKind::Void: return *this << "void";
    case TypeKind::Scalar:
      return type.scalar() == Scalar::Bool ? *this << "bool" : *this << "wp::" << scalar_name(type.scalar());
    case TypeKind::Vector: return *this << "wp::vec_t<" << type.rows() << ", " << scalar << ">";
    case TypeKind::Matrix:
      return *this << "wp::mat_t<" << type.rows() << ", " << type.columns() << ", " << scalar << ">";
    case TypeKind::Quaternion: return *this << "wp::quat_t<" << scalar << ">";
    case TypeKind::Transform: return *this << "wp::transform_t<" << scalar << ">";
    case TypeKind::Struct: return *this << type.structure().native_name;
    case TypeKind::Array:
      if (type.array_kind() == ArrayKind::Fixed)
        return *this << "wp::fixedarray_t<" << type.fixed_size() << ", " << type.element() << ">";
      return *this << (type.array_kind() == ArrayKind::Indexed ? "wp::indexedarray_t<" : "wp::array_t<")
                   << type.element() << ">";
    case TypeKind::Tuple:
      return (*this << "wp::tuple_t<").join(type.members(), ", ", [&](const Type& member) { *this << member; }) << ">";
    case TypeKind::Tile: print_tile(*this, type.tile()); return *this;
    case TypeKind::Opaque: break;
  }
  const NativeType* native = find_native_type(type.opaque_name());
  if (native == nullptr) throw InternalError("a generic type reached the printer");
  return *this << "wp::" << native->native_name;
}

Text& Text::operator<<(const ir::Constant& constant) {
  if (const std::string* string = constant.string()) return *this << "\"" << escaped(*string) << "\"";
  const Scalar scalar = constant.type.scalar();
  if (const auto* components = std::get_if<std::vector<ir::Number>>(&constant.value)) {
    *this << "wp::initializer_array<" << constant.type.component_count() << "," << Type(scalar) << ">{";
    return join(*components, ", ", [&](const ir::Number& number) { *this << number_text(number); }) << "}";
  }
  if (scalar == Scalar::Bool)
    return *this << (std::visit([](auto value) { return value != 0; }, *constant.number()) ? "true" : "false");
  if (const double* real = constant.as<double>(); real != nullptr && !std::isfinite(*real)) {
    return *this << (std::isnan(*real) ? "NAN" : *real > 0 ? "INFINITY" : "-INFINITY");
  }
  if (constant.holds_numpy_float32)
    return *this << python_repr(std::stod(fmt::format("{}", static_cast<float>(*constant.as<double>()))));
  *this << number_text(*constant.number());
  if (constant.as<Integer>() == nullptr || constant.origin == ir::Constant::Origin::Python) return *this;
  return *this << (scalar == Scalar::UInt64   ? "ull"
                   : scalar == Scalar::Int64  ? "ll"
                   : scalar == Scalar::UInt32 ? "u"
                                              : "");
}

Text& Text::operator<<(const ir::Variable& variable) {
  if (variable.is_verbatim) return *this << variable.name;
  if (variable.adjoint_of != nullptr) return *this << Adjoint{*variable.adjoint_of};
  if (variable.address_of != nullptr) return *this << "&(" << *variable.address_of << ")";
  if (variable.owner != nullptr) return *this << *variable.owner << "." << variable.name;
  return variable.number >= 0 ? *this << "var_" << variable.number : *this << "var_" << variable.name;
}

Text& Text::operator<<(Adjoint adjoint) {
  const ir::Variable& variable = adjoint.of;
  if (variable.is_verbatim) return *this << variable.name;
  if (variable.owner != nullptr) return *this << Adjoint{*variable.owner} << "." << variable.name;
  return variable.number >= 0 ? *this << "adj_" << variable.number : *this << "adj_" << variable.name;
}

Text& Text::type_of(const ir::Variable& variable) {
  return variable.python_types == 0 ? *this << variable.type : *this << cpp_name(variable.type, variable.python_types);
}

std::string cpp_name(const Type& type, std::uint64_t python_types) {
  Text text;
  if (python_types == 0) return (text << type).take();
  if (!type.is(TypeKind::Tuple)) return python_name(type);
  (text << "wp::tuple_t<").join(type.members(), ", ", [&](const Type& member) {
    text << cpp_name(member, python_types & 1);
    python_types >>= 1;
  });
  return (text << ">").take();
}

}  // namespace kgen::emit
