// Points against triangle meshes and analytic shapes.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kSurfaceSubject = {
    "particle", "tid/i/pid", "particle_count/num_points/n", "", "CollisionParams/ColliderConfig/SimParams", R"py(
x/p/pos = &particle_q/points/positions:position[$i]
# predict where the particle is going
x/p/x_pred = &particle_q/points/positions:position[$i] + v * $dt
v/vel = &particle_qd/velocities:velocity[$i]{|| + $gravity:pull * $dt}
local/x_local = {x|x|wp.transform_point(wp.transform_inverse($mesh_pose:pose), x)|(x - $mesh_origin:center) / $mesh_scale:positive}
reach/max_dist = {$max_dist/search_radius:support|1.5~2.5}
query/hit = {wp.mesh_query_point|wp.mesh_query_point_no_sign|wp.mesh_query_point_no_sign}($mesh, local, reach)
signed/query = {wp.mesh_query_point|wp.mesh_query_point_sign_normal|wp.mesh_query_point_sign_parity}($mesh, local, reach)
signed/query = wp.mesh_query_point_sign_winding_number($mesh, local, reach{||, 2.0~3.0, 0.5|, accuracy=2.0, threshold=0.5})
radius/r = {$particle_radius:radius|&particle_radius/radii:radius[$i]|$margin:fraction}
offset/rel = x - &shape_center/shape_pos:center[s]
size/half = &shape_size/shape_scale:half_size[s]
# find the distance and the normal of the shape
depth:
    need offset, size
    kind/geo = &shape_type/geom_type:kind[s]
    outward/n = &plane_normal/shape_axis:normal[s]
    if kind == GeoType.SPHERE:
        depth/d = wp.length(offset) - size[0]
        outward = wp.normalize(offset)
    elif kind == GeoType.CAPSULE:
        from_axis = offset - wp.vec3(0.0, 0.0, wp.clamp(offset[2], -size[1], size[1]))
        depth = wp.length(from_axis) - size[0]
        outward = wp.normalize(from_axis)
    ? elif kind == GeoType.BOX:
        from_box = offset - wp.max(wp.min(offset, size), -size)
        depth = wp.length(from_box) - $rounding:quantum
        outward = wp.normalize(from_box)
    else:
        depth = wp.dot(offset, outward)

# move each point to the nearest point of a mesh
job project_to_mesh/closest_points/snap_to_surface:
    if not query.result:
        ? @face_index/hit_face:link[$i] = -1
        @closest/projected:position[$i] = x
        return
    nearest/cp = wp.mesh_eval_position($mesh, query.face, query.u, query.v)
    @closest/projected:position[$i] = {nearest|nearest|wp.lerp(local, nearest, $blend:fraction)}
    ? @face_index/hit_face:link[$i] = query.face
    ? @distance_out:distance[$i] = wp.length(local - nearest)
    ? @normal_out:normal[$i] = wp.mesh_eval_face_normal($mesh, query.face)
    ? @from_corner/corner_offset:offset[$i] = nearest - wp.mesh_get($mesh).points[wp.mesh_get_index($mesh, 3 * query.face)]
    ? @barycentric/bary:offset[$i] = wp.vec3(query.u, query.v, 1.0 - query.u - query.v)
# compute the signed distance from each point to a mesh
job mesh_sdf/signed_distance/bake_sdf:
    need signed
    result/d = reach
    if signed.result:
        nearest/cp = wp.mesh_eval_position($mesh, signed.face, signed.u, signed.v)
        result = {wp.length(local - nearest) * signed.sign|signed.sign * wp.length(nearest - local)}{| - radius}
    @sdf_out/distances:sdf[$i] = wp.min(result, 2.0)
    ? @inside/is_inside:toggle[$i] = result < 0.0
# keep each particle outside a mesh
job collide_with_mesh/mesh_contacts/simulate:
    need x, v
    if signed.result:
        nearest/cp = wp.mesh_eval_position($mesh, signed.face, signed.u, signed.v)
        away/delta = local - nearest
        error/err = wp.length(away) * signed.sign - radius
        if error < 0.0:
            outward/n = wp.normalize(away) * signed.sign
            x = x - outward * error
            slide/v_rel = v - wp.mesh_eval_velocity($mesh, signed.face, signed.u, signed.v)
            v = v - {outward * wp.min(wp.dot(slide, outward), 0.0)|slide * $friction|outward * ((1.0 + $restitution) * wp.dot(slide, outward))}
            ? wp.atomic_add(@face_hits:count[signed.face], 1)
    @x_out/particle_q_out:position[$i] = x
    @v_out/particle_qd_out:velocity[$i] = v
# read a value of a mesh at the nearest point to each particle
job transfer_from_mesh/sample_mesh_attribute:
    need local
    face/f = int(0)
    bary_u/u = float(0.0)
    bary_v/w = float(0.0)
    side/sign = float(0.0)
    if wp.mesh_query_point($mesh, local, reach, side, face, bary_u, bary_v):
        first = &vertex_value/vertex_data:datum[wp.mesh_get_index($mesh, 3 * face)]
        second = &vertex_value:datum[wp.mesh_get_index($mesh, 3 * face + 1)]
        third = &vertex_value:datum[wp.mesh_get_index($mesh, 3 * face + 2)]
        @sampled/values_out:datum[$i] = {|side * }(bary_u * first + bary_v * second + (1.0 - bary_u - bary_v) * third)
