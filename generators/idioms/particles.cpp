// Particle dynamics, and springs and triangles of a mesh.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kParticleIdioms = {
    {"integrate_particles/semi_implicit_euler/step_particles", "integrate with semi-implicit Euler", R"py(
        v_new/v1:velocity = $velocity + {$force * $inv_mass|($force * $inv_mass + $pull)|$force / $mass|$acceleration} * $dt
        x_new/x1:position = $position + v_new * $dt)py"},
    {"kick/update_velocities/apply_forces", "update the velocity", R"py(
        v_new/v1:velocity = $velocity + {$acceleration * $dt|$force * ($dt / $mass)|0.5 * $dt * $acceleration|$force * $inv_mass * $dt})py"},
    {"drift/advect_particles/update_positions/step_particles", "advance the position", R"py(
        x_new/x_pred:position = $position + $velocity * $dt {|+ 0.5 * $acceleration * $dt * $dt})py"},
    {"verlet/verlet_step/step_particles", "take a Verlet step", R"py(
        x_new/x_next:position = 2.0 * $position - $position2 + $acceleration * $dt * $dt)py"},
    {"pbd_velocity/derive_velocity", "derive the velocity from the change in position", R"py(
        v_new/v:velocity = ($position - $position2) / $dt)py"},
    {"newton/compute_acceleration", "turn the force into an acceleration", R"py(
        a/acc:acceleration = {$force / $mass|$force * $inv_mass} {|+ $pull})py"},
    {"apply_gravity/add_weight", "add gravity", R"py(
        f_total/f:force = $force + {$pull * $mass|wp.vec3(0.0, -$gravity * $mass, 0.0)|wp.vec3(0.0, 0.0, -$gravity) * $mass})py"},
    {"drag_force/air_drag/apply_drag", "compute the drag force", R"py(
        v_rel/dv = $velocity - $wind
        f_drag/drag:force = -$damping * {|wp.length(v_rel) *} v_rel)py"},
    {"damp_velocities/apply_damping", "damp the velocity", R"py(
        v_damped/v:velocity = $velocity * {(1.0 - $damping * $dt)|wp.exp(-$damping * $dt)|$decay|wp.static(1.0 - $DAMPING * $DT)})py"},
    {"sum_forces/total_force", "sum two forces", R"py(
        f_total/f_net:force = $force + $force2 {|* $gain})py"},
    {"anchor_spring/pull_to_target/attach", "pull toward the target with a spring", R"py(
        f_spring/fs:force = $stiffness * ($goal - $position) {|- $damping * $velocity})py"},
    {"attractor/central_force/point_gravity", "compute the attraction toward a center", R"py(
        r/delta = $center - $position
        d2/dist_sq = wp.dot(r, r) + 0.1~0.5
        f_attract/f:force = r * ($gain * $mass / (d2 * wp.sqrt(d2))))py"},
    {"vortex/swirl_force", "compute a swirling force", R"py(
        f_swirl/f:force = wp.cross($axis, $position - $center) * $amplitude)py"},
    {"lorentz/magnetic_force", "compute the Lorentz force", R"py(
        f_em/f:force = $gain * ($force + wp.cross($velocity, $axis)))py"},
    {"ground_collision/collide_floor/bounce", "bounce off the ground", R"py(
        x/p:position = $position
        v/vel:velocity = $velocity
        if x[1] < $ground {|and v[1] < 0.0}:
            x[1] = $ground
            v[1] = -v[1] * $restitution)py"},
    {"plane_distance/plane_sdf", "measure the distance to a plane", R"py(
        d/gap:sdf = wp.dot($position {|- $center}, $normal) - $radius)py"},
    {"sphere_sdf/sphere_distance", "measure the signed distance to a sphere", R"py(
        d/phi:sdf = wp.length($position - $center) - {$radius * 2.0|$support})py"},
    {"box_sdf/box_distance", "measure the signed distance to a box", R"py(
        q/excess = wp.abs($position {|- $center}) - $half_size
        d/phi:sdf = wp.length(wp.max(q, wp.vec(0.0))) + wp.min(wp.max(q), 0.0))py"},
    {"sdf_normal/surface_normal", "estimate the surface normal by central differences", R"py(
        def surface/torus_sdf/shape_sdf(p):
            ring/q = wp.sqrt(p[0] * p[0] + p[2] * p[2]) - $support
            return wp.sqrt(ring * ring + p[1] * p[1]) - 0.25~0.5
        h/step = 0.1~0.25
        dx/gx = surface($position + wp.vec3(h, 0.0, 0.0)) - surface($position - wp.vec3(h, 0.0, 0.0))
        dy/gy = surface($position + wp.vec3(0.0, h, 0.0)) - surface($position - wp.vec3(0.0, h, 0.0))
        dz/gz = surface($position + wp.vec3(0.0, 0.0, h)) - surface($position - wp.vec3(0.0, 0.0, h))
        n/nrm:normal = wp.normalize(wp.vec3(dx, dy, dz)))py"},
    {"penalty_contact/contact_force", "compute the contact force", R"py(
        f_contact/fc:force = wp.vec({|0.0})
        if $sdf < 0.0:
            vn/v_n = wp.dot($velocity, $normal)
            vt/v_t = $velocity - $normal * vn
            fn/f_n = -$sdf * $stiffness - wp.min(vn, 0.0) * $damping
            # Coulomb friction opposes sliding
            ft/f_t = wp.normalize(vt) * {$friction * fn|wp.min(wp.length(vt), $friction * fn)}
            f_contact = $normal * fn - ft)py"},
    {"resolve_penetration/push_out", "push the particle out of the surface", R"py(
        if $sdf < {0.0|$rate}:
            x_new/x:position = $position - $normal * $sdf
        else:
            x_new = $position)py"},
    {"stick_or_slip/contact_response", "apply separating, sticking or sliding contact", R"py(
        vn/v_n = wp.dot($velocity, $normal)
        vt/v_t = $velocity - vn * $normal
        if vn >= 0.0:
            v_new/v:velocity = $velocity
        elif wp.length(vt) < -$friction * vn {|* 2.0}:
            v_new = {wp.vec(0.0)|-$restitution * vn * $normal}
        else:
            v_new = vt + $friction * vn * wp.normalize(vt))py"},
    {"wall_bounce/confine/enforce_bounds", "keep the particle inside the box", R"py(
        x/p:position = $position
        v/vel:velocity = $velocity
        for a/axis/d in range(DIM):
            if x[a] < -$limit:
                x[a] = -$limit
                v[a] = wp.abs(v[a]) * $restitution
            elif x[a] > $limit:
                x[a] = $limit
                v[a] = -wp.abs(v[a]) * $restitution)py"},
    {"kinetic_energy/compute_energy", "compute the kinetic energy", R"py(
        e_kin/ke:energy = 0.5 * $mass * {wp.dot($velocity, $velocity)|wp.length_sq($velocity)})py"},
    {"particle_speed/compute_speed", "compute the speed", R"py(
        speed/s:speed = wp.length($velocity {|- $wind}))py"},
    {"compute_density/sph_density", "sum the density over the neighbors", R"py(
        rho/density:density = {float(0.0)|$mass}
        for k/n in range({$used|#slot}):
            j/other = &neighbor[$i, k]
            r/dist = wp.length($position - &position[j])
            if r < $support:
                q/u = 1.0 - r / $support
                rho += &mass[j] * q * q {|* q})py"},
    {"equation_of_state/compute_pressure", "derive the pressure from the density", R"py(
        p/pressure:pressure = $stiffness * {($density - $rest_length)|wp.max($density - 1.2~1.5, 0.0)|(wp.pow($density / 1.5, $exponent) - 1.0)})py"},
    {"neighbor_forces/repel_neighbors/dem_contacts", "accumulate the repulsion from neighbors", R"py(
        f/f_total:force = {wp.vec()|$force}
        for k/n in range(#slot):
            j/other = &candidate[$i, k]
            if j < 0:
                {break|continue}
            d/delta = $position - &position[j]
            dist/r = wp.length(d)
            overlap/pen = {$support|$radius + &radius[j] + 1.0} - dist
            if overlap > 0.0:
                f += wp.normalize(d) * overlap * $stiffness)py"},
    {"nbody/all_pairs_gravity", "sum the attraction of all other particles", R"py(
        acc/a:acceleration = wp.vec({|0.0})
        for j/other in range(#i):
            r/d = &position[j] - $position
            inv_dist/inv_r = 1.0 / wp.sqrt(wp.length_sq(r) + 0.1~0.5)
            acc += r * (&mass[j] * inv_dist * inv_dist * inv_dist))py"},
    {"xsph/smooth_velocity/align_flock", "blend the velocity with its neighbors'", R"py(
        dv/v_sum = wp.vec({|0.0})
        for k/n in range($used):
            j/other = &neighbor[$i, k]
            dv += (&velocity[j] - $velocity) {|* &weight[j]}
        v_new/v_smooth:velocity = $velocity + dv * ($rate / float($used)))py"},
    {"nearest_obstacle/closest_sphere", "find the distance to the nearest obstacle", R"py(
        d_min/nearest:sdf = float(10.0)
        for k/o in range(#obstacle):
            d_min = wp.min(d_min, wp.length($position - &center[k]) - &radius[k]))py"},
    {"substep_forces/multi_source_substeps", "integrate several attractors over substeps", R"py(
        x/p:position = $position
        for it in range({#step|2}):
            f/pull = wp.vec({|0.0})
            for s/k in range(#source):
                f += {wp.normalize(&center[s] - x)|(&center[s] - x)} * &weight[s]
            x += f * $dt)py"},
    {"cell_neighbors/bucket_search", "sum a weight over the particles of nearby buckets", R"py(
        total/w_sum:density = float(0.0)
        for c/b in range(#group):
            for k/s in range(#slot):
                j/other = &neighbor[c, k]
                d/r = $position - &position[j]
                total += {wp.exp(-wp.length_sq(d) / $support)|1.0 / (1.0 + wp.length_sq(d))} {|* &mass[j]})py"},
    {"voxelize/cell_of/world_to_cell", "find the grid cell", R"py(
        g/local = {$position / $spacing|($position - $center) / $spacing}
        cell/ijk:voxel = wp.vec3i(int(wp.floor(g[0])), int(wp.floor(g[1])), int(wp.floor(g[2]))))py"},
    {"age_particles/respawn", "respawn the particle once it has expired", R"py(
        life/age_new:age = $age + $dt
        x/p:position = $position
        if life > ?:
            life = 0.0
            x = $center)py"},
    {"brownian/thermal_kick", "add a random thermal kick", R"py(
        state/rng = wp.rand_init($seed, $i)
        noise/xi = wp.vec3(wp.randn(state), wp.randn(state), wp.randn(state))
        v_new/v:velocity = $velocity + noise * wp.sqrt($temperature * $dt))py"},
    {"ray_march/sphere_trace", "march a ray toward a sphere", R"py(
        t/travelled:distance = float(0.0)
        steps/n = int(0)
        while steps < {#step|3}:
            d/gap = wp.length($position + $direction * t - $center) - $radius
            if d < 0.05~0.3:
                break
            t += d * 0.5
            steps += 1)py"},
    {"update_deformation/advance_f", "advance the deformation gradient", R"py(
        F_new/F1:matrix = (wp.identity() + $dt * $matrix) * $deformation)py"},
    {"to_world/transform_points", "move the point into world space", R"py(
        x_world/p_world:position = wp.transform_point(&pose[$body], $position))py"},
};

const IdiomList kMeshIdioms = {
    {"eval_springs/spring_forces", "compute the spring force", R"py(
        a/i0 = $edge[0]
        b/i1 = $edge[1]
        d/xij/delta = &position[b] - &position[a]
        l/dist = wp.length(d)
        n/dir_ab = {wp.normalize(d)|d / (l + EPS)}
        fs/f_spring:force = n * ($stiffness * (l - $rest_length) {|+ $damping * wp.dot(&velocity[b] - &velocity[a], n)}))py"},
    {"solve_distance/distance_constraint", "project a distance constraint", R"py(
        a/i0 = &node[$i * 2]
        b/i1 = &node[$i * 2 + 1]
        wa/w0 = &inv_mass[a]
        wb/w1 = &inv_mass[b]
        d/delta = &position[a] - &position[b]
        c/err = wp.length(d) - $rest_length
        corr/dx = wp.normalize(d) * (c / (wa + wb)) {|* $rate}
        wp.atomic_sub(@delta/corrections:offset[a], corr * wa)
        wp.atomic_add(@delta[b], corr * wb))py"},
    {"edge_strain/stretch_ratio", "measure the edge's strain", R"py(
        l/cur_len = wp.length(&position[$edge[1]] - &position[$edge[0]])
        strain/stretch:strain = {l / $rest_length - 1.0|(l - $rest_length) / $rest_length})py"},
    {"edge_midpoint/midpoints", "find the edge's midpoint", R"py(
        mid/m:position = 0.5 * (&position[$edge[0]] + &position[$edge[1]]))py"},
    {"face_normals/triangle_geometry", "compute the triangle's normal and area", R"py(
        p0/a = &position[$triangle[0]]
        p1/b = &position[$triangle[1]]
        p2/c = &position[$triangle[2]]
        cr/scaled_normal = wp.cross(p1 - p0, p2 - p0)
        area/tri_area:area = 0.5 * wp.length(cr)
        n/normal:normal = wp.normalize(cr))py"},
    {"triangle_area/face_areas", "compute the triangle's area", R"py(
        v0/a = &position[&node[3 * $i + 0]]
        v1/b = &position[&node[3 * $i + 1]]
        v2/c = &position[&node[3 * $i + 2]]
        area/tri_area:area = wp.length(wp.cross(v1 - v0, v2 - v0)) * 0.5)py"},
    {"centroids/face_center", "find the triangle's centroid", R"py(
        c/centroid:position = (&position[$triangle[0]] + &position[$triangle[1]] + &position[$triangle[2]]) / 3.0)py"},
    {"barycentric/interpolate_face", "interpolate across the triangle", R"py(
        u/b1 = $fraction * 0.5
        v/b2 = $fraction2 * 0.5
        r/interp:vector = &vector[$triangle[0]] * (1.0 - u - v) + &vector[$triangle[1]] * u + &vector[$triangle[2]] * v)py"},
    {"pressure_force/inflate", "compute the pressure force on the face", R"py(
        f/f_pressure:force = $normal * ($pressure * $area))py"},
    {"aero_force/face_drag", "compute the aerodynamic force on the face", R"py(
        vn/v_n = wp.dot($velocity - $wind, $normal)
        f/f_aero:force = -$damping * $area * {vn|vn * wp.abs(vn)} * $normal)py"},
    {"spread_to_vertices/scatter_face", "spread the vector over the triangle's vertices", R"py(
        share/third = $vector / 3.0
        wp.atomic_add(@vertex_sum/accum:$vector[$triangle[0]], share)
        wp.atomic_add(@vertex_sum[$triangle[1]], share)
        wp.atomic_add(@vertex_sum[$triangle[2]], share))py"},
    {"elastic_energy/strain_energy", "compute the elastic energy", R"py(
        e/psi:energy = 0.5 * $stiffness * $strain * $strain {|* $area})py"},
    {"plasticity/yield_strain", "split the strain at the yield limit", R"py(
        if $strain > $rate:
            plastic/excess:strain = $strain - $rate
        elif $strain < -$rate:
            plastic = {|$fraction *} ($strain + $rate)
        else:
            plastic = 0.0)py"},
    {"deformation_gradient/tet_deformation", "compute the deformation gradient", R"py(
        x0/p0 = &position[&node[$i, 0]]
        e1/x10 = &position[&node[$i, 1]] - x0
        e2/x20 = &position[&node[$i, 2]] - x0
        e3/x30 = wp.normalize(wp.cross(e1, e2))
        F/def_grad:matrix = wp.matrix_from_cols(e1, e2, e3) * wp.inverse($system))py"},
    {"neo_hookean/piola_stress", "compute the neo-Hookean stress", R"py(
        J/det_F = wp.determinant($deformation)
        F_inv_t/F_it = wp.transpose(wp.inverse($deformation))
        P/piola:stress = $stiffness * ($deformation - F_inv_t) + $damping * 0.1 * (J - 1.0) * F_inv_t)py"},
    {"traction/surface_traction", "compute the traction on the face", R"py(
        t/traction:force = $stress * $normal {|* $area})py"},
    {"closest_on_edge/point_segment", "find the closest point on the edge", R"py(
        a/p0 = &position[$edge[0]]
        ab/seg = &position[$edge[1]] - a
        t/s = wp.clamp(wp.dot($goal - a, ab) / (wp.dot(ab, ab) + EPS), 0.0, 1.0)
        closest/cp:position = a + ab * t)py"},
    {"laplacian_smooth/ring_average", "move toward the average of the adjacent nodes", R"py(
        start/beg = &start[$i]
        end/stop = &start[$i + 1]
        acc/ring = wp.vec({|0.0})
        for k/e in range(start, end):
            acc += &position[&node[k]] - $position
        x_new/smoothed:position = $position + acc * $rate / float(wp.max(end - start, 1)))py"},
    {"element_matrix/local_stiffness", "sum the element's pairwise couplings", R"py(
        total/e_sum:energy = float(0.0)
        for a/m in range({3|#slot}):
            pa/xa = &position[&node[$i, a]]
            for b/n in range(a + 1):
                total += &coefficient[a, b] * wp.dot(pa, &position[&node[$i, b]]))py"},
};
// clang-format on

}  // namespace kgen::gen
