// options: -cl-std=CL1.2
#pragma OPENCL EXTENSION cl_intel_subgroups : enable

#define SHUFFLES(width)                                                                                          \
    __attribute__((intel_reqd_sub_group_size(width))) kernel void shuffles_##width(global int8 *out) {           \
        int id = get_global_id(0);                                                                               \
        out[id] = (int8)(intel_sub_group_shuffle_down((int2)(id, -id), (int2)(id + 100, -id - 100), 3),          \
                         intel_sub_group_shuffle_up((float)id + 100, (float)id, id % 5),                         \
                         intel_sub_group_shuffle_xor((ulong)id, 5), intel_sub_group_shuffle((short3)id, 2).z,    \
                         intel_sub_group_broadcast((ushort)id, 7), intel_sub_group_scan_inclusive_add((short)2), \
                         get_max_sub_group_size());                                                              \
    }
SHUFFLES(8)
SHUFFLES(16)
SHUFFLES(32)

// Reads four rows of a sub-group's width, and writes them back as halves in the reverse order.
__attribute__((intel_reqd_sub_group_size(16))) kernel void buffer_blocks(global ushort *out, global const uint *in) {
    uint start = get_sub_group_id() * 64;
    intel_sub_group_block_write_us4(out + start, convert_ushort4(intel_sub_group_block_read4(in + start + 1).wzyx));
}

// Both blocks hang over the right and bottom edges of their images.
__attribute__((intel_reqd_sub_group_size(8))) kernel void image_blocks(write_only image2d_t out,
                                                                       read_only image2d_t in) {
    intel_sub_group_block_write4(out, (int2)(12, 1), intel_sub_group_block_read4(in, (int2)(16, 2)));
}
