// Each kernel runs as two groups of 32 items. Its buffers hold 64 ints, `shared` holds 32, and `in` counts from 0.
// A comment that starts with a check's name marks a line where that check must fail, and gives part of the message.
// A check may also fail at a line that is marked with "or".
#define KERNEL(name) kernel void name(global int *out, global int *in, local int *shared, int n)
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define NOINLINE __attribute__((noinline))

typedef struct {
    char tag;
    int value;
} Padded;
