#include "common.h"

NOINLINE int pick(private int *p, int i) {
    return p[i]; // uninit: 'passed' (private, 32 bytes)
}

void maybe_set(private int *p, int i) {
    if (i) *p = i;
}

KERNEL(local_half) {
    if (L < 16) shared[L] = L;
    SYNC;
    out[G] = shared[L]; // uninit: read of 'shared' (local, 128 bytes)
}

KERNEL(left_by_another_group) {
    local int flag;
    if (G == 0) flag = 1;
    SYNC;
    if (flag) out[G] = 1; // uninit: 'flag'
}

KERNEL(counts_from_nothing) {
    local int bins[4];
    atomic_inc(bins + L % 4); // uninit: 'bins'
    SYNC;
    out[G] = bins[L % 4];
}

KERNEL(scalars) {
    int sum, sometimes, set;
    for (int i = 0; i < n; i++)
        sum += in[i]; // uninit: 'sum' (private, 4 bytes)
    if (G) sometimes = G;
    maybe_set(&set, G);
    if (sum == 7) out[G] = 1;
    out[G] = sometimes; // uninit: 'sometimes'
    out[G] = in[set & 7]; // uninit: the value is used in an address
}

KERNEL(arrays) {
    int indexed[8], passed[8], fixed[2];
    for (int i = 0; i < 7; i++) indexed[i] = passed[i] = i;
    fixed[0] = 1;
    int value = indexed[in[G] % 8]; // uninit: 'indexed' (private, 32 bytes) at offset 28
    out[G] = value * 2;
    out[G] = pick(passed, G % 8);
    out[G] = fixed[0] + fixed[1]; // uninit: 'fixed' (private, 8 bytes) at offset 4
}

KERNEL(parts) {
    float2 vector;
    Padded fields;
    vector.x = G;
    fields.tag = 1;
    out[G] = sqrt(vector.x + vector.y); // uninit: 'vector'
    out[G] = fields.value; // uninit: 'fields'
}

KERNEL(reads_and_drops) {
    int sometimes, array[4], copy[4];
    if (L < 16) sometimes = shared[L] = L;
    array[G & 3] = 1;
    SYNC;
    int maybe = shared[L];
    for (int i = 0; i < 4; i++) copy[i] = array[i];
    if (L < 16 && sometimes + maybe > 3) out[G] = 1;
    out[G] = (L < 16 ? maybe : 0) + select(0, sometimes, L < 16) + copy[G & 3];
}

KERNEL(padding_and_lanes) {
    Padded own, other;
    local Padded all[32];
    own.tag = 1, own.value = G;
    all[L] = own;
    SYNC;
    other = all[31 - L];
    if (G < 32) ((global Padded *)out)[G] = other;
    int4 some;
    some.x = some.y = G;
    float3 three;
    three.x = three.y = three.z = 1;
    union { int whole; char bytes[4]; } mixed;
    mixed.bytes[0] = 1;
    float cosine;
    in[G] = (some * 2).y + length(three) + (mixed.whole & 0xff) + sincos(1.0f * G, &cosine) + cosine;
}
