// Fields on a regular grid of two dimensions.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kLatticeSubject = {"cell", "", "", "", "FluidParams/GridConfig/SolverParams", R"py(
left/im = {wp.max($i - 1, 0)|($i + #i - 1) % #i|$i - 1 if $i > 0 else 0}
right/ip = {wp.min($i + 1, #i - 1)|($i + 1) % #i}
down/jm = {wp.max($j - 1, 0)|($j + #j - 1) % #j|$j - 1 if $j > 0 else 0}
up/jp = {wp.min($j + 1, #j - 1)|($j + 1) % #j}
centre/c = &field/phi/u:datum[$i, $j]
west/w = &field/phi/u:datum[left, $j]
east/e = &field/phi/u:datum[right, $j]
south/s = &field/phi/u:datum[$i, down]
north/n = &field/phi/u:datum[$i, up]
# mirror the value at a wall
west:
    need centre
    west/w = &field/phi/u:datum[left, $j]
    if &cell_type/obstacles:kind[left, $j] == CellType.SOLID:
        west = centre
# mirror the value at a wall
east:
    need centre
    east/e = &field/phi/u:datum[right, $j]
    if &cell_type/obstacles:kind[right, $j] == CellType.SOLID:
        east = centre
laplacian/lap = (west + east + south + north - 4.0 * centre){| / ($dx:positive * $dx:positive)| * $inv_dx_sq:fraction}
# let the conductivity vary from face to face
laplacian:
    own/k_c = &conductivity/kappa:weight[$i, $j]
    flux_x = 0.5 * (own + &conductivity:weight[right, $j]) * (east - centre) - 0.5 * (own + &conductivity:weight[left, $j]) * (centre - west)
    flux_y = 0.5 * (own + &conductivity:weight[$i, up]) * (north - centre) - 0.5 * (own + &conductivity:weight[$i, down]) * (centre - south)
    laplacian/net_flux = flux_x + flux_y
vx/u = {&vel_x/u_field:coordinate_rate[$i, $j]|$wind_x:bias}
vy/v = {&vel_y/v_field:coordinate_rate[$i, $j]|$wind_y:bias}
slope_x/ddx = {0.5 * (east - west)|(east - west) / (2.0 * $dx:positive)}
slope_y/ddy = {0.5 * (north - south)|(north - south) / (2.0 * $dx:positive)}
transport/advection = vx * slope_x + vy * slope_y
# take the differences from upwind
transport:
    need centre, west, east, south, north, vx, vy
    if vx > 0.0:
        along_x = vx * (centre - west)
    else:
        along_x = vx * (east - centre)
    if vy > 0.0:
        along_y = vy * (centre - south)
    else:
        along_y = vy * (north - centre)
    transport/advection = (along_x + along_y){| / $dx:positive}
source/forcing = {&source/forcing:mean[$i, $j]|-$decay_rate:rate * centre|$growth:rate * centre * (1.0 - centre)}
# emit within a disc
source:
    from_x/dx = float($i) - $emitter_x:positive
    from_y/dy = float($j) - $emitter_y:positive
    source/emission = 0.0
    if from_x * from_x + from_y * from_y < $emitter_radius:support:
        source = $emission_rate:gain{| * wp.sin($frequency * $time)}

# advance a field that is carried along and spreads
job advect_diffuse/transport_step/update_field:
    ? if &cell_type/obstacles:kind[$i, $j] == CellType.SOLID:
        @field_out/phi_next:datum[$i, $j] = {0.0|$wall_value:bias}
        return
    change/rate = $diffusivity * laplacian
    ? change -= transport
    ? change += source
    updated/next_value = centre + $dt * change
    ? if updated < 0.0:
        updated = 0.0
    @field_out/phi_next:datum[$i, $j] = updated
    ? wp.atomic_add(@total_amount:datum[0], updated)
    ? @slope_out/gradient_x:datum[$i, $j] = slope_x
# advance a wave by one step
job wave_step/wave_solve:
    previous/old = &field_prev/u_prev:datum[$i, $j]
    updated/next_value = 2.0 * centre - previous + {$wave_speed:gain|&wave_speed:positive[$i, $j]} * $dt * laplacian
    ? updated -= {$damping|&absorption:damping[$i, $j]} * (centre - previous)
    ? updated += $dt * source
    @field_next/u_next:datum[$i, $j] = updated
# relax the pressure in each cell
job pressure_solve/jacobi_pressure/poisson_step:
    ? if ($i + $j) % 2 != $color:bit - 1:
        return
    relaxed/p_new = 0.25 * (west + east + south + north - &divergence/rhs:divergence[$i, $j]{| * $dx:positive * $dx:positive})
    ? relaxed = centre + $omega:rate * (relaxed - centre)
    @field_out/p_out:pressure[$i, $j] = relaxed
# subtract the gradient of the pressure from the velocity
job pressure_apply/project_velocity:
    {@vel_out/velocity_out:datum[$i, $j, 0] = vx - slope_x|@u_out:datum[$i, $j] = vx - $dt * slope_x}
    @v_out:datum[$i, $j] = vy - {slope_y|$dt * slope_y}
    ? @gradient_out:datum[$i, $j] = wp.length(wp.vec2(slope_x, slope_y))
# advance the populations of a lattice Boltzmann fluid
job lbm_step/stream_collide:
    # pull each population from its neighbour
    f_rest = &f_in/populations:weight[$i, $j, 0]
    f_east = &f_in:weight[left, $j, 1]
    f_west = &f_in:weight[right, $j, 2]
    f_north = &f_in:weight[$i, down, 3]
    f_south = &f_in:weight[$i, up, 4]
    ? if &solid/is_wall:toggle[$i, $j]:
        # bounce back
        @f_out/populations_out:weight[$i, $j, 0] = f_rest
        @f_out:weight[$i, $j, 1] = f_west
        @f_out:weight[$i, $j, 2] = f_east
        @f_out:weight[$i, $j, 3] = f_south
        @f_out:weight[$i, $j, 4] = f_north
        return
    # take the moments
    rho = f_rest + f_east + f_west + f_north + f_south
    ux = (f_east - f_west) / rho
    uy = (f_north - f_south) / rho
    ? ux += $body_force_x:quantum / rho
    ? if $i == 0:
        # the inlet sets the velocity
        ux = $inlet_speed:fraction
        uy = 0.0
    omega = {$omega:rate|1.0 / $tau:positive|1.0 / (0.5 + 3.0 * &viscosity:damping[$i, $j])}
    share = rho / 6.0
    # relax towards equilibrium
    @f_out/populations_out:weight[$i, $j, 0] = f_rest + omega * (2.0 * share - f_rest)
    @f_out:weight[$i, $j, 1] = f_east + omega * (share * (1.0 + 3.0 * ux) - f_east)
    @f_out:weight[$i, $j, 2] = f_west + omega * (share * (1.0 - 3.0 * ux) - f_west)
    @f_out:weight[$i, $j, 3] = f_north + omega * (share * (1.0 + 3.0 * uy) - f_north)
    @f_out:weight[$i, $j, 4] = f_south + omega * (share * (1.0 - 3.0 * uy) - f_south)
    ? @density_out:density[$i, $j] = rho
    ? @speed_sq_out:speed[$i, $j] = ux * ux + uy * uy
# advance two chemicals that react and spread
job gray_scott/reaction_diffusion:
    other/v = &inhibitor/v_field:concentration[$i, $j]
    other_spread/lap_v = &inhibitor:concentration[left, $j] + &inhibitor:concentration[right, $j] + &inhibitor:concentration[$i, down] + &inhibitor:concentration[$i, up] - 4.0 * other
    reaction = centre * other * other
    feed = {$feed_rate:quantum|&feed_map:quantum[$i, $j]}
    @field_out/u_next:concentration[$i, $j] = centre + $dt * ($diffusivity * laplacian - reaction + feed * (1.0 - centre){| - transport})
    @inhibitor_out/v_next:concentration[$i, $j] = other + $dt * ($inhibitor_diffusivity:diffusivity * other_spread + reaction - (feed + $kill_rate:quantum) * other)
# apply a rule of life to each cell
job life_step/cellular_automaton:
    alive/neighbors = int(0)
    for a/di in range(3):
        for b/dj in range(3):
            if a != 1 or b != 1:
                alive += &cells/state:mask[($i + a + #i - 1) % #i, ($j + b + #j - 1) % #j]
    was_alive = &cells:mask[$i, $j] {== 1|!= 0}
    @cells_out/next_state:mask[$i, $j] = {int(alive == 3~5 or (was_alive and alive == 6))|1 if alive == 5 or (was_alive and alive > 5) else 0}
)py", 2};

}  // namespace kgen::gen
