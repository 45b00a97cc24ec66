// Reading, filtering and writing texels, for every image type alike.
#include "image.h"

// An image in the application's own memory may be aligned to no more than a channel.
typedef uint2 __attribute__((aligned(4))) TwoWords;
typedef uint4 __attribute__((aligned(4))) FourWords;

HELPER global uchar *texel_address(Image image, int3 position) {
    return row_address(image, position.y, position.z) + position.x * (int)texel_bytes(image);
}

HELPER bool is_inside(Image image, int3 position) {
    uint3 at = as_uint3(position), size = as_uint3(extent(image));
    return (at.z < size.z) & (at.y < size.y) & (at.x < size.x);
}

// The bits of a 32-bit word that lie above one channel.
HELPER uint spare_bits(Image image) { return 32 - 8 * channel_bytes(image); }

// The channels of a texel in memory order, zero-extended. Channels that the format lacks are zero, as are all
// of a texel that is not `present`.
HELPER uint4 load_channels(Image image, int3 position, bool present) {
    global uchar *p = texel_address(image, position);
    uint4 words = 0;
    if (present) {
        switch (texel_bytes(image)) {
        case 1: words.x = *p; break;
        case 2: words.x = *(global ushort *)p; break;
        case 4: words.x = *(global uint *)p; break;
        case 8: words.xy = *(global TwoWords *)p; break;
        default: words = *(global FourWords *)p;
        }
    }
    if (channel_bytes(image) == 1) return words.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
    if (channel_bytes(image) == 2) return words.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff;
    return words;
}

HELPER void store_channels(Image image, int3 position, uint4 channels) {
    uint4 words = channels & UINT_MAX >> spare_bits(image);
    if (channel_bytes(image) == 1) words.x |= words.y << 8 | words.z << 16 | words.w << 24;
    if (channel_bytes(image) == 2) words.xy = words.xz | words.yw << 16;
    global uchar *p = texel_address(image, position);
    if (!is_inside(image, position)) return;
    switch (texel_bytes(image)) {
    case 1: *p = words.x; break;
    case 2: *(global ushort *)p = words.x; break;
    case 4: *(global uint *)p = words.x; break;
    case 8: *(global TwoWords *)p = words.xy; break;
    default: *(global FourWords *)p = words;
    }
}

HELPER int3 clamp_to_edge(Image image, int3 position) { return MIN(MAX(position, (int3)0), extent(image) - 1); }

// A border is tested for, not clamped to, so that neighbouring lanes keep neighbouring addresses.
HELPER uint4 read_channels(Image image, int3 position, Outside outside) {
    bool present = (outside != GIVE_BORDER) | is_inside(image, position);
    return load_channels(image, outside == GIVE_EDGE ? clamp_to_edge(image, position) : position, present);
}

HELPER int4 sign_extend(Image image, uint4 channels) {
    return as_int4(channels << spare_bits(image)) >> spare_bits(image);
}

HELPER bool is_signed_normalised(Image image) { return type_in(image, TYPE(SNORM_INT8) | TYPE(SNORM_INT16)); }

// The integer that stands for 1.0 in a normalised channel.
HELPER int unit(Image image) { return UINT_MAX >> spare_bits(image) >> is_signed_normalised(image); }

HELPER float4 decode(Image image, uint4 channels) {
    if (image->channel_type == CLK_FLOAT) return as_float4(channels);
    if (image->channel_type == CLK_HALF_FLOAT) return CONVERT(as_half4(CONVERT(channels, ushort4)), float4);
    int4 steps = as_int4(channels);
    if (is_signed_normalised(image)) steps = MAX(sign_extend(image, channels), (int4)-unit(image));
    // Each rounded reciprocal takes its unit to exactly 1.0, and every other value to within 1.5 ulp.
    float step = channel_bytes(image) == 1 ? (is_signed_normalised(image) ? 1.0f / 127 : 1.0f / 255)
                                           : (is_signed_normalised(image) ? 1.0f / 32767 : 1.0f / 65535);
    return CONVERT(steps, float4) * step;
}

HELPER uint4 encode(Image image, float4 colour) {
    if (image->channel_type == CLK_FLOAT) return as_uint4(colour);
    if (image->channel_type == CLK_HALF_FLOAT) return CONVERT(as_ushort4(CONVERT(colour, half4)), uint4);
    float4 highest = unit(image), lowest = 0, steps = colour * highest;
    if (is_signed_normalised(image)) {
        lowest = -highest - 1;
        steps = steps == steps ? steps : 0;
    }
    return as_uint4(CONVERT(RINT(LIMIT(steps, lowest, highest)), int4));
}

