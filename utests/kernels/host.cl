// options: -cl-kernel-arg-info

kernel void affine(global uint *p, uint factor, uint term) {
    size_t i = get_global_id(0);
    p[i] = p[i] * factor + term;
}

kernel void divide(global float *p, float dividend, float divisor) { p[get_global_id(0)] = dividend / divisor; }

// Takes time in proportion to `trips`, and cannot be shortened.
kernel void churn(global uint *p, uint trips) {
    uint x = get_global_id(0);
    for (uint i = 0; i < trips; i++) x = x * 1664525 + (x >> 15) + 1;
    p[get_global_id(0)] = x;
}

kernel __attribute__((reqd_work_group_size(8, 2, 1))) void fixed_group(global uint *p) {
    p[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_local_size(0) * 100 + get_local_size(1);
}

kernel void every_kind(global const int *restrict in, constant float4 *table, local volatile char *scratch,
                       read_only image2d_t image, sampler_t sampler, short3 value) {}

kernel void with_local(global int *p, local int *scratch) {
    scratch[0] = 1;
    p[0] = scratch[0];
}

typedef struct Node {
    global struct Node *next;
    long value;
} Node;

kernel void sum_list(global long *sum, global void *first) {
    for (global Node *node = first; node; node = node->next) *sum += node->value;
}
