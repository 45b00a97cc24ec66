// Declares the functions of cl_intel_subgroups and cl_intel_subgroups_short, which clang does not know.
// It is read ahead of a program's own source, so every name here is reserved and no macro outlives it.
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define __BUILTIN __attribute__((overloadable, convergent))

#define __SHUFFLES(__T)                                       \
    __BUILTIN __T intel_sub_group_shuffle(__T, uint);         \
    __BUILTIN __T intel_sub_group_shuffle_xor(__T, uint);     \
    __BUILTIN __T intel_sub_group_shuffle_up(__T, __T, uint); \
    __BUILTIN __T intel_sub_group_shuffle_down(__T, __T, uint);
#define __BROADCAST(__T) __BUILTIN __T intel_sub_group_broadcast(__T, uint);
#define __WIDTHS(__X, __T) __X(__T) __X(__T##2) __X(__T##3) __X(__T##4) __X(__T##8) __X(__T##16)
__WIDTHS(__SHUFFLES, short)
__WIDTHS(__SHUFFLES, ushort)
__WIDTHS(__SHUFFLES, int)
__WIDTHS(__SHUFFLES, uint)
__WIDTHS(__SHUFFLES, float)
__SHUFFLES(long)
__SHUFFLES(ulong)
__SHUFFLES(half)
__SHUFFLES(double)
__WIDTHS(__BROADCAST, short)
__WIDTHS(__BROADCAST, ushort)

#define __COMBINE(__name)                            \
    __BUILTIN short intel_sub_group_##__name(short); \
    __BUILTIN ushort intel_sub_group_##__name(ushort);
#define __OPERATIONS(__kind) __COMBINE(__kind##_add) __COMBINE(__kind##_min) __COMBINE(__kind##_max)
__OPERATIONS(reduce)
__OPERATIONS(scan_inclusive)
__OPERATIONS(scan_exclusive)

#define __IMAGE_BLOCK(__T, __suffix, __reads, __writes)                          \
    __BUILTIN __T intel_sub_group_block_read##__suffix(__reads image2d_t, int2); \
    __BUILTIN void intel_sub_group_block_write##__suffix(__writes image2d_t, int2, __T);
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)
#define __READ_WRITE_BLOCK(__T, __suffix) __IMAGE_BLOCK(__T, __suffix, __read_write, __read_write)
#else
#define __READ_WRITE_BLOCK(__T, __suffix)
#endif
#define __BLOCK(__T, __element, __suffix)                                            \
    __BUILTIN __T intel_sub_group_block_read##__suffix(const __global __element *);  \
    __BUILTIN void intel_sub_group_block_write##__suffix(__global __element *, __T); \
    __IMAGE_BLOCK(__T, __suffix, __read_only, __write_only)                          \
    __READ_WRITE_BLOCK(__T, __suffix)
#define __BLOCKS(__T, __suffix)       \
    __BLOCK(__T, __T, __suffix)       \
    __BLOCK(__T##2, __T, __suffix##2) \
    __BLOCK(__T##4, __T, __suffix##4) \
    __BLOCK(__T##8, __T, __suffix##8)
__BLOCKS(uint, )
__BLOCKS(uint, _ui)
__BLOCKS(ushort, _us)
__BLOCK(ushort16, ushort, _us16)

#pragma OPENCL EXTENSION all : disable
#undef __BUILTIN
#undef __SHUFFLES
#undef __BROADCAST
#undef __WIDTHS
#undef __COMBINE
#undef __OPERATIONS
#undef __IMAGE_BLOCK
#undef __READ_WRITE_BLOCK
#undef __BLOCK
#undef __BLOCKS