// Between memory order and RGBA, in either direction.
HELPER float4 reorder(Image image, float4 colour) { return image->channel_order == CLK_BGRA ? colour.zyxw : colour; }

// Fills in the components that a format lacks. One with no alpha is opaque, in its border too.
#define AS_RGBA(T, image, channels)                                                             \
    ({                                                                                          \
        T colour = channels;                                                                    \
        if (is_grey(image)) colour = colour.xxxx;                                               \
        if ((channel_count(image) < 4) & (image->channel_order != CLK_INTENSITY)) colour.w = 1; \
        colour;                                                                                 \
    })

float4 __cruller_image_read_float(Image image, int3 position, Outside outside) {
    return AS_RGBA(float4, image, reorder(image, decode(image, read_channels(image, position, outside))));
}

int4 __cruller_image_read_int(Image image, int3 position, Outside outside) {
    return AS_RGBA(int4, image, sign_extend(image, read_channels(image, position, outside)));
}

uint4 __cruller_image_read_uint(Image image, int3 position, Outside outside) {
    return AS_RGBA(uint4, image, read_channels(image, position, outside));
}

void __cruller_image_write_float(Image image, int3 position, float4 colour) {
    store_channels(image, position, encode(image, reorder(image, colour)));
}

void __cruller_image_write_int(Image image, int3 position, int4 colour) {
    int4 highest = INT_MAX >> spare_bits(image);
    store_channels(image, position, as_uint4(LIMIT(colour, ~highest, highest)));
}

void __cruller_image_write_uint(Image image, int3 position, uint4 colour) {
    store_channels(image, position, MIN(colour, (uint4)(UINT_MAX >> spare_bits(image))));
}

// A sampler's coordinates in texels, less `shift`. The result is limited to one texel beyond each edge, which
// changes no colour and makes it safe to convert.
HELPER float3 in_texels(Image image, uint sampler, float3 coord, float shift) {
    float3 size = CONVERT(extent(image), float3);
    if (addressing(sampler) == CLK_ADDRESS_REPEAT) coord -= FLOOR(coord);
    if (addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) coord = ABS(coord - 2 * RINT(coord * 0.5f));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) coord *= size;
    coord -= shift;
    return LIMIT(coord, (float3)-1, size);
}

// Brings a position that is just outside the image back in, unless the sampler has a border.
HELPER int3 apply_addressing(Image image, uint sampler, int3 position) {
    if (addressing(sampler) == CLK_ADDRESS_CLAMP) return position;
    if (addressing(sampler) != CLK_ADDRESS_REPEAT) return clamp_to_edge(image, position);
    return position < 0 ? extent(image) - 1 : position < extent(image) ? position : 0;
}

int3 __cruller_image_nearest(Image image, uint sampler, float3 coord) {
    float3 texel = FLOOR(in_texels(image, sampler, coord, 0));
    return apply_addressing(image, sampler, CONVERT(texel, int3));
}

HELPER float4 filter(Image image, uint sampler, float3 coord, int layer, int axes) {
    float3 texels = in_texels(image, sampler, coord, 0.5f), whole = FLOOR(texels);
    float3 high_weight = texels - whole, low_weight = 1 - high_weight;
    int3 low = apply_addressing(image, sampler, CONVERT(whole, int3));
    int3 high = apply_addressing(image, sampler, CONVERT(whole, int3) + 1);
    float4 sum = -0.0f;
#pragma unroll
    for (int corner = 0; corner < 1 << axes; corner++) {
        int3 is_high = (corner & (int3)(1, 2, 4)) != 0, is_filtered = (int3)(0, 1, 2) < axes;
        int3 position = is_filtered ? (is_high ? high : low) : (int3)(0, 0, layer);
        float3 weights = is_filtered ? (is_high ? high_weight : low_weight) : 1;
        float4 texel = decode(image, read_channels(image, position, after_addressing(sampler)));
        sum += weights.x * weights.y * weights.z * texel;
    }
    if (axes < 3) sum = __gen_filter_or(image->address, sampler, coord.x, axes == 1 ? 0.5f : coord.y, sum);
    return AS_RGBA(float4, image, reorder(image, sum));
}

#define LINEAR(axes)                                                                          \
    float4 __cruller_image_linear##axes(Image image, uint sampler, float3 coord, int layer) { \
        return filter(image, sampler, coord, layer, axes);                                    \
    }
LINEAR(1)
LINEAR(2)
LINEAR(3)
