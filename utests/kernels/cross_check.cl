// options: -cl-std=CL3.0
// Each item reads what the one before it writes.
kernel void race(global int *chain) {
    size_t i = get_global_id(0);
    chain[i + 1] = chain[i] + 1;
}

global int runs;

// The first two arguments are one buffer.
kernel void effects(global int *sums, global const int *same, read_write image2d_t image, global int *null) {
    int i = get_global_id(0);
    sums[i] += same[i] + (null != 0);
    write_imagei(image, (int2)(i, 0), read_imagei(image, (int2)(i, 0)) + 1);
    if (i == 0) {
        printf("run %d\n", ++runs);
        sums[40] = runs;
    }
}

kernel void lanes(global uint *out) { out[get_global_id(0)] = get_sub_group_local_id(); }

kernel void through_a_pointer(global uint *out, volatile global ulong *slot) {
    *slot = (ulong)out;
    *(global uint *)*slot += 1;
}
