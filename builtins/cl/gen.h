// The operations of Gen IR. Those that LLVM IR lacks are `__gen_*` functions, and lowering turns each call of one into
// one instruction.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define OVERLOAD __attribute__((overloadable))
#define GEN_PURE __attribute__((const, nothrow))
#define GEN_CROSS_LANE __attribute__((convergent, nothrow))
#define HELPER static inline __attribute__((always_inline, unused))
// Marks a branch that a SIMD thread can nearly always skip, because none of its lanes takes it.
#define RARE(condition) __builtin_expect(condition, 0)

// Arithmetic that LLVM has. Going through the builtins of the same names would keep it from being optimised until a
// program is linked.
#define ABS __builtin_elementwise_abs
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define FLOOR __builtin_elementwise_floor
#define CEIL __builtin_elementwise_ceil
#define TRUNC __builtin_elementwise_trunc
#define RINT __builtin_elementwise_rint
#define SQRT __builtin_elementwise_sqrt
#define FMA __builtin_elementwise_fma
#define COPYSIGN __builtin_elementwise_copysign

// Special registers.
#define GEN_DIMENSIONS(name)               \
    GEN_PURE size_t __gen_##name##0(void); \
    GEN_PURE size_t __gen_##name##1(void); \
    GEN_PURE size_t __gen_##name##2(void);
GEN_DIMENSIONS(global_id)
GEN_DIMENSIONS(local_id)
GEN_DIMENSIONS(group_id)
GEN_DIMENSIONS(global_size)
GEN_DIMENSIONS(global_offset)
GEN_DIMENSIONS(local_size)
GEN_DIMENSIONS(enqueued_local_size)
GEN_DIMENSIONS(group_count)
GEN_PURE uint __gen_work_dim(void);
GEN_PURE uint __gen_sub_group_width(void);
GEN_PURE uint __gen_sub_group_id(void);
GEN_PURE uint __gen_lane(void);
GEN_PURE uint __gen_has_fma(void);

// Other arithmetic.
GEN_PURE float __gen_rsqrt(float);
GEN_PURE long __gen_smul_hi(long, long);
GEN_PURE ulong __gen_umul_hi(ulong, ulong);
// Dot products of each word's four bytes. The mixed one takes unsigned bytes first.
GEN_PURE int __gen_dot_signed(uint, uint);
GEN_PURE uint __gen_dot_unsigned(uint, uint);
GEN_PURE int __gen_dot_mixed(uint, uint);

// Each gives a GPU's own estimate of the function. A target that has none gives `portable`.
GEN_PURE float __gen_exp2_or(float x, float portable);
GEN_PURE float __gen_log2_or(float x, float portable);
GEN_PURE float __gen_sin_or(float x, float portable);
GEN_PURE float __gen_sqrt_or(float x, float portable);
GEN_PURE float __gen_divide_or(float x, float y, float portable);
// `estimate` on a target that has those, and otherwise `portable`.
GEN_PURE float __gen_estimate_or(float estimate, float portable);
// The channels of a 1D or 2D image in memory order, filtered by a texture unit if one can be used.
GEN_PURE float4 __gen_filter_or(global uchar *image, uint sampler, float x, float y, float4 portable);

// Synchronisation. Atomics are LLVM's own instructions.
GEN_CROSS_LANE void __gen_barrier(void);
GEN_CROSS_LANE void __gen_sub_group_barrier(void);
void __gen_fence_work_group(void);
void __gen_fence_system(void);

// Clocks that never run backwards: a fine one that a work-group or sub-group shares, and one for the whole device.
__attribute__((nothrow)) ulong __gen_clock_work_group(void);
__attribute__((nothrow)) ulong __gen_clock_device(void);

// Local memory for work-group collectives: 8 bytes for each of the at most 1024 sub-groups in a group. It counts
// towards the local memory of only the kernels that use it.
GEN_PURE local void *__gen_group_scratch(void);

// Where a generic pointer points. A pointer that is in neither space is global.
GEN_PURE bool __gen_is_private(const generic void *);
GEN_PURE bool __gen_is_local(const generic void *);

// Operations across the active lanes of a sub-group. Lowering reads the type from the call.
GEN_CROSS_LANE uint __gen_ballot(bool);
#define GEN_COMBINE(name, T)                          \
    OVERLOAD GEN_CROSS_LANE T __gen_reduce_##name(T); \
    OVERLOAD GEN_CROSS_LANE T __gen_scan_##name(T);
#define GEN_LANES(T, min, max)                        \
    OVERLOAD GEN_CROSS_LANE T __gen_shuffle(T, uint); \
    GEN_COMBINE(add, T) GEN_COMBINE(mul, T) GEN_COMBINE(min, T) GEN_COMBINE(max, T)
#define GEN_BITWISE(T) GEN_COMBINE(and, T) GEN_COMBINE(or, T) GEN_COMBINE(xor, T)
#define GEN_INTEGER_LANES(T) GEN_LANES(T, smin, smax) GEN_LANES(u##T, umin, umax) GEN_BITWISE(T) GEN_BITWISE(u##T)
GEN_INTEGER_LANES(char)
GEN_INTEGER_LANES(short)
GEN_INTEGER_LANES(int)
GEN_INTEGER_LANES(long)
GEN_LANES(half, fmin, fmax)
GEN_LANES(float, fmin, fmax)
GEN_LANES(double, fmin, fmax)

// An image is the address of this descriptor among the pushed constants, and a sampler is its CLK_* flags.
// `__gen_image(any image type)` and `__gen_sampler(sampler_t)` give them; both lower to their operand.
typedef struct {
    global uchar *address;
    ulong row_pitch, slice_pitch;
    uint width, height, depth, layers;
    uint channel_order, channel_type;
} ImageDescriptor;
#define GEN_IMAGE(T)                                                           \
    OVERLOAD GEN_PURE constant ImageDescriptor *__gen_image(read_only T);      \
    OVERLOAD GEN_PURE constant ImageDescriptor *__gen_image(write_only T);     \
    OVERLOAD GEN_PURE constant ImageDescriptor *__gen_image(read_write T);
GEN_IMAGE(image1d_t)
GEN_IMAGE(image1d_array_t)
GEN_IMAGE(image1d_buffer_t)
GEN_IMAGE(image2d_t)
GEN_IMAGE(image2d_array_t)
GEN_IMAGE(image3d_t)
GEN_PURE uint __gen_sampler(sampler_t);

// A pipe is the address of its memory, and a reservation is 64 bits. Each of these lowers to its operand.
GEN_PURE global void *__gen_pipe_to_read(read_only pipe char);
GEN_PURE global void *__gen_pipe_to_write(write_only pipe char);
OVERLOAD GEN_PURE ulong __gen_reservation(reserve_id_t);
OVERLOAD GEN_PURE reserve_id_t __gen_reservation(ulong);
