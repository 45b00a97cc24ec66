// options: -cl-std=CL3.0

// If the two are one place, the second addition sees the first.
kernel void add_twice(global int *to, global const int *from) {
    size_t i = get_global_id(0);
    to[i] += from[i];
    to[i] += from[i];
}

kernel void count(global uint *counter) { atomic_inc(counter); }

kernel void from_table(global int *out, constant int *table) { out[get_global_id(0)] = table[get_global_id(0)]; }

// Each of these reads `far[distance + id]`, and comes by `far` in its own way.
kernel void far_argument(global int *out, ulong distance, global const int *far) {
    out[get_global_id(0)] = far[distance + get_global_id(0)];
}

kernel void far_in_memory(global int *out, ulong distance, global const int *global *far) {
    out[get_global_id(0)] = (*far)[distance + get_global_id(0)];
}

kernel void far_in_constants(global int *out, ulong distance, global const int *constant *far) {
    out[get_global_id(0)] = (*far)[distance + get_global_id(0)];
}

kernel void far_as_integer(global int *out, ulong distance, ulong far) {
    out[get_global_id(0)] = ((global const int *)far)[distance + get_global_id(0)];
}

typedef struct {
    global const int *start;
} Array;

kernel void far_in_struct(global int *out, ulong distance, Array far) {
    out[get_global_id(0)] = far.start[distance + get_global_id(0)];
}

kernel void add_through(global int *global *targets) { targets[get_global_id(0)][1] += 5; }
