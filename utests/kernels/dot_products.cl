#define FORMS(A, B, signs, T)                                        \
    *out++ = dot_4x8packed_##signs##_##T(a, b);                      \
    *out++ = dot(as_##A(a), as_##B(b)) + sum;                        \
    *out++ = dot_acc_sat_4x8packed_##signs##_##T(a, b, as_##T(sum)); \
    *out++ = dot_acc_sat(as_##A(a), as_##B(b), as_##T(sum));

void every_form(global uint *out, uint a, uint b, uint sum) {
    FORMS(uchar4, uchar4, uu, uint)
    FORMS(char4, char4, ss, int)
    FORMS(uchar4, char4, us, int)
    FORMS(char4, uchar4, su, int)
}

kernel void varying(global uint16 *out, global const uint4 *in) {
    size_t i = get_global_id(0);
    every_form((global uint *)&out[i], in[i].x, in[i].y, in[i].z);
}

kernel void uniform(global uint16 *out, uint4 in) {
    every_form((global uint *)&out[get_global_id(0)], in.x, in.y, in.z);
}
