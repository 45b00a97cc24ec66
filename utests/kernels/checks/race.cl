#include "common.h"

NOINLINE void bump(global int *p) {
    *p += G + 1; // race: 'out'
}

KERNEL(missing_barrier) {
    shared[L] = L + 1; // or race
    out[G] = shared[L ^ 1]; // race: 'shared' (local, 128 bytes) at offset 4
}

KERNEL(missing_second_barrier) {
    int sum = 0;
    for (int i = 0; i < 2; i++) {
        shared[L] = L + i; // race: 'shared'
        SYNC;
        sum += shared[31 - L]; // or race
    }
    out[G] = sum;
}

KERNEL(lanes_write_one_place) {
    if (G < 2) out[0] = G + 1; // race: races with a write
}

KERNEL(groups_write_one_place) {
    if (L == 0) out[0] = G + 1; // race: races with a write
}

KERNEL(lanes_scatter) {
    out[in[G] == 3 ? 2 : in[G]] = G; // race: at offset 8
}

KERNEL(barrier_across_groups) {
    out[G] = G + 1; // or race
    barrier(CLK_GLOBAL_MEM_FENCE);
    in[G] = out[63 - G]; // race: 'out'
}

KERNEL(wrong_fence) {
    shared[L] = L; // or race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[G] = shared[31 - L]; // race: 'shared'
}

KERNEL(in_a_call) { bump(out); }

KERNEL(atomic_and_plain) {
    if (L == 0) shared[0] = 0; // or race
    atomic_inc(shared); // race: atomic update of 'shared'
}

KERNEL(reads_a_running_total) {
    atomic_add(out, 1); // or race
    in[G] = out[0]; // race: atomic update
}

KERNEL(mixed_sizes) {
    if (G == 0) out[1] = -1; // or race
    if (G == 1) in[0] = ((global char *)out)[6]; // race: 'out'
}

KERNEL(does_not_wait_for_a_copy) {
    event_t copied = async_work_group_copy(shared, in, 32, 0); // or race
    out[G] = shared[31 - L]; // race: 'shared'
    wait_group_events(1, &copied);
}

KERNEL(components_overlap) {
    global int4 *vectors = (global int4 *)out;
    if (G == 0) vectors->yz = 1; // or race
    if (G == 1) in[0] = vectors->wy.x + vectors->yz.x; // race: 'out' (global, 256 bytes) at offset 4
}

KERNEL(components_apart) {
    global int4 *vectors = (global int4 *)out;
    local int3 *threes = (local int3 *)shared;
    if (G % 4 == 0) vectors[G / 4].x += G;
    if (G % 4 == 1) vectors[G / 4].wy = G;
    if (G % 4 == 2) in[G] = vectors[G / 4].z;
    if (L < 8) threes[L].xz = L;
    if (L >= 24) threes[L - 24].y = L;
    SYNC;
    if (L < 8) threes[L].y = threes[7 - L].xz.y;
}

KERNEL(same_values) {
    local int flag;
    flag = 7;
    out[0] = 1;
    SYNC;
    in[G] = flag;
}

KERNEL(same_values_overlap) {
    typedef struct __attribute__((packed)) { int value; } Packed;
    shared[L] = 0;
    SYNC;
    vstore4((int4)1, 0, shared + L % 28);
    ((global Packed *)((global char *)out + G))->value = -1;
}

KERNEL(neighbouring_bytes) {
    ((global char *)out)[G] = G;
    ((local short *)shared)[L] = L;
    SYNC;
    in[G] = shared[L / 2];
}

KERNEL(reduction) {
    shared[L] = in[G];
    for (int step = 16; step; step /= 2) {
        SYNC;
        if (L < step) shared[L] += shared[L + step];
    }
    if (L == 0) atomic_add(out, shared[0]);
}

KERNEL(exchange_in_global_memory) {
    out[G] = G;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int other = out[G ^ 31];
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    out[G] = other;
}

KERNEL(histogram_and_list) {
    shared[L] = 0;
    SYNC;
    atomic_inc(shared + in[G] % 4);
    SYNC;
    if (L < 4) out[1 + atomic_inc(out)] = shared[L];
}

KERNEL(last_group_sums) {
    local int is_last;
    if (L == 0) {
        in[get_group_id(0)] = G + 5;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(out) == 1;
    }
    SYNC;
    if (is_last && L == 3) out[1] = in[0] + in[1];
}

KERNEL(lock_and_float_sum) {
    volatile global int *total = out + 2;
    int seen;
    do seen = *total;
    while (atomic_cmpxchg(total, seen, as_int(as_float(seen) + 1)) != seen);
    for (bool is_done = L; !is_done;) {
        if (atomic_cmpxchg(out, 0, 1) == 0) {
            out[1] += G + 1;
            atomic_xchg(out, 0);
            is_done = true;
        }
    }
}

KERNEL(collectives) {
    shared[L] = L;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    int partner = shared[L ^ (get_sub_group_size() - 1)];
    event_t copied = async_work_group_copy(shared, in, work_group_reduce_add(1), 0);
    wait_group_events(1, &copied);
    out[G] = partner + shared[31 - L];
}
