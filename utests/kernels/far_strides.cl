// options: -DSTRIDE=20000
// Neighbouring items are STRIDE words apart.
kernel void store(global int *words, int first) {
    int i = get_global_id(0);
    words[first + i * STRIDE] = i;
}

kernel void count(global int *words, int first) {
    atomic_add(&words[first + (long)get_global_id(0) * STRIDE], 100);
}

kernel void load(global int *out, global const int *words, int first) {
    int i = get_global_id(0);
    out[i] = words[first + i * STRIDE];
}
