// The image functions of OpenCL C. Each turns its coordinates into a position and calls a function of image.h.
#include "image.h"

// How each image type's coordinates `c` map to the axes that a sampler addresses, and to a layer.
#define AXES_image1d_t(c) (c, 0, 0)
#define AXES_image1d_buffer_t(c) (c, 0, 0)
#define AXES_image1d_array_t(c) (c.x, 0, 0)
#define AXES_image2d_t(c) (c.x, c.y, 0)
#define AXES_image2d_array_t(c) (c.x, c.y, 0)
#define AXES_image3d_t(c) (c.x, c.y, c.z)
#define LAYER_image1d_t(c) 0
#define LAYER_image1d_buffer_t(c) 0
#define LAYER_image1d_array_t(c) c.y
#define LAYER_image2d_t(c) 0
#define LAYER_image2d_array_t(c) c.z
#define LAYER_image3d_t(c) 0
#define POSITION(I, c) ((int3)AXES_##I(c) + (int3)(0, 0, LAYER_##I(c)))

// Layers are always clamped, whatever the sampler. Testing the sign first lets a constant 0 fold.
HELPER int clamp_layer(Image image, int layer) { return layer > 0 ? MIN(layer, (int)image->layers - 1) : 0; }

HELPER int round_layer(Image image, float layer) {
    return layer > 0 ? (int)RINT(LIMIT(layer, 0.0f, (float)(image->layers - 1))) : 0;
}

// Only floating-point reads may filter.
#define FILTER_float(axes) \
    if (flags & CLK_FILTER_LINEAR) return __cruller_image_linear##axes(descriptor, flags, coord, layer);
#define FILTER_int(axes)
#define FILTER_uint(axes)

// In the macros below, `I` is an image type, `n` the width of its coordinates, and `T` a channel's type.
#define SAMPLED_READS(I, n, axes, T, suffix)                                                      \
    OVERLOAD T##4 read_image##suffix(read_only I image, sampler_t sampler, int##n c) {            \
        Image descriptor = __gen_image(image);                                                    \
        int3 position = (int3)AXES_##I(c) + (int3)(0, 0, clamp_layer(descriptor, LAYER_##I(c)));  \
        bool to_edge = addressing(__gen_sampler(sampler)) == CLK_ADDRESS_CLAMP_TO_EDGE;           \
        return __cruller_image_read_##T(descriptor, position, to_edge ? GIVE_EDGE : GIVE_BORDER); \
    }                                                                                             \
    OVERLOAD T##4 read_image##suffix(read_only I image, sampler_t sampler, float##n c) {          \
        Image descriptor = __gen_image(image);                                                    \
        uint flags = __gen_sampler(sampler);                                                      \
        float3 coord = (float3)AXES_##I(c);                                                       \
        int layer = round_layer(descriptor, LAYER_##I(c));                                        \
        FILTER_##T(axes)                                                                          \
        int3 nearest = __cruller_image_nearest(descriptor, flags, coord);                         \
        int3 position = (int3)(0, 1, 2) < axes ? nearest : (int3)(0, 0, layer);                   \
        return __cruller_image_read_##T(descriptor, position, after_addressing(flags));           \
    }
#define SAMPLED_HALF_READ(I, C)                                             \
    OVERLOAD half4 read_imageh(read_only I image, sampler_t sampler, C c) { \
        return CONVERT(read_imagef(image, sampler, c), half4);              \
    }
#define SAMPLED(I, n, axes)             \
    SAMPLED_READS(I, n, axes, float, f) \
    SAMPLED_READS(I, n, axes, int, i)   \
    SAMPLED_READS(I, n, axes, uint, ui) \
    SAMPLED_HALF_READ(I, int##n)        \
    SAMPLED_HALF_READ(I, float##n)
SAMPLED(image1d_t, , 1)
SAMPLED(image1d_array_t, 2, 1)
SAMPLED(image2d_t, 2, 2)
SAMPLED(image2d_array_t, 4, 2)
SAMPLED(image3d_t, 4, 3)

// `U` is the type that image.h works in.
#define READ(access, I, n, T, suffix, U)                                                                 \
    OVERLOAD T##4 read_image##suffix(access I image, int##n c) {                                         \
        return CONVERT(__cruller_image_read_##U(__gen_image(image), POSITION(I, c), GIVE_BORDER), T##4); \
    }
#define WRITE(access, I, n, T, suffix, U)                                                     \
    OVERLOAD void write_image##suffix(access I image, int##n c, T##4 colour) {                \
        __cruller_image_write_##U(__gen_image(image), POSITION(I, c), CONVERT(colour, U##4)); \
    }
#define EACH_CHANNEL_TYPE(X, ...)   \
    X(__VA_ARGS__, float, f, float) \
    X(__VA_ARGS__, half, h, float)  \
    X(__VA_ARGS__, int, i, int)     \
    X(__VA_ARGS__, uint, ui, uint)

#define QUERY_WITH(access, I, T, name, value)     \
    OVERLOAD T get_image_##name(access I image) { \
        Image descriptor = __gen_image(image);    \
        return value;                             \
    }
#define QUERY(...) \
    QUERY_WITH(read_only, __VA_ARGS__) QUERY_WITH(write_only, __VA_ARGS__) QUERY_WITH(read_write, __VA_ARGS__)

#define IMAGE(I, n)                                         \
    EACH_CHANNEL_TYPE(READ, read_only, I, n)                \
    EACH_CHANNEL_TYPE(READ, read_write, I, n)               \
    EACH_CHANNEL_TYPE(WRITE, write_only, I, n)              \
    EACH_CHANNEL_TYPE(WRITE, read_write, I, n)              \
    QUERY(I, int, width, descriptor->width)                 \
    QUERY(I, int, channel_order, descriptor->channel_order) \
    QUERY(I, int, channel_data_type, descriptor->channel_type)
IMAGE(image1d_t, )
IMAGE(image1d_buffer_t, )
IMAGE(image1d_array_t, 2)
IMAGE(image2d_t, 2)
IMAGE(image2d_array_t, 4)
IMAGE(image3d_t, 4)

QUERY(image2d_t, int, height, descriptor->height)
QUERY(image2d_array_t, int, height, descriptor->height)
QUERY(image3d_t, int, height, descriptor->height)
QUERY(image3d_t, int, depth, descriptor->depth)
QUERY(image2d_t, int2, dim, extent(descriptor).xy)
QUERY(image2d_array_t, int2, dim, extent(descriptor).xy)
QUERY(image3d_t, int4, dim, (int4)(extent(descriptor), 0))
QUERY(image1d_array_t, size_t, array_size, descriptor->layers)
QUERY(image2d_array_t, size_t, array_size, descriptor->layers)
