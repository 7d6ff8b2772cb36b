// Particles that act on those near them, found with a hash grid, a BVH or a list.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kNeighbourSubject = {
    "particle", "tid/i/pid", "particle_count/num_particles/n", "", "FluidParams/SphConfig/GrainParams", R"py(
x/p/xi = &particle_x/positions/pos:position[$i]
v/vi = &particle_v/velocities/vel:velocity[$i]
h/radius = {$smoothing_length/support_radius:support|$smoothing_length/h:support|2.0 * &particle_radius:radius[$i] + $search_margin:positive}
delta/r/d = x - &particle_x/positions/pos:position[j]
dist_sq/r2 = {wp.dot(delta, delta)|wp.length_sq(delta)}
dist/r_len = {wp.length(delta)|wp.sqrt(dist_sq)}
near/in_range = {dist_sq < h * h|dist < h}{| and j != $i| and j != $i}
mass_j/mj = {&particle_mass/masses:mass[j]|$particle_mass:mass}
# weigh the neighbour by its distance
weight:
    falloff/t = 1.0 - {dist_sq / (h * h)|dist / h}
    weight/w = falloff * falloff{| * falloff}
weight/w = {wp.exp(-dist_sq / (h * h))|wp.exp(-dist_sq / (h * h))|(1.0 - dist / h) ** 2.0}
# weigh the neighbour with a cubic spline
weight:
    ratio/q = dist / h
    if ratio < 0.5:
        weight/w = 1.0 - 6.0 * ratio * ratio * (1.0 - ratio)
    else:
        rest/u = 1.0 - ratio
        weight = 2.0 * rest * rest * rest
own_pressure/p_i = {&pressure/particle_pressure:pressure[$i]|$stiffness * (&rho/density:density[$i] - $rest_density:density)}
# push the two particles apart
push:
    rho_j = &rho/density:density[j]
    other_pressure/p_j = {&pressure/particle_pressure:pressure[j]|$stiffness * (rho_j - $rest_density:density)}
    push/f_ij = delta * (mass_j * weight * (own_pressure + other_pressure) / (2.0 * rho_j))
    ? push += (&particle_v/velocities/vel:velocity[j] - v) * ($viscosity:damping * weight / rho_j)
    ? if &particle_phase:kind[j] == &particle_phase:kind[$i]:
        push -= delta * ($cohesion:fraction * weight)
# push overlapping grains apart
push:
    normal/n = delta / (dist + 0.1)
    closing/vn = wp.dot(v - &particle_v/velocities/vel:velocity[j], normal)
    strength/fn = $ke:stiffness * (h - dist){| - $kd:damping * closing| - $kd:damping * wp.min(closing, 0.0)}
    push/f_ij = normal * (0.25 * strength) - v * (0.1 * closing)
# sum over the neighbours in the grid
density:
    need x, h
    density/rho = float(0.0)
    for j/index in wp.hash_grid_query($grid, x, h):
        if near:
            density += {mass_j *|}weight
# sum over the neighbours in the grid
density:
    need x, h
    density/rho = float(0.0)
    query/neighbors = wp.hash_grid_query($grid, x, h)
    j/index = int(0)
    while[6] wp.hash_grid_query_next(query, j):
        if near:
            density += {mass_j *|}weight
