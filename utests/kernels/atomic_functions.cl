// options: -cl-std=CL3.0

// Each operation has a cell of its own in `cells`.
#define EVERY_OPERATION(prefix, cells, x) \
    prefix##add(cells + 0, x);            \
    prefix##sub(cells + 1, x);            \
    prefix##inc(cells + 2);               \
    prefix##dec(cells + 3);               \
    prefix##min(cells + 4, x);            \
    prefix##max(cells + 5, x);            \
    prefix##and(cells + 6, x);            \
    prefix##or(cells + 7, x);             \
    prefix##xor(cells + 8, x);

#define OLD_STYLE(T, prefix)                                                                  \
    kernel void old_style_##T(global T *in_global, global T *via_local, global const T *in) { \
        local T cells[9];                                                                     \
        if (get_local_id(0) < 9) cells[get_local_id(0)] = via_local[get_local_id(0)];         \
        barrier(CLK_LOCAL_MEM_FENCE);                                                         \
        T x = in[get_local_id(0)];                                                            \
        EVERY_OPERATION(prefix, in_global, x)                                                 \
        EVERY_OPERATION(prefix, cells, x)                                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                         \
        if (get_local_id(0) < 9) via_local[get_local_id(0)] = cells[get_local_id(0)];         \
    }
OLD_STYLE(int, atomic_)
OLD_STYLE(ulong, atom_)

kernel void tickets(global uint *out, global uint *counters) {
    size_t i = get_global_id(0);
    if (i % 5 != 0) out[i] = atomic_inc(counters + i % 2) + 1;
}

kernel void exchange_floats(global float *out, global float *cell) {
    out[get_global_id(0)] = atomic_xchg(cell, get_global_id(0) + 1.5f);
}

kernel void retry_loops(global atomic_double *sum, global long *count) {
    double seen = atomic_load_explicit(sum, memory_order_relaxed, memory_scope_device);
    while (!atomic_compare_exchange_weak(sum, &seen, seen + get_global_id(0))) {}
    long old;
    do old = *(volatile global long *)count;
    while (atom_cmpxchg(count, old, old + (1L << 32)) != old);
}

kernel void c11(global int8 *out, global atomic_int *cells, global atomic_flag *flags, int any_order) {
    size_t i = get_global_id(0);
    memory_order order = any_order;
    atomic_int *cell = cells + i;
    int8 seen;
    atomic_init(cell, -5);
    seen.s0 = atomic_fetch_max_explicit(cell, i, order, memory_scope_work_group);
    seen.s1 = atomic_exchange_explicit(cell, 7, order);
    int expected = 7 + i % 2;
    seen.s2 = atomic_compare_exchange_strong_explicit(cell, &expected, 9, order, memory_order_relaxed);
    seen.s3 = expected;
    seen.s4 = atomic_fetch_sub(cell, 1);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, memory_scope_device);
    atomic_store_explicit(cell, atomic_load(cell) * 2, memory_order_release, memory_scope_device);
    seen.s5 = atomic_load_explicit(cell, memory_order_acquire);
    seen.s6 = atomic_flag_test_and_set(flags + i);
    if (i % 3 == 0) atomic_flag_clear(flags + i);
    seen.s7 = atomic_flag_test_and_set_explicit(flags + i, order);
    out[i] = seen;
}
