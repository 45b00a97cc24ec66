// options: -cl-std=CL3.0
// `one` is 1, and keeps the variables in memory.
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define REPORT(...)                                                              \
    ulong row[] = {__VA_ARGS__};                                                 \
    for (int i = 0; i < sizeof row / 8; i++) out[get_global_id(0) * sizeof row / 8 + i] = row[i]

typedef struct ALIGNED(512) {
    int value;
} Block;
typedef int ALIGNED(2048) PageInt;

kernel void local_variables(global ulong *out, uint one) {
    local char odd[3];
    local char a[2] ALIGNED(128), b[300] ALIGNED(256), c[2] ALIGNED(8192), d[2] ALIGNED(1024);
    if (get_local_id(0) == 0) {
        odd[one] = 1, a[one] = 2, b[one + 298] = 3, c[one] = 4, d[one] = 5;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    REPORT((ulong)a, (ulong)b, (ulong)c, (ulong)d, odd[1] * 10000 + a[1] * 1000 + b[299] * 100 + c[1] * 10 + d[1]);
}

kernel void local_arguments(global ulong *out, uint one, local char *before, local Block *blocks, local PageInt *page,
                            local char *after) {
    if (get_local_id(0) == 0) {
        before[one] = 1, blocks[one].value = 2, *page = 3;
        after[one] = 4;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    REPORT((ulong)blocks, (ulong)page, before[1] * 1000 + blocks[1].value * 100 + *page * 10 + after[1]);
}

kernel void private_variables(global ulong *out, uint one, Block block) {
    int a[3] ALIGNED(128), b[3] ALIGNED(256), c[3] ALIGNED(8192);
    a[one] = b[one] = c[one] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    REPORT((ulong)a, (ulong)b, (ulong)c, (ulong)&block, a[1] + b[1] + c[1] + block.value);
}

constant char odd[3] = {1, 2, 3};
constant int small[2] ALIGNED(256) = {3, 4}, page[2] ALIGNED(4096) = {5, 6}, large[2] ALIGNED(65536) = {7, 8};
global int variable[2] ALIGNED(8192);
constant int *constant pointer[2] = {small, page + 1};

kernel void program_variables(global ulong *out, uint one) {
    REPORT((ulong)small, (ulong)page, (ulong)large, (ulong)variable,
           odd[one] + small[one] + page[one] + large[one] + variable[one] + *pointer[one]);
}
