// options: -cl-std=CL3.0

#define X get_global_id(0)

#define CONVERSIONS(T, suffix)                                                                                        \
    kernel void read_##T(global T##4 *out, read_only image1d_t image) { out[X] = read_image##suffix(image, (int)X); } \
    kernel void write_##T(write_only image1d_t image, global const T##4 *in) { write_image##suffix(image, X, in[X]); }
CONVERSIONS(float, f)
CONVERSIONS(int, i)
CONVERSIONS(uint, ui)

#define SAMPLE(I, axes)                                                                                         \
    kernel void sample_##I(global float4 *out, read_only I image, sampler_t sampler, global const float4 *at) { \
        out[X] = read_imagef(image, sampler, at[X].axes);                                                       \
    }
SAMPLE(image1d_t, x)
SAMPLE(image1d_array_t, xy)
SAMPLE(image2d_t, xy)
SAMPLE(image2d_array_t, xyzw)
SAMPLE(image3d_t, xyzw)

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void around_the_edges(global uint4 *out, read_only image2d_t image) {
    int2 at = (int2)(X, get_global_id(1)) - 2;
    out[get_global_linear_id()] = (uint4)(read_imageui(image, edge, at).xw, read_imageui(image, border, at).xw);
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void double_in_place(read_write image3d_t image) {
    int4 at = (int4)(X, get_global_id(1), get_global_id(2), 0);
    write_imageh(image, at, read_imageh(image, at) * 2);
}

kernel void wild(global float *out, read_only image2d_t in, write_only image2d_t target, sampler_t sampler,
                 global const int2 *ints, global const float2 *floats) {
    out[X] = read_imagef(in, ints[X]).x + read_imagef(in, sampler, floats[X]).x;
    write_imagef(target, ints[X], 5);
}

kernel void queries(global int16 *out, read_only image3d_t cube, write_only image2d_array_t stack,
                    read_write image1d_array_t rows) {
    *out = (int16)(get_image_dim(cube), get_image_width(cube), get_image_height(cube), get_image_depth(cube),
                   get_image_channel_order(cube), get_image_dim(stack), get_image_array_size(stack),
                   get_image_channel_data_type(stack), get_image_width(rows), get_image_array_size(rows), 0, 0);
}
