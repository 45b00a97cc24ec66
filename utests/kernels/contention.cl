kernel void tickets(global int *out, global int *next) {
    int i = get_global_id(0);
    out[i] = i % 3 ? atomic_inc(next) : -1;
}

kernel void histogram(global int *bins, int count) {
    local int partial[7];
    int l = get_local_id(0);
    if (l < 7)
        partial[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = get_global_id(0); k < count; k += get_global_size(0))
        atomic_add(&partial[k * k % 7], k & 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 7)
        atomic_add(&bins[l], partial[l]);
}

kernel void float_sum(volatile global int *bits) {
    int seen;
    do
        seen = *bits;
    while (atomic_cmpxchg(bits, seen, as_int(as_float(seen) + get_global_id(0) % 4)) != seen);
}

// The holder releases the lock within the trip that took it, as code for GPUs does.
kernel void lock_released_inside_the_loop(volatile global int *state) {
    for (bool done = false; !done;) {
        if (atomic_cmpxchg(&state[0], 0, 1) == 0) {
            state[1] += 1;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(&state[0], 0);
            done = true;
        }
    }
}

// In lock step, the holder would wait at the loop's exit for the lanes that wait for it.
kernel void lock_released_after_the_loop(volatile global int *state) {
    while (atomic_xchg(&state[0], 1))
        ;
    state[1] += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(&state[0], 0);
}

kernel void local_lock(global int *out) {
    volatile local int lock, count;
    if (get_local_id(0) == 0)
        lock = count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_cmpxchg(&lock, 0, 1) != 0)
        ;
    count += 1;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_xchg(&lock, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count;
}

kernel void work_queue(global int *out, global int *next, int jobs) {
    for (int job; (job = atomic_inc(next)) < jobs;)
        out[job] += job;
}