# sum over the listed neighbours
density:
    need x, h
    density/rho = float(0.0)
    for k/n in range({&neighbor_count:used[$i]|#slot}):
        j/other = &neighbors/neighbor_list:neighbor[$i, k]
        if near:
            density += mass_j * weight
# add up the forces from the neighbours in the grid
force:
    need x, v, h
    force/f = wp.vec3({|0.0})
    nearby/neighbors = wp.hash_grid_query($grid, x, h)
    for j/index in nearby:
        ? if (&particle_flags:flags[j] & ParticleFlags.ACTIVE) == 0:
            continue
        if near:
            force += push
# add up the forces from the listed neighbours
force:
    need x, v, h
    force/f = wp.vec3({|0.0})
    for k/n in range(#slot):
        j/other = &neighbors/neighbor_list:candidate[$i, k]
        if j < 0:
            {continue|break}
        if near:
            force += push

# estimate the density at each particle
job compute_density/sph_density:
    @rho_out/density_out:density[$i] = density{| * $normalization:gain| + $self_weight:fraction}
    ? @pressure_out:pressure[$i] = $stiffness * {(density - $rest_density:density)|wp.max(density - $rest_density:density, 0.0)}
    ? @is_surface:toggle[$i] = density < $surface_density:positive
# compute the force on each particle from its neighbours
job particle_forces/get_acceleration/apply_neighbor_forces:
    total/f = force{| / &particle_mass/masses:mass[$i]}
    ? total += {$gravity:pull|wp.vec3(0.0, -$gravity, 0.0)}
    ? if x[{1|2}] < $ground:
        # the floor pushes back
        total -= v * $floor_friction:friction
    @particle_f/accelerations:force[$i] = total
    ? @v_next/velocity_out:velocity[$i] = v + total * $dt
# find the number of neighbours of each particle, and the distance to the nearest
job count_neighbors/nearest_neighbor:
    own/i = wp.hash_grid_point_id($grid, $i)
    centre/p = &particle_x/positions/pos:position[own]
    found/count = int(0)
    closest/best = {$search_radius:support|float(4.0)}
    for j/index in wp.hash_grid_query($grid, centre, $search_radius:support):
        apart/d = wp.length(&particle_x:position[j] - centre)
        if j != own and apart < $search_radius:support:
            found += 1
            closest = wp.min(closest, apart)
    @neighbor_count/counts:count[own] = found
    @nearest_distance:distance[own] = {closest|closest / $search_radius:support}
    ? @isolated:toggle[own] = found {== 0|< $min_neighbors:period}
    ? wp.atomic_max(@most_neighbors:count[0], found)
# steer each particle towards the mean of its neighbours
job smooth_velocities/flock/xsph_viscosity:
    need x, v, h
    total/acc = wp.vec3({|0.0})
    weights/w_sum = float(0.0)
    for j/index in wp.hash_grid_query($grid, x, h):
        if near:
            total += {&particle_v/velocities/vel:velocity[j]|(&particle_v/velocities/vel:velocity[j] - v)} * weight
            weights += weight
    if weights > 0.1:
        v = v + total * ($blend:fraction / weights)
    @v_out/smoothed:velocity[$i] = v
# count the boxes that each particle touches
job query_boxes/bvh_overlaps/count_overlaps:
    half/extent = wp.vec3({$radius|&particle_radius:radius[$i]})
    query = wp.bvh_query_aabb($bvh, x - half, x + half{|, -1})
    box/candidate = int(0)
    hits/count = int(0)
    while[6] wp.bvh_query_next(query, box):
        ? if &box_group:label[box] == &particle_group:label[$i]:
            continue
        hits += 1
        ? wp.atomic_add(@box_load/box_hits:mass[box], &particle_mass/masses:mass[$i])
    @overlap_count/num_hits:count[$i] = hits
# add up the boxes that a ball around each particle touches
job query_spheres/bvh_sphere_overlaps:
    query = {wp.bvh_query_sphere($bvh, x, h)|wp.bvh_query_sphere($bvh, x, h{|, -1})|wp.bvh_query_capsule($bvh, x, v, &particle_radius:radius[$i]{|, -1})}
    box/candidate = int(0)
    total/load = float(0.0)
    while[6] wp.bvh_query_next(query, box{||, 1.0~3.0}):
        ? if &box_group:label[box] == &particle_group:label[$i]:
            continue
        total += {&box_mass:mass[box]|tree(&box_opacity:opacity[box])|curve(&box_mass:mass[box])}
    @nearby_total:datum[$i] = total
# spread the values of the particles, in the order of the grid's cells
job smooth_values/diffuse_field/grid_average:
    own/i = wp.hash_grid_point_id($grid, $i)
    centre/p = &particle_x/positions/pos:position[own]
    level/value = &values/temperature:datum[own]
    change/flux = float(0.0)
    for j/index in wp.hash_grid_query($grid, centre, $search_radius:support):
        ? if j == own:
            continue
        apart/d = {wp.length|wp.length_sq}(&particle_x:position[j] - centre)
        if apart {<|<=} $search_radius:support:
            change += (&values:datum[j] - level){| / (1.0 + apart)| * &particle_mass/masses:mass[j]}
    @values_out/temperature_out:datum[own] = level + change * {$dt|$blend:fraction}
# count the boxes on the path of each particle
job sweep_boxes/bvh_ray_hits:
    query = wp.bvh_query_ray($bvh, x, {v|wp.normalize(v)}{||, -1})
    box/candidate = int(0)
    total/opacity = float(0.0)
    while[6] wp.bvh_query_next(query, box):
        total += {&box_opacity:opacity[box]|1.0|wp.abs(tree(&box_opacity:opacity[box]))}
    @attenuation/blocked:opacity[$i] = {total|wp.exp(-total)}
)py", 1, true};

}  // namespace kgen::gen
