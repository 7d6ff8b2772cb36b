// Rays through a scene of meshes, spheres and fog.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kRaySubject = {
    "ray", "tid/ray/i", "num_rays/ray_count/n", "", "Camera/RenderSettings/SensorConfig", R"py(
origin/ro = {&ray_origin/origins:position[$i]|$camera_pos/eye:center|wp.transform_get_translation($camera_pose:pose)}
direction/rd = &ray_dir/directions:direction[$i]
direction/rd = {wp.transform_vector($camera_pose:pose, &local_dir/sensor_rays:direction[$i])|$camera_basis:basis * &local_dir:direction[$i]}
# aim the ray through its pixel
direction:
    px/x = $i % $width:period
    py/y = $i // $width:period
    sx/u = 2.0 * {float(px)|(float(px) + 0.5)} / float($width:period) - 1.0
    sy/v = 2.0 * {float(py)|(float(py) + 0.5)} / float($height:period) - 1.0
    direction/rd = wp.normalize(wp.vec3(sx{| * $aspect:positive}, sy, -{1.0|$focal_length:positive}))
# draw a direction
direction:
    state/rng = {wp.rand_init($seed, $i)|wp.rand_init($seed + $i)}
    direction/rd = {wp.sample_unit_sphere_surface(state)|wp.sample_unit_hemisphere_surface(state)|wp.normalize(&ray_dir:direction[$i] + wp.sample_unit_sphere(state) * $spread:fraction)}
hit/query = wp.mesh_query_ray($mesh, origin, direction, {$max_range:support|10.0~20.0})
# a ray that does not descend never arrives
to_ground:
    def plane_distance/intersect_plane(height, slope):
        if slope > -0.2:
            return wp.inf
        return -height / slope
    to_ground/t = plane_distance(origin[1] - $floor_height:ground, direction[1])
# a ray that does not descend never arrives
to_ground:
    descent/dy = direction[{1|2}]
    to_ground/t = wp.inf
    if descent < -0.2:
        to_ground = ($floor_height:ground - origin[1]) / descent
to_ground:
    descent/dy = direction[{1|2}]
    to_ground/t = wp.inf if descent > -0.2 else ($floor_height:ground - origin[1]) / descent
# find the distance to the scene
clearance/d = wp.length(point - $sphere_center:center) - $sphere_radius:radius
# find the distance to the scene
clearance:
    to_sphere/d1 = wp.length(point - $sphere_center:center) - $sphere_radius:radius
    to_floor/d2 = point[1] - $floor_height:ground
    clearance/d = wp.min(to_sphere, to_floor)
# find the distance to a torus
clearance:
    ring = wp.length(wp.vec2(point[0], point[2])) - $major_radius:positive
    clearance/d = wp.length(wp.vec2(ring, point[1])) - $minor_radius:fraction

# measure the distance along each ray to a mesh
job raycast/cast_rays/lidar_scan/ray_mesh:
    if hit.result:
        @distances/ranges/depth:distance[$i] = hit.t
        ? @hit_points:position[$i] = origin + direction * hit.t
        ? @hit_normals:normal[$i] = hit.normal
        ? @hit_faces:link[$i] = hit.face
    else:
        @distances:distance[$i] = {-1.0|$miss_value:limit}
# shade a mesh along each ray
job draw/render_mesh/shade_pixels:
    color/c = {$background:tint|wp.vec3(0.0, 0.0, 0.0)|$sky_color:tint * (0.5 + 0.5 * direction[1])}
    if hit.result:
        lit/diffuse = {wp.max(wp.dot(hit.normal, $light), 0.0)|wp.abs(wp.dot(hit.normal, $light))}
        ? if wp.mesh_query_ray_anyhit($mesh, origin + direction * (hit.t - 0.05), $light, 10.0):
            # the point is in shadow
            lit *= $shadow_strength:fraction
        color = {$albedo:tint|&face_color:color[hit.face]|(hit.normal * 0.5 + wp.vec3(0.5, 0.5, 0.5))} * (lit + $ambient:quantum)
        ? color = wp.lerp($fog_color:tint, color, wp.exp(-$fog_density:quantum * hit.t))
    @pixels/image:color[$i] = color
# tell by the crossings of a ray whether each point is inside a mesh
job count_crossings/inside_test:
    crossings/n = wp.mesh_query_ray_count_intersections($mesh, origin, direction)
    @inside/occupancy:mask[$i] = {crossings % 2|crossings & 1}
    ? @num_crossings:count[$i] = crossings
