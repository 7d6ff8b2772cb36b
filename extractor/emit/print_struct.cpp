#include "extractor/emit/printers.h"

namespace kgen::emit {
namespace {

// Only types that have atomics take part in a struct's +=.
bool accumulates(const Type& type) {
  return type.is(TypeKind::Struct) ||
         (type.is_numeric() && !type.is_handle() && (size_in_bytes(type.scalar()) >= 4 || is_float(type.scalar())));
}

void print_definition(Text& text, const StructType& type) {
  const std::string& name = type.native_name;
  const std::vector<NamedType>& fields = type.fields;
  text << "\nstruct " << name << "\n{\n";
  for (const NamedType& field : fields) text << "    " << field.type << " " << field.name << ";\n";
  if (fields.empty()) text << "    char _dummy_;\n";
  text << "\n\n    " << (fields.empty() ? "" : name + "() = default;") << "\n    CUDA_CALLABLE " << name << "(";
  text.join(fields, ",\n    ", [&](const NamedType& field) {
    text << field.type << " const& " << field.name << (&field == fields.data() ? "" : " = {}");
  }) << ")\n    ";
  for (const NamedType& field : fields)
    text << (&field == fields.data() ? "    : " : "        , ") << field.name << "{" << field.name << "}\n";
  text << "\n    {\n    }\n\n    CUDA_CALLABLE " << name << "& operator += (const " << name << "& rhs)\n    {";
  for (const NamedType& field : fields) {
    if (accumulates(field.type)) text << "    " << field.name << " += rhs." << field.name << ";\n";
  }
  text << "\n        return *this;}\n\n};\n\n";
}

void print_adjoint_support(Text& text, const StructType& type, const CodegenRules& rules) {
  const std::string& name = type.native_name;
  text << "static CUDA_CALLABLE void adj_" << name << "(";
  for (const NamedType& field : type.fields) text << field.type << " const&,\n    ";
  for (const NamedType& field : type.fields) text << field.type << " & adj_" << field.name << ",\n    ";
  text << name << " & adj_ret)\n{\n";
  for (const NamedType& field : type.fields) {
    text << "    adj_" << field.name << (field.type.is(TypeKind::Array) ? " = " : " += ") << "adj_ret." << field.name
         << ";\n";
  }
  text << "}\n\n// Required when compiling adjoints.";
  if (rules.static_struct_helpers) {
    text << " Struct helpers are static: a generated\n"
            "// struct may be instantiated in more than one translation unit that is later\n"
            "// linked into one program (e.g. two Warp foreign functions sharing a struct),\n"
            "// so they must not be strong external symbols.";
  }
  const std::string_view head = rules.static_struct_helpers ? "\nstatic CUDA_CALLABLE " : "\nCUDA_CALLABLE ";
  text << head << name << " add(const " << name << "& a, const " << name << "& b)\n{\n    return " << name
       << "();\n}\n";
  text << head << "void adj_atomic_add(" << name << "* p, " << name << " t)\n{\n";
  for (const NamedType& field : type.fields) {
    text << (field.type.is(TypeKind::Struct) ? "    " : "    wp::") << "adj_atomic_add(&p->" << field.name << ", t."
         << field.name << ");\n";
  }
  text << "}\n\n\n\n";
}

}  // namespace

void print_struct(Text& text, const StructType& type, const CodegenRules& rules) {
  print_definition(text, type);
  print_adjoint_support(text, type, rules);
}

}  // namespace kgen::emit
