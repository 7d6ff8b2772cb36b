// The integer work around a simulation: counts, offsets, flags, pairs and copies.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kBookkeepingSubject = {"item", "tid/i/idx", "n/count/num_items", "world", "Layout/Limits/BufferInfo",
                                         R"py(
source/src = {&indices/index_map/source_index:node[$i]|&indices/index_map:node[$i]|&group_start:small[group] + &local_index:small[$i]}
target/dst = &remap/new_index/lookup:link[$i]
group/g = &group_id/segment/owner:group[$i]
world/env = &item_world/world_index/env_id:world[$i]
flags/bits = &flags/item_flags/status:flags[$i]
kind/item_type/type = &types/item_type/kinds:kind[$i]
# tell the type from the value
regime:
    def classify/type_for/regime_of(v, limit):
        if v < -limit:
            return ItemType.STATIC
        {if|elif} v {>|>=} limit:
            return ItemType.DYNAMIC
        return ItemType.KINEMATIC
    regime/state = classify(value{| - &offset/baseline:mean[$i]}, $tolerance:fraction)
selected/keep = regime {== ItemType.DYNAMIC|!= ItemType.STATIC}
begin/start = &offsets/starts/adr:start[$i]
end/stop = &offsets:start[$i + 1]
size/count/n = {end - begin|&counts/sizes:count[$i]}
value/val/x = &values/src/data:datum[$i]
selected/keep = {&mask/selected:toggle[$i]|&reset_mask/world_mask:toggle[world]|&mask/active:mask[$i] {!= 0|== 1|> 0}}
selected/keep = {(flags & ItemFlags.ACTIVE) != 0|kind == ItemType.DYNAMIC|kind != ItemType.STATIC and (flags & ItemFlags.SLEEPING) == 0}
selected/keep = {value > ?|wp.abs(value) > $tolerance:fraction|size > 1~3}
shape_a/geom1/a = &pair_a/pair_first:shape[$i]
shape_b/geom2/b = &pair_b/pair_second:shape[$i]
body_a/body1 = &shape_body/geom_bodyid:parent[shape_a]
body_b/body2 = &shape_body:parent[shape_b]
# match the collision masks
compatible:
    type_a/contype1 = &contype/collision_type:flags[shape_a]
    type_b/contype2 = &contype:flags[shape_b]
    compatible/mask_ok = (type_a & &conaffinity/collision_mask:flags[shape_b]) != 0 or (type_b & &conaffinity:flags[shape_a]) != 0
# match the collision groups
compatible:
    group_a = &collision_group/shape_group:link[shape_a]
    group_b = &collision_group:link[shape_b]
    if group_a == 0 or group_b == 0:
        compatible/groups_ok = False
    elif group_a > 0:
        compatible = group_a == group_b or group_b < 0
    else:
        compatible = group_a != group_b
