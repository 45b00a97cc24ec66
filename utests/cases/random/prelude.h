// What random kernels use, as OpenCL C and as GNU C. The C side's work-item functions are in oracle.c.
#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define UINT4(a, b, c, d) ((uint4)(a, b, c, d))
#define SWIZZLE(v, a, b, c, d) ((v).s##a##b##c##d)
#define BELOW(a, b) as_uint4((a) < (b))
#define LOCAL_VARIABLE local
#else
#define UINT4(a, b, c, d) ((uint4){a, b, c, d})
#define SWIZZLE(v, a, b, c, d) __builtin_shufflevector(v, v, a, b, c, d)
#define BELOW(a, b) ((uint4)((a) < (b)))
#define LOCAL_VARIABLE static
#endif

#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

typedef struct {
    uchar a;
    uint b[3];
    ulong c;
    short d;
} Record;

typedef union {
    ulong wide[2];
    ushort halves[8];
    uchar bytes[16];
} Overlay;

typedef struct {
    uint words[4];
} Argument;

// Keeps a float in the range of `int`.
static inline float bounded(float x) {
    return x < -1e9f ? -1e9f : x > 1e9f ? 1e9f : x;
}

// Division by zero and INT_MIN / -1 have no value to compare.
#define DIVISOR(type, x) ((type)(x) == 0 || (type)(x) == (type)-1 ? (type)3 : (type)(x))
