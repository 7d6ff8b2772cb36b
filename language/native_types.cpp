#include "language/native_types.h"

#include "support/ranges.h"

namespace kgen {
namespace {

std::vector<NativeType> make_native_types() {
  const Type real = Scalar::Float32;
  const Type vec3 = Type::vector(3, Scalar::Float32);
  const NamedType result{"result", Scalar::Bool};
  const NamedType width{"width", Scalar::Int32};
  const NamedType height{"height", Scalar::Int32};
  const NamedType face{"face", Scalar::Int32};
  return {
      {"str", "str"},
      {"shape", "shape_t"},
      {"range", "range_t"},
      {"slice", "slice_t"},
      {"BvhQuery", "bvh_query_t"},
      {"bvh_box", "bvh_query_t", "BvhQuery"},
      {"bvh_ray", "bvh_query_t", "BvhQuery"},
      {"bvh_capsule", "bvh_query_t", "BvhQuery"},
      {"bvh_sphere", "bvh_query_t", "BvhQuery"},
      {"BvhQueryTiled", "bvh_query_thread_block_t"},
      {"MeshQuery", "mesh_query_aabb_t"},
      {"MeshQueryAABB", "mesh_query_aabb_t", "MeshQuery"},
      {"mesh_sphere", "mesh_query_aabb_t", "MeshQuery"},
      {"MeshQueryAABBTiled", "mesh_query_aabb_thread_block_t"},
      {"HashGridQuery", "hash_grid_query_f"},
      {"grid_half", "hash_grid_query_h"},
      {"grid_double", "hash_grid_query_d"},
      {"Texture1D", "texture1d_t", "", {width}},
      {"Texture2D", "texture2d_t", "", {width, height}},
      {"Texture3D", "texture3d_t", "", {width, height, {"depth", Scalar::Int32}}},
      {"MeshQueryPoint", "mesh_query_point_t", "", {result, {"sign", real}, face, {"u", real}, {"v", real}}},
      {"MeshQueryRay",
       "mesh_query_ray_t",
       "",
       {result, {"sign", real}, face, {"t", real}, {"u", real}, {"v", real}, {"normal", vec3}}},
      {"Mesh",
       "Mesh",
       "",
       {{"points", Type::array(vec3)}, {"velocities", Type::array(vec3)}, {"indices", Type::array(Scalar::Int32)}}},
  };
}

}  // namespace

const NativeType* find_native_type(std::string_view name) {
  static const std::vector<NativeType> kTypes = make_native_types();
  return find_by(kTypes, name, &NativeType::name);
}

const Type* find_field(const Type& type, std::string_view name) {
  const NativeType* native = type.is(TypeKind::Opaque) ? find_native_type(type.opaque_name()) : nullptr;
  if (native == nullptr && !type.is(TypeKind::Struct)) return nullptr;
  const std::vector<NamedType>& fields = native != nullptr ? native->fields : type.structure().fields;
  const NamedType* field = find_by(fields, name, &NamedType::name);
  return field != nullptr ? &field->type : nullptr;
}

Type erased(const Type& type) {
  const NativeType* native = type.is(TypeKind::Opaque) ? find_native_type(type.opaque_name()) : nullptr;
  return native != nullptr && !native->erases_to.empty() ? Type::opaque(native->erases_to) : type;
}

}  // namespace kgen
