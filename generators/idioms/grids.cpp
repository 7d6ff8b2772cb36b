// Fields on a grid: local physics, and stencils in one to three dimensions.
#include "generators/idioms/catalog.h"
#include "support/ranges.h"

namespace kgen::gen {

// clang-format off
const IdiomList kFieldIdioms = {
    {"diffuse/heat_step/explicit_diffusion", "take an explicit diffusion step", R"py(
        u_new/updated:$scalar = $scalar + $diffusivity * $dt * $curvature {|/ ($spacing * $spacing)})py"},
    {"wave_step/solve_wave", "advance the wave equation", R"py(
        h_new/h_next:height = 2.0 * $height - $height2 + $diffusivity * $curvature * $dt)py"},
    {"react/gray_scott/reaction_step", "apply the reaction terms", R"py(
        uvv/reaction = $concentration * $concentration2 * $concentration2
        c_new/u_new:concentration = $concentration + $dt * ($rate * (1.0 - $concentration) - uvv {|+ $diffusivity * $curvature}))py"},
    {"logistic_growth/grow", "apply logistic growth", R"py(
        c_new/grown:concentration = $concentration + $dt * $gain * $concentration * (1.0 - $concentration))py"},
    {"cool/newton_cooling", "cool toward the ambient temperature", R"py(
        t_new/cooled:temperature = {wp.lerp($temperature, $positive, $rate * $dt)|(1.0 - $rate) * $temperature + $rate * $positive})py"},
    {"arrhenius/burn", "burn fuel at an Arrhenius rate", R"py(
        k/burn_rate = $gain * wp.exp(-$softness / $temperature)
        fuel/c_new:concentration = $concentration * (1.0 - k * $dt))py"},
    {"ideal_gas/gas_pressure", "compute the pressure of an ideal gas", R"py(
        p/pres:pressure = $density * $temperature * $rate)py"},
    {"sound_speed/wave_speed", "compute the speed of sound", R"py(
        c/c_s:speed = wp.sqrt($exponent * wp.max($pressure, 0.05~0.2) / $density))py"},
    {"phase_change/melt", "compute the liquid fraction", R"py(
        if $temperature < 0.8~1.2:
            liquid/frac:concentration = 0.0
        elif $temperature > 2.0:
            liquid = 1.0
        else:
            liquid = {$temperature * 0.5|wp.smoothstep(0.5, 2.0, $temperature)})py"},
    {"buoyancy/apply_buoyancy", "add buoyancy", R"py(
        lift/b = $gain * ($temperature - $positive) {|- $rate * $density}
        v_new/u_new:velocity = $velocity + wp.vec3(0.0, lift * $dt, 0.0))py"},
    {"project_velocity/subtract_gradient", "subtract the gradient from the velocity", R"py(
        v_new/u_new:velocity = $velocity - $slope * {$dt|($dt / $density)})py"},
    {"momentum_flux/mass_flux", "compute the mass flux", R"py(
        flux/mom:vector = $velocity * $density)py"},
    {"equilibrium/lbm_collide", "relax toward the lattice equilibrium", R"py(
        cu/e_dot_u = 0.3 * wp.dot($direction, $velocity)
        feq/f_eq = $weight * $density * (1.0 + 3.0 * cu + 4.5 * cu * cu - 0.15 * wp.length_sq($velocity))
        f_post/relaxed:$scalar = $scalar - $rate * ($scalar - feq))py"},
    {"add_source/inject", "add a Gaussian source", R"py(
        dx/rx = float($i) * $spacing - $positive
        dy/ry = float($j) * $spacing - $positive2
        u_new/forced:$scalar = $scalar + $amplitude * wp.exp(-(dx * dx + dy * dy) / $support))py"},
    {"cell_center/grid_position", "find the cell's center", R"py(
        p/x:position = wp.vec3(float($i) + 0.5, float($j) + 0.5, float($k) + 0.5) * $spacing {|+ $center})py"},
    {"cell_coords/voxel_index", "record the cell's coordinates", R"py(
        cell/ijk:voxel = wp.vec3i($i, $j, $k) {|+ $voxel})py"},
    {"radial_distance/distance_field", "measure the distance from a center", R"py(
        p/x = wp.vec2(float($i), float($j)) * $spacing
        d/phi:sdf = wp.length(p - $center) - $radius)py"},
    {"solid_cells/apply_obstacles", "overwrite the solid cells", R"py(
        if {$mask == 0|$kind == 1~2}:
            u_bc/value:$scalar = {0.0|$bias|-$scalar}
        else:
            u_bc = {$scalar|vary($scalar)})py"},
    {"boundary_values/apply_boundary", "set the values at the two walls", R"py(
        if $i == 0:
            u_bc/value:$scalar = $bias
        elif $i == #i - 1:
            u_bc = {0.0|$scalar * $fraction}
        else:
            u_bc = {$scalar|vary($scalar)})py"},
};

const IdiomList kStencilIdioms = {
    {"second_difference/laplacian_1d", "compute the second difference", R"py(
        interior
        lap/d2:curvature = &scalar[$i - 1] - 2.0 * &scalar[$i] + &scalar[$i + 1])py"},
    {"periodic_difference/central_diff", "take a periodic central difference", R"py(
        left/im = ($i + #i - 1) % #i
        right/ip = ($i + 1) % #i
        d/deriv:divergence = (&scalar[right] - &scalar[left]) {* 0.5|/ (2.0 * $spacing)})py"},
    {"smooth_1d/three_point_average", "average with both neighbors", R"py(
        left/prev = &scalar[wp.max($i - 1, 0)]
        right/nxt = &scalar[wp.min($i + 1, #i - 1)]
        avg/smoothed:scalar = {0.25 * left + 0.5 * &scalar[$i] + 0.25 * right|(left + &scalar[$i] + right) / 3.0})py"},
    {"upwind/upwind_advect", "advect with an upwind difference", R"py(
        interior
        c/mid = &scalar[$i]
        if $coordinate_rate > 0.0:
            d/slope = c - &scalar[$i - 1]
        else:
            d = &scalar[$i + 1] - c
        u_new/advected:scalar = c - $coordinate_rate * $dt * d {|/ $spacing})py"},
    {"laplacian/five_point", "apply the five-point Laplacian", R"py(
        interior
        c/center = &scalar[$i, $j]
        lap/laplace:curvature = &scalar[$i - 1, $j] + &scalar[$i + 1, $j] + &scalar[$i, $j - 1] + &scalar[$i, $j + 1] - 4.0 * c)py"},
    {"laplacian_clamped/clamped_stencil", "apply the Laplacian with clamped edges", R"py(
        def sample/fetch/lookup(x, y):
            cx/xi = wp.clamp(x, 0, #i - 1)
            cy/yi = wp.clamp(y, 0, #j - 1)
            return &scalar[cx, cy]
        ddx/d2x = sample($i + 1, $j) - 2.0 * sample($i, $j) + sample($i - 1, $j)
        ddy/d2y = sample($i, $j + 1) - 2.0 * sample($i, $j) + sample($i, $j - 1)
        lap/laplace:curvature = {ddx + ddy|(ddx + ddy) / ($spacing * $spacing)})py"},
    {"laplacian_periodic/periodic_stencil", "apply the Laplacian with periodic edges", R"py(
        left/west = &scalar[($i + #i - 1) % #i, $j]
        right/east = &scalar[($i + 1) % #i, $j]
        down/south = &scalar[$i, ($j + #j - 1) % #j]
        up/north = &scalar[$i, ($j + 1) % #j]
        lap/laplace:curvature = left + right + down + up - 4.0 * &scalar[$i, $j])py"},
    {"jacobi/pressure_solve", "take a Jacobi step", R"py(
        interior
        s/nbr_sum = &pressure[$i - 1, $j] + &pressure[$i + 1, $j] + &pressure[$i, $j - 1] + &pressure[$i, $j + 1]
        p_new/p:pressure = 0.25 * (s - $divergence {|* $spacing * $spacing}))py"},
    {"divergence/compute_divergence", "compute the divergence", R"py(
        interior
        dx/dudx = &velocity[$i + 1, $j][0] - &velocity[$i - 1, $j][0]
        dy/dvdy = &velocity[$i, $j + 1][1] - &velocity[$i, $j - 1][1]
        div/d:divergence = (dx + dy) {* 0.5|/ (2.0 * $spacing)})py"},
    {"forward_gradient/gradient_2d", "take forward differences", R"py(
        c/here = &scalar[$i, $j]
        gx/dx = &scalar[wp.min($i + 1, #i - 1), $j] - c
        gy/dy = &scalar[$i, wp.min($j + 1, #j - 1)] - c
        grad/g:slope = wp.vec2(gx, gy) {|/ $spacing})py"},
    {"height_normals/terrain_normal", "compute the normal of the height field", R"py(
        interior
        gx/dhdx = &height[$i + 1, $j] - &height[$i - 1, $j]
        gy/dhdy = &height[$i, $j + 1] - &height[$i, $j - 1]
        n/normal:normal = wp.normalize(wp.vec3(-gx, {2.0 * $spacing|2.0}, -gy)))py"},
    {"edge_strength/gradient_magnitude", "compute the gradient's magnitude", R"py(
        gx/dx = &padded[$i + 1, $j] - &padded[$i, $j]
        gy/dy = &padded[$i, $j + 1] - &padded[$i, $j]
        mag/edge:scalar = {wp.sqrt(gx * gx + gy * gy)|wp.abs(gx) + wp.abs(gy)})py"},
    {"box_blur/average_3x3", "average a 3x3 neighborhood", R"py(
        total/acc = float(0.0)
        for di/u in range(-1, 2):
            for dj/v in range(-1, 2):
                total += &scalar[wp.clamp($i + di, 0, #i - 1), wp.clamp($j + dj, 0, #j - 1)]
        avg/blurred:scalar = total / 9.0)py"},
    {"convolve/conv2d/filter_2d", "convolve with a small filter", R"py(
        acc/total:scalar = {float(0.0)|$intercept}
        for u/ky in range(#tap):
            for v/kx in range(#tap):
                acc += &padded[$i + u, $j + v] * &coefficient[u, v])py"},
    {"max_pool/dilate", "take the maximum over a window", R"py(
        best/peak:scalar = &padded[$i, $j]
        for u/di in range(2):
            for v/dj in range({2|#tap}):
                best = wp.max(best, &padded[$i + u, $j + v]))py"},
    {"neighbor_mean/valid_neighbors", "average the neighbors inside the grid", R"py(
        total/acc = float(0.0)
        n/count = int(0)
        for di/u in range(-1, 2):
            for dj/v in range(-1, 2):
                ni/x = $i + di
                nj/y = $j + dj
                if ni < 0 or ni >= #i or nj < 0 or nj >= #j:
                    continue
                total += &scalar[ni, nj]
                n += 1
        mean/avg:scalar = total / float(n))py"},
    {"bilinear/advect/semi_lagrangian", "sample the field upstream, bilinearly", R"py(
        x/px = wp.clamp(float($i) - $velocity[0] * $dt, 0.0, float(#i) - 1.01)
        y/py = wp.clamp(float($j) - $velocity[1] * $dt, 0.0, float(#j) - 1.01)
        x0/lx = int(x)
        y0/ly = int(y)
        tx/fx = x - float(x0)
        s0/bottom = wp.lerp(&scalar[x0, y0], &scalar[x0 + 1, y0], tx)
        s1/top = wp.lerp(&scalar[x0, y0 + 1], &scalar[x0 + 1, y0 + 1], tx)
        s/sampled:scalar = wp.lerp(s0, s1, y - float(y0)))py"},
    {"upsample/prolong", "add a correction from the coarser grid", R"py(
        fine/corrected:$scalar = $scalar + &scalar2[$i // 2, $j // 2] {|* $rate})py"},
    {"transpose_add/mirror_grid", "combine with the mirrored cell", R"py(
        sym/mirrored:$scalar = 0.5 * ($scalar + &scalar2[#i - 1 - $i, $j]))py"},
    {"laplacian_3d/seven_point", "apply the seven-point Laplacian", R"py(
        interior
        sx/x_sum = &scalar[$i - 1, $j, $k] + &scalar[$i + 1, $j, $k]
        sy/y_sum = &scalar[$i, $j - 1, $k] + &scalar[$i, $j + 1, $k]
        sz/z_sum = &scalar[$i, $j, $k - 1] + &scalar[$i, $j, $k + 1]
        lap/laplace:curvature = sx + sy + sz - 6.0 * &scalar[$i, $j, $k])py"},
    {"gradient_3d/forward_differences", "take forward differences", R"py(
        c/here = &scalar[$i, $j, $k]
        gx/dx = &scalar[wp.min($i + 1, #i - 1), $j, $k] - c
        gy/dy = &scalar[$i, wp.min($j + 1, #j - 1), $k] - c
        gz/dz = &scalar[$i, $j, wp.min($k + 1, #k - 1)] - c
        grad/g:slope = wp.vec3(gx, gy, gz) {|/ $spacing})py"},
    {"curl_update/fdtd_step", "update the field from a periodic curl", R"py(
        j1/jp = ($j + 1) % #j
        k1/kp = ($k + 1) % #k
        curl/rot = &scalar2[$i, j1, $k] - &scalar2[$i, $j, $k] - (&scalar3[$i, $j, k1] - &scalar3[$i, $j, $k])
        e_new/updated:$scalar = $scalar + $dt * curl {|/ $spacing})py"},
    {"column_sum/integrate_column", "integrate along the last axis", R"py(
        total/column:scalar = float(0.0)
        for z/level in range($k + 1):
            total += &scalar[$i, $j, z] * $spacing)py"},
};
// clang-format on

}  // namespace kgen::gen
