// cruller run examples/mirror.cl --global 64 --local 64 iota
kernel void mirror(global float *data) {
    local float shared[64];
    size_t id = get_global_id(0), own = get_local_id(0);
    shared[63 - own] = data[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (shared[own] > 0)
        data[id] = 2 * shared[own];
}
