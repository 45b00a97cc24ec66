// options: -cl-std=CL3.0

#define ITEM get_global_linear_id()

// Nine collectives follow one another with no barrier between them.
#define COMBINE(scope, T)                                             \
    kernel void scope##_##T(global T (*out)[9], global const T *in) { \
        T x = in[ITEM];                                               \
        global T *results = out[ITEM];                                \
        results[0] = scope##_reduce_add(x);                           \
        results[1] = scope##_scan_inclusive_add(x);                   \
        results[2] = scope##_scan_exclusive_add(x);                   \
        results[3] = scope##_reduce_min(x);                           \
        results[4] = scope##_scan_inclusive_min(x);                   \
        results[5] = scope##_scan_exclusive_min(x);                   \
        results[6] = scope##_reduce_max(x);                           \
        results[7] = scope##_scan_inclusive_max(x);                   \
        results[8] = scope##_scan_exclusive_max(x);                   \
    }
COMBINE(work_group, int)
COMBINE(work_group, double)
COMBINE(sub_group, uchar)
COMBINE(sub_group, long)
COMBINE(sub_group, float)

kernel void work_group_votes(global int4 *out) {
    int id = get_local_linear_id(), group = get_group_id(2);
    out[ITEM] = (int4)(work_group_any(id == 41 && group == 1 ? -7 : 0) != 0, work_group_all(id + group) != 0,
                       work_group_broadcast((int)ITEM, 4, 2, 1), work_group_broadcast(ITEM * 0.5f, 0, 0, 2));
}

kernel void width(global uint *out) { out[ITEM] = get_max_sub_group_size(); }

kernel void sub_group_ids(global uint8 *out) {
    out[ITEM] = (uint8)(get_sub_group_id(), get_sub_group_local_id(), get_sub_group_size(), get_num_sub_groups(),
                        get_enqueued_num_sub_groups(), get_local_linear_id(), 0, 0);
}

kernel void ballots(global uint8 *out) {
    uint id = ITEM;
    if (id % 4 == 0) return;
    uint4 ballot = sub_group_ballot(id % 3);
    out[id] = (uint8)(ballot.x, sub_group_ballot_bit_count(ballot), sub_group_ballot_exclusive_scan(ballot),
                      sub_group_inverse_ballot(ballot) != 0, sub_group_broadcast_first(id), get_sub_group_ge_mask().x,
                      sub_group_ballot_find_msb(get_sub_group_le_mask()),
                      sub_group_ballot_find_lsb(get_sub_group_ge_mask()));
}

kernel void shuffles(global int8 *out) {
    int id = ITEM;
    uint lane = get_sub_group_local_id(), last = get_sub_group_size() - 1, step = min(last, 1u);
    out[id] = (int8)(sub_group_shuffle((short)id, last - lane), sub_group_shuffle_xor((double)id, step),
                     sub_group_shuffle_up((char)id, lane / 2), sub_group_shuffle_down((long)id, last - lane),
                     sub_group_broadcast((int2)(id, -id), last), sub_group_any(id == 35) != 0, sub_group_all(id) != 0);
}

// Sub-groups take turns from the last to the first and then back, each waiting in one of two loops.
kernel void take_turns(global int2 *out) {
    local atomic_int turn;
    int id = get_sub_group_id(), count = get_num_sub_groups(), first = 0, second = 0;
    if (get_local_id(0) == 0) atomic_init(&turn, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_local_id() == 0) {
        while (atomic_load(&turn) != count - 1 - id) {}
        first = atomic_fetch_add(&turn, 1);
        while (atomic_fetch_or(&turn, 0) != count + id) {}
        second = atomic_fetch_add(&turn, 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ITEM] = (int2)(sub_group_broadcast(first, 0), sub_group_broadcast(second, 0) - atomic_load(&turn));
}
