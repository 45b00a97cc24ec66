// The comment at the end of a line names it for the cases.

kernel void lanes(global int *out, global int *marks, int rounds) {
    int id = get_global_id(0), x = id;
    for (int i = 0; i < rounds; i++)
        x = x * x + i; // all
    for (int i = 0; i < rounds * (1 + id % 4); i++)
        x = x * x + 7; // divergent
    if (id % 4 == 1)
        marks[id] = x; // quarter
    for (int i = 0; i < rounds; i++) {
        if ((id + i) % 2 == 0)
            marks[id + 64 * i] = x; // alternate
    }
    if (rounds < 0)
        marks[0] = 5; // never
    out[id] = x;
}

kernel void accesses(global int *out, global const int *order, global int *scattered, int rounds) {
    int id = get_global_id(0), sum = 0;
    int at = order[id]; // block
    scattered[at] = id; // scatter
    for (int i = 0; i < rounds; i++) {
        at = order[at]; // gather
        sum += at;
    }
    out[id] = sum;
}

float inner(float x, int n) {
    for (int i = 0; i < n; i++)
        x = x * x + 0.25f; // inner
    return x;
}

float outer(float x, int n) {
    return inner(x, n); // outer
}

__attribute__((noinline)) float apart(float x, int n) {
    for (int i = 0; i < n; i++)
        x = x * x - 0.5f; // apart
    return x;
}

kernel void calls(global float *out, int rounds) {
    float x = out[get_global_id(0)];
    x = outer(x, rounds); // inlined call
    if (get_global_id(0) % 2 == 0)
        x = apart(x, rounds); // real call
    out[get_global_id(0)] = x;
}

kernel void builtin(global float *out) {
    float x = out[get_global_id(0)];
    x = erfc(x) + tgamma(x); // builtins
    out[get_global_id(0)] = x; // store
}

kernel void barriers(global int *out, int rounds) {
    local int shared[64];
    int own = get_local_id(0), x = get_global_id(0);
    for (int i = 0; i < rounds; i++) {
        shared[own] = x; // before
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own % 8 == 0)
            x += shared[63 - own]; // eighth
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = x;
}
