// Intel's sub-group block reads and writes. Each lane moves one element from each of several rows; a buffer's rows
// are one sub-group wide.
#include "image.h"

// Where a lane's element lies in an image's row, in bytes, and the last place where one fits.
#define COLUMN(T, coord) (coord.x + (int)(__gen_lane() * sizeof(T)))
#define LAST_COLUMN(T, image) ((int)(image->width * texel_bytes(image)) - (int)sizeof(T))

// An image is read at any byte. Outside it, reads give the nearest element and writes are dropped.
#define IMAGE_ELEMENT(T)                                                                               \
    typedef T __attribute__((aligned(1))) unaligned_##T;                                               \
    HELPER T read_##T(Image image, int2 coord) {                                                       \
        int2 last = (int2)(LAST_COLUMN(T, image), image->height - 1);                                  \
        int2 at = MIN((int2)(COLUMN(T, coord), coord.y), last);                                        \
        if (last.x < 0) return 0;                                                                      \
        at = MAX(at, (int2)0);                                                                         \
        return *(global unaligned_##T *)(row_address(image, at.y, 0) + at.x);                          \
    }                                                                                                  \
    HELPER void write_##T(Image image, int2 coord, T value) {                                          \
        int x = COLUMN(T, coord);                                                                      \
        if ((x >= 0) & (x <= LAST_COLUMN(T, image)) & ((uint)coord.y < image->height))                 \
            *(global unaligned_##T *)(row_address(image, coord.y, 0) + x) = value;                     \
    }
IMAGE_ELEMENT(uint)
IMAGE_ELEMENT(ushort)

#define EACH_ROW(T, data) _Pragma("unroll") for (int row = 0; row < sizeof(data) / sizeof(T); row++)
#define ROW(T, data) ((private T *)&data)[row]

#define IMAGE_READ(T, n, suffix, access)                                                       \
    OVERLOAD T##n intel_sub_group_block_read##suffix##n(access image2d_t image, int2 coord) {  \
        T##n data;                                                                             \
        EACH_ROW(T, data) ROW(T, data) = read_##T(__gen_image(image), coord + (int2)(0, row)); \
        return data;                                                                           \
    }
#define IMAGE_WRITE(T, n, suffix, access)                                                                 \
    OVERLOAD void intel_sub_group_block_write##suffix##n(access image2d_t image, int2 coord, T##n data) { \
        EACH_ROW(T, data) write_##T(__gen_image(image), coord + (int2)(0, row), ROW(T, data));            \
    }
#define BLOCK(T, n, suffix)                                                                 \
    OVERLOAD T##n intel_sub_group_block_read##suffix##n(const global T *p) {                \
        T##n data;                                                                          \
        EACH_ROW(T, data) ROW(T, data) = (p + row * __gen_sub_group_width())[__gen_lane()]; \
        return data;                                                                        \
    }                                                                                       \
    OVERLOAD void intel_sub_group_block_write##suffix##n(global T *p, T##n data) {          \
        EACH_ROW(T, data) (p + row * __gen_sub_group_width())[__gen_lane()] = ROW(T, data); \
    }                                                                                       \
    IMAGE_READ(T, n, suffix, read_only)                                                     \
    IMAGE_READ(T, n, suffix, read_write)                                                    \
    IMAGE_WRITE(T, n, suffix, write_only)                                                   \
    IMAGE_WRITE(T, n, suffix, read_write)
#define BLOCKS(T, suffix) BLOCK(T, , suffix) BLOCK(T, 2, suffix) BLOCK(T, 4, suffix) BLOCK(T, 8, suffix)
BLOCKS(uint, )
BLOCKS(uint, _ui)
BLOCKS(ushort, _us)
BLOCK(ushort, 16, _us)
