#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void scalar_arguments(global float4 *out, float4 x) {
    out[0] = clamp(x, -1.0f, 2.5f);
    out[1] = ldexp(x, 3);
    out[2] = step(2.0f, x);
    out[3] = mix(x, 3 * x, 0.25f);
    out[4] = smoothstep(1.0f, 3.0f, x);
}

kernel void pointer_results(global int4 *out, double4 x) {
    local int3 shared;
    int4 own;
    out[0] = -1;
    frexp(x.xy, (global int2 *)out);
    frexp(x.xyz, &shared);
    frexp(convert_half4(x), &own);
    double4 whole;
    modf(x, &whole);
    out[1] = (int4)(shared, 0);
    out[2] = own;
    out[3] = convert_int4(whole);
}

kernel void truth_values(global long2 *out, double2 x, int2 condition) {
    out[0] = (long2)(isnan(x.x), isnan(x.y));
    out[1] = isnan(x);
    out[2] = convert_long2(isless(convert_half2(x), (half2)7));
    out[3] = convert_long2(select((int2)3, (int2)4, condition));
    out[4] = (long2)(select(3, 4, condition.x), select(3, 4, condition.y));
    out[5] = (long2)(any((int3)(1, condition)), all(condition.yyyyyyyx));
}

#define NORMS(T)                                                                   \
    kernel void norms_##T(global double *out, global const double4 *in) {          \
        size_t i = get_global_id(0);                                               \
        T##3 p = convert_##T##3(in[i].xyz);                                        \
        vstore4((double4)(convert_double3(normalize(p)), length(p)), i, out);      \
    }
NORMS(half) NORMS(float) NORMS(double)

kernel void products(global float4 *out, float4 a, float4 b) {
    out[0] = cross(a, b);
    out[1] = (float4)(dot(a, b), dot(a.xyz, b.xyz), distance(a.xy, b.xy), fast_length(a.zw));
}
