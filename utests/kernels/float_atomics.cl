// options: -cl-std=CL3.0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define RELAXED(function, ...) atomic_##function##_explicit(__VA_ARGS__, memory_order_relaxed)

// Updates cell `which` of four rows of `CELLS`, and gives what it found in each.
#define CELLS 5
#define UPDATE(cells, which, x)                                                                 \
    (double4)(RELAXED(fetch_add, &cells[which], x), atomic_fetch_sub(&cells[CELLS + which], x), \
              RELAXED(fetch_min, &cells[2 * CELLS + which], x), atomic_fetch_max(&cells[3 * CELLS + which], x))

// An item takes part unless its cell is negative. With `shared`, all use cell 0.
#define KERNELS(T)                                                                                       \
    kernel void global_##T(global double4 *found, global atomic_##T *cells, global const double *values, \
                           global const int *chosen, int shared) {                                       \
        size_t id = get_global_id(0);                                                                    \
        T x = values[id];                                                                                \
        if (chosen[id] >= 0) found[id] = shared ? UPDATE(cells, 0, x) : UPDATE(cells, chosen[id], x);    \
    }                                                                                                    \
    kernel void local_##T(global double4 *found, global atomic_##T *outer, global const double *values,  \
                          global const int *chosen, int shared) {                                        \
        local atomic_##T cells[4 * CELLS];                                                               \
        size_t id = get_global_id(0);                                                                    \
        T x = values[id];                                                                                \
        if (id < 4 * CELLS) atomic_store(&cells[id], atomic_load(&outer[id]));                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                    \
        if (chosen[id] >= 0) found[id] = shared ? UPDATE(cells, 0, x) : UPDATE(cells, chosen[id], x);    \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                    \
        if (id < 4 * CELLS) atomic_store(&outer[id], atomic_exchange(&cells[id], (T)0));                 \
    }
KERNELS(half)
KERNELS(float)
KERNELS(double)

kernel void count(global atomic_float *cells, float term) {
    RELAXED(fetch_add, &cells[0], term);
    RELAXED(fetch_add, &cells[1 + get_global_id(0) % 2], term);
}

kernel void add_each(global float *found, global atomic_float *cells, global const float *terms) {
    size_t id = get_global_id(0);
    found[id] = atomic_fetch_add(&cells[id], terms[id]);
}
