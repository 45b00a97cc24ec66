// Images in software: texel layout, and the few functions that all the overloads share.
//
// Targets compile a kernel for the formats and samplers that it is launched with, so tests of those cost nothing at
// run time. They do cost build time at every call, so a format is handled in small independent steps (texel size,
// channel size, channel kind, order), never case by case.
//
// A position is (x, y, slice), where a slice is a 3D image's z or an array's layer, and unused axes are 0. Offsets
// within a row fit an int, and those of rows do not. No position, however wild, touches memory outside the image.
#pragma once
#include "gen.h"

#define CONVERT __builtin_convertvector

typedef constant ImageDescriptor *Image;

// A set of channel types has a bit for each.
#define TYPE(name) (1 << (CLK_##name - CLK_SNORM_INT8))
HELPER bool type_in(Image image, uint set) { return set >> (image->channel_type - CLK_SNORM_INT8) & 1; }

HELPER uint channel_bytes(Image image) {
    bool one = type_in(image, TYPE(UNORM_INT8) | TYPE(SNORM_INT8) | TYPE(UNSIGNED_INT8) | TYPE(SIGNED_INT8));
    bool four = type_in(image, TYPE(FLOAT) | TYPE(UNSIGNED_INT32) | TYPE(SIGNED_INT32));
    return one ? 1 : four ? 4 : 2;
}

// Whether the one channel stands for red, green and blue alike.
HELPER bool is_grey(Image image) {
    return (image->channel_order == CLK_LUMINANCE) | (image->channel_order == CLK_INTENSITY);
}

HELPER uint channel_count(Image image) {
    return ((image->channel_order == CLK_R) | is_grey(image)) ? 1 : image->channel_order == CLK_RG ? 2 : 4;
}

// The CPU target narrows this arithmetic to 32 bits for launches whose objects are all small.
HELPER global uchar *row_address(Image image, int y, int slice) {
    return image->address + (slice * image->slice_pitch + y * image->row_pitch);
}

HELPER uint texel_bytes(Image image) { return channel_bytes(image) * channel_count(image); }

HELPER int3 extent(Image image) { return (int3)(image->width, image->height, image->depth * image->layers); }

// What a read does about a position outside the image. Writes there are dropped.
typedef enum { GIVE_BORDER, GIVE_EDGE, KNOWN_INSIDE } Outside;

float4 __cruller_image_read_float(Image, int3 position, Outside);
int4 __cruller_image_read_int(Image, int3 position, Outside);
uint4 __cruller_image_read_uint(Image, int3 position, Outside);
void __cruller_image_write_float(Image, int3 position, float4 colour);
void __cruller_image_write_int(Image, int3 position, int4 colour);
void __cruller_image_write_uint(Image, int3 position, uint4 colour);

// The position that nearest filtering picks; it is outside the image only where the sampler has a border.
int3 __cruller_image_nearest(Image, uint sampler, float3 coord);

// Linear filtering along the first 1, 2 or 3 axes.
float4 __cruller_image_linear1(Image, uint sampler, float3 coord, int layer);
float4 __cruller_image_linear2(Image, uint sampler, float3 coord, int layer);
float4 __cruller_image_linear3(Image, uint sampler, float3 coord, int layer);

HELPER uint addressing(uint sampler) {
    return sampler & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT);
}

HELPER Outside after_addressing(uint sampler) {
    return addressing(sampler) == CLK_ADDRESS_CLAMP ? GIVE_BORDER : KNOWN_INSIDE;
}

// Limits `x` to a range; NaN gives `low`. These two selects are one instruction each, unlike fmin and fmax.
#define LIMIT(x, low, high)                             \
    ({                                                  \
        __auto_type raised = (x) > (low) ? (x) : (low); \
        raised < (high) ? raised : (high);              \
    })