# find the nearest sphere along each ray
job ray_spheres/intersect_spheres/nearest_hit:
    need origin, direction
    nearest/t_min = {$max_range:support|$max_range:support|float(8.0)}
    nearest_id/best = int(-1)
    for s/k in range(#shape):
        ? if {&sphere_visible:mask[s] == 0|&sphere_body:body[s] == &ignored_body:body[$i]}:
            continue
        to_center/oc = &sphere_center/centers:center[s] - origin
        along/b = wp.dot(to_center, direction)
        size/r = &sphere_radius/radii:radius[s]
        disc = size * size + along * along - wp.dot(to_center, to_center)
        if disc {<|<=} 0.0:
            continue
        entry/t = along - wp.sqrt(disc)
        ? if entry < 0.0:
            # the ray starts inside
            entry = along + wp.sqrt(disc)
        if entry > 0.0 and entry < nearest:
            nearest = entry
            nearest_id = s
    @hit_distance/ranges:distance[$i] = nearest
    @hit_id/geom_id:link[$i] = nearest_id
    ? if nearest_id >= 0:
        @hit_normal:normal[$i] = (origin + direction * nearest - &sphere_center:center[nearest_id]) / &sphere_radius:radius[nearest_id]
        ? wp.atomic_add(@times_hit:count[nearest_id], 1)
# clip each ray to a box
job ray_box/slab_test/clip_rays:
    need origin, direction
    enter/t_near = float(0.0)
    leave/t_far = $max_range:support
    half = {$box_half_size:half_size|&box_half_size:half_size[$i]}
    for axis/k in range(3):
        slope/d = direction[axis]
        if wp.abs(slope) > 0.1:
            t0 = (-half[axis] - origin[axis]) / slope
            t1 = (half[axis] - origin[axis]) / slope
            enter = wp.max(enter, wp.min(t0, t1))
            leave = wp.min(leave, wp.max(t0, t1))
    @t_enter/entry_distance:distance[$i] = {enter if enter <= leave else -1.0|wp.where(enter <= leave, enter, -1.0)}
    ? @chord/path_length:distance[$i] = wp.max(leave - enter, 0.0)
# march each ray to an implicit surface
job ray_march/sphere_trace/trace_sdf:
    need origin, direction
    travelled/t = float(0.0)
    steps/count = int(0)
    for n/it in range(#step):
        point/p = origin + direction * travelled
        if clearance < $hit_tolerance:quantum:
            break
        travelled += {wp.min(clearance, 1.0)|0.5 * wp.min(clearance, $max_step:positive)}
        steps += 1
    @depth/hit_distance:distance[$i] = travelled
    @step_counts/cost:count[$i] = steps
# composite the fog along each ray
job volume_render/composite_samples/integrate_fog:
    light/transmittance = float(1.0)
    total/radiance = wp.vec3({|0.0})
    for k/s in range(#col):
        alpha = 1.0 - wp.exp(-&sigma/sample_density:density[$i, k] * {$step_size:fraction|&sample_spacing:fraction[$i, k]})
        total += &sample_color/rgb:color[$i, k] * (light * alpha)
        light *= 1.0 - alpha
        ? if light < $min_transmittance:quantum:
            break
    @pixels/image:color[$i] = total{| + $background:tint * light}
    ? @opacity_out:opacity[$i] = 1.0 - light
# draw the origin and the direction of each ray
job emit_rays/spawn_rays/sample_emitter:
    state/rng = wp.rand_init($seed, {$i|$i + $frame * #i})
    aperture/lens = {wp.sample_unit_disk(state)|wp.sample_unit_square(state)|wp.sample_unit_ring(state)|wp.sample_triangle(state)} * $aperture:fraction
    start/p = origin + wp.vec3(aperture[0], aperture[1], 0.0)
    ? start += {wp.sample_unit_cube(state)|wp.sample_unit_hemisphere(state)} * $jitter:quantum
    ? start += wp.curlnoise(state, origin * $noise_frequency:positive) * $turbulence:quantum
    @origins_out:position[$i] = start
    @directions_out:direction[$i] = wp.normalize(&focus_point:goal[$i] - start)
    ? @light_index:label[$i] = wp.sample_cdf(state, &light_cdf:cdf[*#knot])
    ? @path_seed:hash[$i] = wp.randu(state)
    ? @flicker:intensity[$i] = {wp.pnoise(state, origin, 4, 4, 4)|wp.noise(state, origin)}
# measure the distance along each ray to the ground
job ray_plane/ground_hits/range_to_floor:
    if to_ground < $max_range:support:
        @distances/ranges:distance[$i] = wp.clamp(to_ground, 0.0, 4.0)
        ? @hit_points:position[$i] = origin + direction * wp.clamp(to_ground, 0.0, 4.0)
    else:
        @distances:distance[$i] = {-1.0|$miss_value:limit}
# find where each ray meets a mesh, or else a default point
job hit_points/trace_points/point_cloud:
    spot/p = {wp.vec3(wp.nan, wp.nan, wp.nan)|wp.vec3(wp.nan)}
    if hit.result:
        spot = origin + direction * hit.t{| + hit.normal * $surface_offset:quantum}
    missed/lost = wp.isnan(spot[{0|2}])
    if missed:
        spot = {origin|$default_point:center|origin + direction * $max_range:support}
    @points_out/cloud:position[$i] = spot
    ? @valid:toggle[$i] = not missed
)py", 1, true};

}  // namespace kgen::gen