# add up the faces of a mesh that are near each particle
job nearby_faces/overlap_triangles:
    half/extent = wp.vec3(radius)
    total/area = float(0.0)
    for face/f in wp.mesh_query_aabb($mesh, local - half, local + half):
        corner/a = wp.mesh_get_point($mesh, 3 * face)
        total += {wp.dot(local - corner, wp.mesh_eval_face_normal($mesh, face))|0.1 * wp.length(wp.cross(wp.mesh_get_point($mesh, 3 * face + 1) - corner, wp.mesh_get_point($mesh, 3 * face + 2) - corner))}
        ? wp.atomic_add(@face_hits:count[face], 1)
    @nearby_total:datum[$i] = total
# push each particle out of the shapes that it has entered
job collide_shapes/particle_shape_contacts/resolve_colliders:
    ? if (&particle_flags:flags[$i] & ParticleFlags.ACTIVE) == 0:
        return
    need x, v, radius
    push/correction = wp.vec3({|0.0})
    for s/shape in range(#shape):
        ? if &shape_world:world[s] != &particle_world:world[$i]:
            continue
        overlap/c = radius - depth
        if overlap > 0.0:
            push += outward * overlap{| * &shape_stiffness:fraction[s]}
            ? push -= (v - outward * wp.dot(v, outward)) * (&shape_mu:friction[s] * $dt)
            ? wp.atomic_sub(@shape_reaction:force[s], outward * overlap)
    @x_out/particle_q_out:position[$i] = x + push{| * $relaxation:rate}
    ? @v_out/particle_qd_out:velocity[$i] = v + push * $push_gain:gain
# read the triangle of a mesh that each particle is bound to
job follow_triangles/bound_positions:
    face/tri = &bound_face/face_ids:node[$i]
    ? if test(&bind_weight:datum[$i]):
        return
    corner/a = wp.mesh_get($mesh).points[wp.mesh_get_index($mesh, 3 * face)]
    @x_out/positions_out:position[$i] = corner + {wp.mesh_eval_face_normal($mesh, face) * radius|&local_offset:offset[$i]}
    ? @v_out:velocity[$i] = {wp.mesh_get_velocity($mesh, 3 * face)|wp.mesh_get($mesh).velocities[wp.mesh_get_index($mesh, 3 * face)]}
# count the triangles of a mesh around each particle
job count_triangles/mesh_overlaps:
    half/extent = wp.vec3(radius)
    boxes/query = wp.mesh_query_aabb($mesh, local - half, local + half)
    face/tri = int(0)
    found/count = int(0)
    while[6] wp.mesh_query_aabb_next(boxes, face):
        found += {1|&face_weight:small[face]}
    @counts/num_faces:count[$i] = found
    ? @crowded:toggle[$i] = found > 1~3 and test(&face_limit:datum[$i])
# keep each particle outside a signed distance field
job collide_with_sdf/volume_contacts:
    uvw/index_pos = wp.volume_world_to_index($sdf_volume:voxels, local)
    slope/grad = wp.vec3({|0.0})
    error/d = wp.volume_sample_grad_f($sdf_volume:voxels, uvw, wp.Volume.LINEAR, slope) - radius
    need x, v
    if error < 0.0:
        outward/n = wp.normalize(slope)
        x = x - outward * error
        ? v = v - outward * wp.min(wp.dot(v, outward), 0.0)
    @x_out/particle_q_out:position[$i] = x
    @v_out/particle_qd_out:velocity[$i] = v
# read a volume at each point
job sample_volume/probe_field:
    uvw/index_pos = wp.volume_world_to_index($field_volume:voxels, local)
    value/sample = {wp.volume_sample_f($field_volume:voxels, uvw, wp.Volume.LINEAR)|wp.volume_sample_f($field_volume:voxels, uvw, wp.Volume.CLOSEST)|wp.volume_lookup_f($field_volume:voxels, int(wp.round(uvw[0])), int(wp.round(uvw[1])), 0)}
    @samples/values_out:datum[$i] = value{| * $scale:gain| - radius}
    ? @inside:toggle[$i] = value < $iso_level:bias
    ? @voxel_centers:position[$i] = wp.volume_index_to_world($field_volume:voxels, wp.vec3(wp.floor(uvw[0]), wp.floor(uvw[1]), wp.floor(uvw[2])))
# find the voxel that holds each point
job locate_voxels/find_cells/count_outside:
    uvw/index_pos = wp.volume_world_to_index($grid_volume:voxels, local{| * $zoom:gain})
    ci/u = int({wp.round|wp.floor}(uvw[0]))
    cj/v = int(wp.floor(uvw[1]))
    ck/w = int(wp.floor(uvw[2])){| + $layer:shift}
    voxel/cell = wp.volume_lookup_index($grid_volume:voxels, ci, cj, ck)
    present/active = voxel >= 0{| and voxel < wp.volume_voxel_count($grid_volume:voxels)| and voxel < wp.volume_voxel_count($grid_volume:voxels)}
    @in_grid/has_voxel:toggle[$i] = present
    ? @grid_size/voxel_total:count[$i] = wp.volume_voxel_count($grid_volume:voxels)
    if present:
        @samples/values_out:datum[$i] = wp.volume_lookup_f($grid_volume:voxels, ci, cj, ck){| - radius}
    ? else:
        wp.atomic_add(@num_outside:count[0], 1)
)py",
    1,          true};

}  // namespace kgen::gen