# look the pair up among the excluded ones
excluded:
    need shape_a, shape_b
    excluded/filtered = bool(False)
    for e/k in range(#entry):
        if &exclude_a/filter_first:shape[e] == shape_a and &exclude_b/filter_second:shape[e] == shape_b:
            excluded = True
            ? break
# leave out a body and its parent
excluded:
    need body_a, body_b
    excluded/adjacent = False
    if body_a >= 0 and body_b >= 0:
        parent_a = &body_parent/parent_id:ancestor[body_a]
        parent_b = &body_parent:ancestor[body_b]
        excluded = parent_a == body_b or parent_b == body_a
# compare the bounding intervals
overlaps:
    margin = {&shape_margin/geom_margin:quantum[shape_a] + &shape_margin:quantum[shape_b]|$margin:fraction}
    need shape_a, shape_b
    overlaps/touching = bool(True)
    for axis/d in range(3):
        separation = &shape_center/aabb_center:mean[shape_a, axis] - &shape_center:mean[shape_b, axis]
        reach = &shape_extent/aabb_half:fraction[shape_a, axis] + &shape_extent:fraction[shape_b, axis] + margin
        if separation > reach or separation < -reach:
            overlaps = False
# compare the bounding spheres
overlaps:
    between = &shape_position/geom_xpos:position[shape_a] - &shape_position:position[shape_b]
    reach = &shape_radius/geom_rbound:radius[shape_a] + &shape_radius:radius[shape_b]{| + $margin:fraction}
    overlaps/touching = wp.dot(between, between) <= reach * reach
# count the coordinates of the joint
width:
    if kind == JointType.FREE:
        width/ndof = 6
    elif kind == JointType.BALL:
        width = 3
    ? elif kind == JointType.FIXED:
        width = 0
    else:
        width = {1|&axis_count:small[$i]}
width/ndof = {&dof_num/dof_counts:small[$i]|&linear_axes:small[$i] + &angular_axes:small[$i]}
# find the segment by bisection
segment:
    lo/left = int(0)
    hi/right = #knot - 1
    key/x = value
    while[3] lo < hi:
        mid = (lo + hi) {// 2|>> 1}
        if &boundaries/edges:knot[mid] {<|<=} key:
            lo = wp.min(mid + 1, hi)
        else:
            hi = mid
    segment/bucket = lo
# find the segment by a linear search
segment:
    need value
    segment/bucket = int(0)
    for b/k in range({1,|}#knot):
        if &boundaries/edges:knot[b] {>|>=} value:
            break
        segment = b
segment/bucket = wp.clamp(int((value + 2.0) * {$inv_width:gain|1.0~2.0}), 0, #knot - 1)
# walk up to the root
root:
    root/node = &item_body/body_id:body[$i]
    above = &body_parent/parent_id:ancestor[root]
    while[3] above {>= 0|!= -1}:
        root = above
        above = &body_parent:ancestor[root]
segment/bucket = wp.min(wp.lower_bound(&boundaries/edges:knot[*#knot], value), #knot - 1)
length/n = {&counts/sizes:count[$i]|&counts/sizes:count[$i] + $padding:shift}
tile/chunk = $tile_size/chunk_size:period
# round up to whole tiles
tiles/num_tiles = {(length + tile - 1) // tile|(length + 3) >> 2|(length + 7) // 8}
word/packed = &packed/words/keys:rank[$i]

# copy each entry from its source
job gather/gather_values/copy_indexed/reorder:
    ? if {not selected|$i >= &active_count:count[0]}:
        return
    @dst/gathered/out:datum[$i] = &src/source/data_in:datum[source]{|| * tree(&weights:weight[$i])}
    ? @dst_ids/out_ids:label[$i] = &src_ids/ids:label[source]
    ? @dst_points/out_q:position[$i] = &src_points/q:position[source]
    ? @dst_pose/out_xform:pose[$i] = &src_pose/xform:pose[source]
    ? @dst_flags:flags[$i] = &src_flags:flags[source]
# copy the entries that have a source, and give the others a default
job gather_or_default/remap_values/lookup:
    need target
    if target {< 0|== -1}:
        @dst/out:datum[$i] = {0.0|$default_value:bias|value}
        ? @dst_ids/out_ids:link[$i] = -1
        return
    @dst/out:datum[$i] = &table/src:datum[target]{|| * $scale:gain}
    ? @found/valid:mask[$i] = 1
# clear the buffers
job clear_buffers/zero_state/reset_counters/init_arrays:
    ? if {not selected|$i >= &num_active:count[0]}:
        return
    {@best_cost/min_dist:distance[$i] = $initial_value:limit|@values/buffer:datum[$i] = $fill_value:bias|@labels/owner:label[$i] = $default_label:period}
    ? {@next_index/parent:link[$i] = -1|@ids/order:label[$i] = $i|@scales/weights:weight[$i] = 1.0}
    ? @counts/counter:count[$i] = 0
    ? @accum/totals:datum[$i] = 0.0
    ? @forces/deltas:force[$i] = wp.vec3({|0.0|0.0, 0.0, 0.0})
    ? @body_f/wrenches:wrench[$i] = wp.spatial_vector({|0.0})
    ? @done/converged:toggle[$i] = False
    ? @blocks/hessians:stress[$i] = {wp.mat33(0.0)|wp.mat33()|wp.identity()}
    ? @poses/xforms:pose[$i] = {wp.transform_identity()|wp.transform(wp.vec3(), wp.quat_identity())}
    ? if $i == 0:
        @total_count/overflow:count[$i] = 0
# put the selected items back in their initial state
job reset_state/reset_selected/restore_defaults:
    if not selected:
        return
    @joint_q/qpos:coordinate[$i] = &default_q/qpos0:coordinate[$i]
    ? @joint_qd/qvel:coordinate_rate[$i] = {0.0|&default_qd:coordinate_rate[$i]}
    ? @body_q/xpose:pose[$i] = &initial_pose/body_q0:pose[$i]
    ? @body_qd/cvel:twist[$i] = {wp.spatial_vector()|&initial_twist:twist[$i]}
    ? @step_count/progress:count[$i] = 0
    ? @episode/reset_count:count[$i] += 1
    ? for k/j in range(#col):
        @history/ctrl:action[$i, k] = {0.0|&default_ctrl:action[k]}
    ? @state_flags:flags[$i] = {flags & ~ItemFlags.SLEEPING|flags | ItemFlags.DIRTY}
# copy a row for each item
job copy_rows/pack_rows/copy_block:
    ? if not selected:
        return
    for k/j in range({#col|&row_length:length[$i]}):
        @dst/packed:datum[$i, k] = &src/rows:datum[{$i|source}, k]{|| * &column_scale:positive[k]}
        ? @dst_mask:mask[$i, k] = 1
# split each vector into its components
job unpack_vectors/flatten_points/split_components:
    p/v = &points/vectors:position[{$i|source}]{| * $scale:gain| * tree(value)| * curve(value)}
    @flat/components:datum[3 * $i] = p[0]
    @flat:datum[3 * $i + 1] = p[1]
    @flat:datum[3 * $i + 2] = p[2]
# join components into vectors
job pack_vectors/unflatten_points:
    base/adr = {3 * $i|$i * 3|&first_index:small[$i]}
    @points/vectors:position[$i] = wp.vec3(&flat/components:datum[base{| + 0}], &flat:datum[base + 1], &flat:datum[base + 2]){| * $scale:gain| * tree(value)}
    ? @orientations:rotation[$i] = wp.quat(&flat_rot:mean[base + 1], &flat_rot:mean[base + 2], &flat_rot:mean[base + 3], &flat_rot:mean[base])
# count the selected items of each group
job count_per_group/histogram/tally_items:
    if {not selected|target < 0}:
        return
    wp.atomic_add(@counts/group_count:count[{group|segment|world}], {1|1|size|width})
    ? wp.atomic_max(@last_item/group_end:label[group], $i{| + 1})
    ? wp.atomic_min(@first_item/group_begin:label[group], $i)
    ? wp.atomic_add(@group_sum/totals:datum[group], value)
    ? wp.atomic_or(@group_flags:flags[group], flags)
# mark the items that are selected
job mark_selected/compute_mask/flag_items:
    {@keep/marks:mask[$i] = {1 if selected else 0|int(selected)|wp.where(selected, 1, 0)}|@is_selected:toggle[$i] = selected}
    ? @kept_size/padded_size:count[$i] = {size if selected else 0|size if flags & ItemFlags.ACTIVE else 0}
# count what each item needs
job compute_counts/count_entries/row_sizes:
    @sizes_out/num_entries:count[$i] = {size * width|width|size + width|wp.min(size, $capacity:period)}
    ? {wp.atomic_add|wp.atomic_max}(@total_size/max_size:count[0], width)
# reserve room in a shared buffer, and note an overflow
job reserve_slots/allocate_entries/claim_space:
    if not selected:
        return
    slot/index = wp.atomic_add(@num_used/counter:count[{0|0|world}], 1)
    if slot >= #slot:
        {wp.atomic_add(@num_dropped/overflow:count[0], 1)|wp.atomic_max(@overflow/overflowed:count[0], 1)}
        return
    wp.atomic_add(@slot_in_use/occupied:count[slot], 1)
# count the groups that have a selected item
job count_distinct_groups/claim_groups:
    if selected:
        previous/old = {wp.atomic_cas(@claimed/visited:mask[group], 0, 1)|wp.atomic_exch(@claimed/visited:mask[group], 1)|wp.atomic_add(@members:count[group], 1)}
        if previous == 0:
            wp.atomic_add(@num_groups/distinct:count[0], 1)
            ? wp.atomic_add(@group_cost_total:loss[0], &group_cost:loss[group])
# list the neighbours of each item that are still active
job compact_neighbors/filter_candidates:
    for k/j in range(#col):
        other = &candidates/neighbor_list:candidate[$i, k]
        if other < 0{| or other == $i}:
            {continue|break}
        if &alive/active:mask[other] {!= 0|== 1}:
            slot = wp.atomic_add(@kept_count/list_size:count[$i], 1)
            if slot < #slot:
                @kept/compacted:neighbor[$i, slot] = other
# decide which pairs of shapes may collide
job filter_pairs/broadphase_filter/cull_pairs:
    @pair_valid/may_collide:mask[$i] = 0
    if shape_a == shape_b{| or body_a == body_b}:
        return
    ? if body_a < 0 and body_b < 0:
        # two static shapes never collide
        return
    ? if (&shape_flags:flags[shape_a] & &shape_flags:flags[shape_b] & ShapeFlags.COLLIDE) == 0:
        return
    ? if &shape_world:world[shape_a] != &shape_world:world[shape_b]{| and not &is_global:toggle[shape_a]}:
        return
    if not compatible:
        return
    ? if excluded:
        return
    ? if not overlaps:
        return
    @pair_valid:mask[$i] = 1
    ? if &shape_type/geom_type:kind[shape_a] > &shape_type:kind[shape_b]:
        @sorted_a:shape[$i] = shape_b
        @sorted_b:shape[$i] = shape_a
    ? @pair_key:label[$i] = {shape_a * #shape + shape_b|(shape_a << 16) | shape_b}
    ? wp.atomic_add(@pair_count/ncollision:count[0], 1)
# mix the materials of the two shapes of each pair
job mix_contact_params/combine_materials:
    priority_a = &shape_priority/geom_priority:small[shape_a]
    priority_b = &shape_priority:small[shape_b]
    if priority_a == priority_b:
        share_a = &shape_solmix/mix_weight:weight[shape_a]
        mix = share_a / (share_a + &shape_solmix:weight[shape_b])
    elif priority_a > priority_b:
        mix = 1.0
    else:
        mix = 0.0
    @pair_stiffness/pair_ke:stiffness[$i] = mix * &shape_ke:stiffness[shape_a] + (1.0 - mix) * &shape_ke:stiffness[shape_b]
    ? @pair_damping/pair_kd:damping[$i] = mix * &shape_kd:damping[shape_a] + (1.0 - mix) * &shape_kd:damping[shape_b]
    ? @pair_friction/pair_mu:friction[$i] = {wp.max(&shape_mu:friction[shape_a], &shape_mu:friction[shape_b])|0.5 * (&shape_mu:friction[shape_a] + &shape_mu:friction[shape_b])|wp.sqrt(&shape_mu:friction[shape_a] * &shape_mu:friction[shape_b])}
    ? @pair_margin:quantum[$i] = &shape_margin:quantum[shape_a] + &shape_margin:quantum[shape_b]
    ? @pair_dim/condim:small[$i] = wp.max(&shape_condim:small[shape_a], &shape_condim:small[shape_b])
    ? for k/j in range({2|3|#tap}):
        @pair_solimp:fraction[$i, k] = mix * &shape_solimp:fraction[shape_a, k] + (1.0 - mix) * &shape_solimp:fraction[shape_b, k]
    ? @pair_enabled:toggle[$i] = compatible
# put the items that have been still for long enough to sleep
job update_sleep_state/deactivate_islands:
    state = flags
    ? if kind == ItemType.STATIC:
        @flags_out/next_flags:flags[$i] = state | ItemFlags.SLEEPING
        return
    motion = float(0.0)
    for k/d in range(begin, end):
        rate = &dof_velocity/qvel:coordinate_rate[k]
        motion += rate * rate{| * &dof_weight:weight[k]}
    timer = &still_steps/sleep_timer:count[$i]
    if motion {<|<=} $sleep_tolerance:stiffness:
        timer += 1
    else:
        timer = 0
    ? for n/j in range(&contact_count:used[$i]):
        other = &contact_item/touching:neighbor[$i, n]
        if (&flags/item_flags/status:flags[other] & ItemFlags.SLEEPING) == 0 and &still_steps:count[other] < timer:
            timer = &still_steps:count[other]
    ? if &wake_request:toggle[{$i|world|root}]:
        timer = 0
    if timer >= $min_still_steps:period:
        state = state | ItemFlags.SLEEPING
        ? wp.atomic_add(@num_asleep:count[world], 1)
    else:
        state = state & ~ItemFlags.SLEEPING
        ? wp.atomic_add(@awake_dofs:count[world], width)
    @flags_out/next_flags:flags[$i] = state
    @timer_out:count[$i] = timer
# find where each run of equal keys starts
job mark_run_starts/find_boundaries:
    key = &sorted_keys/keys:label[$i]
    is_first = True
    if $i > 0:
        is_first = key != &sorted_keys:label[$i - 1]
    @run_start/is_head:mask[$i] = {int(is_first)|1 if is_first else 0}
    ? if is_first:
        wp.atomic_add(@num_runs:count[0], 1)
# find the bucket or the root of each item
job assign_buckets/locate_items:
    @bucket_of/assigned:label[$i] = {segment|root|segment * #group + group}
# advance the counters
job advance_step/increment_counter/next_iteration:
    ? if {&done/converged:toggle[$i]|not selected}:
        return
    {@step/iteration:count[$i] += {1|$stride:period}|@cursor/head:count[$i] = (@cursor:count[$i] + 1) % $capacity:period|@step/iteration:count[$i] = &previous_step:count[$i] + 1}
    ? @time/sim_time:age[$i] += {$dt|&timestep:dt[$i]}
    ? @finished/timed_out:toggle[$i] = &previous_step:count[$i] >= $max_steps:period
# report the entries that are not finite
job check_finite/validate_state/find_bad_values:
    ok/valid = {wp.isfinite(value)|not wp.isnan(value)|not (wp.isnan(value) or wp.isinf(value))} and {wp.abs(value) < $max_magnitude:limit|value > -$floor_value:limit}
    if not ok:
        ? wp.printf("bad value at %d: %f\n", $i, value)
        {wp.atomic_add|wp.atomic_max}(@error_count/failed:count[{0|world}], 1)
    ? @cleaned/sanitized:datum[$i] = value if ok else 0.0
# size the padded storage of each item
job padded_sizes/count_tiles/align_offsets:
    @num_tiles/tile_count:count[$i] = tiles
    ? @padded_size/aligned:count[$i] = {tiles * tile|(length + 3) & ~3|(length + 3) & -4}
    ? @remainder/last_tile:count[$i] = {length % tile + 1|1 + length % tile|length - length // 2}
    ? wp.atomic_add(@total_tiles:count[0], tiles)
# pack several small numbers into one word
job pack_key/make_sort_keys/encode_bits:
    key/bits = {(kind << 8) | (group << 4) | flags|((length & 15) << 8) | (kind << 4) | flags|(world << 16) | ($i & 65535)}
    ? if selected:
        key |= {1 << 20|ItemFlags.ACTIVE << 20}
    ? for k/bit in range(3):
        key |= &lane_active:mask[$i, k] << (24 + k)
    @sort_keys/packed_out:rank[$i] = key
# unpack the fields of each word
job unpack_key/decode_bits:
    @low_field/kinds_out:label[$i] = word & {15|3|~ItemFlags.ACTIVE}
    @high_field/groups_out:label[$i] = {(word >> 4) & 15|word >> 4|(word >> $shift) & 7}
    ? @bit_set/has_flag:toggle[$i] = {((word >> &bit_index:small[$i]) & 1) != 0|(word & (ItemFlags.ACTIVE | ItemFlags.DIRTY)) != 0}
    ? @bit_count/popcount:count[$i] = (word & 1) + ((word >> 1) & 1) + ((word >> 2) & 1)
# turn each flat index into coordinates
job unflatten_index/cell_coordinates:
    ? if not selected:
        return
    flat/index = {word|&cell_ids:count[$i]}
    column/x = flat % $nx:period
    line/y = flat // $nx:period % $ny:period
    layer/z = flat // ($nx:period * $ny:period)
    {@coords/ijk:voxel[$i] = wp.vec3i(column, line, layer)|@coords/xy:texel[$i] = wp.vec2i(column + layer, line)|@transposed:label[$i] = (column * $ny:period + line) * 1000 + layer}
# total the entries of each item in the way that its type says
job reduce_segments/segment_totals:
    need begin, end
    total/acc = float(0.0)
    if kind == ItemType.SINGLE:
        total = &entry_value:datum[wp.min(begin, #entry - 1)]
    ? elif kind == ItemType.DENSE:
        for d/c in range(#col):
            total += &dense_value:datum[$i, d]
    else:
        for e/k in range(begin, end):
            total += &entry_value:datum[e]{| * &entry_weight:weight[e]}
    @totals/sums:datum[$i] = total
# add up the coordinates of each body and of those above it
job accumulate_chain/walk_to_root:
    link/b = &item_body/body_id:body[$i]
    total/acc = float(0.0)
    while[4] link >= 0{| and total < $max_total:stiffness}:
        for k/d in range(&body_dofnum:used[link]):
            total += &body_value:weight[link, k]
        link = &body_parent/parent_id:ancestor[link]
    @chain_total:datum[$i] = total
# give each item a type by its value
job classify_items/assign_types/label_items:
    type/type/label = regime
    ? if not selected:
        type = ItemType.STATIC
    @types_out/labels:kind[$i] = type
    ? wp.atomic_add(@type_counts/histogram:count[type], 1)
    ? @changed:toggle[$i] = type != &previous_type:kind[$i]
# replace each value that is missing
job fill_missing/resolve_readings/apply_fallback:
    reading/sample = {wp.nan|float(wp.nan)}
    if selected:
        reading = value{| * $scale:gain| + &offset/baseline:mean[$i]}
    ? elif size > 1:
        reading = &backup/last_value:datum[{$i|source}]
    if wp.isnan(reading):
        reading = {$default_value:bias|0.0|&fallback:mean[$i]}
        ? wp.atomic_add(@num_missing:count[0], 1)
    @values_out/filled:datum[$i] = reading
# look each value up in a sorted table
job lookup_table/search_sorted/find_intervals:
    position/slot = wp.lower_bound(&boundaries/edges/keys:knot[*#knot], {value|value * $scale:gain|0, #knot, value})
    ? if position == #knot:
        ? wp.atomic_add(@num_beyond:count[0], 1)
        @intervals/slots_out:label[$i] = -1
        return
    found/index = {wp.min(position, #knot - 1)|wp.clamp(position - 1, 0, #knot - 1)}
    @intervals/slots_out:label[$i] = found
    ? @looked_up/table_out:datum[$i] = &table/levels:datum[found]{| - value}
# draw a new value for each selected item
job randomize_values/add_noise/resample:
    ? if not selected:
        return
    state/rng = wp.rand_init($seed{| + $frame}, {$i|$i|source})
    drawn/noise = {wp.randn(state)|wp.randn(state)|wp.randf(state, -1.0, 1.0)|wp.randf(state, 0.1~0.4, 0.6~1.5)|wp.noise(state, value)|wp.noise(state, value * $frequency:positive)}
    ? if wp.randf(state) < $drop_rate:fraction:
        drawn = 0.0
    @values_out/noisy:datum[$i] = {value|tree(value)|curve(value)} {+|-} drawn * {$sigma:fraction|&noise_scale:fraction[$i]}
    ? @choices_out:label[$i] = wp.randi(state, 0, {4|#knot})
# update the flags of each item
job update_flags/apply_masks/toggle_bits:
    wanted/mask = {$set_mask:flags|&set_bits:flags[$i]|ItemFlags.ACTIVE if (flags & ItemFlags.SLEEPING) != 0 else ItemFlags.DIRTY}
    updated/result = flags
    if selected:
        updated |= {wanted|wanted & &allowed_bits:flags[$i]|ItemFlags.DIRTY}
    ? elif (flags & ItemFlags.LOCKED) == 0:
        updated &= {~wanted|~ItemFlags.ACTIVE|(1 << $num_bits:shift) - 1}
    @flags_out/status_out:flags[$i] = updated
    @weights_out/scale_out:datum[$i] = {value|$on_value:gain} if (updated & ItemFlags.ACTIVE) != 0{|| or (flags & ItemFlags.LOCKED) != 0} else {0.0|$off_value:bias}
)py"};

}  // namespace kgen::gen
