// Runs OpenCL C kernels as plain C. Each work-item is a coroutine, and a barrier yields to the next.
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <ucontext.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef uint uint4 __attribute__((vector_size(16)));

#define kernel
#define global
#define CLK_LOCAL_MEM_FENCE 1

#include "prelude.h"

enum { STACK_BYTES = 32 << 10 };

typedef void Kernel(uint *out, const uint *in, int n, uint u, ulong w, Argument argument);

// Laid out as `Launch` in oracle.rs.
typedef struct {
    size_t size[3], local_size[3], offset[3];
    Kernel *entry;
    uint *out;
    const uint *in;
    int n;
    uint u;
    ulong w;
    Argument argument;
} Launch;

typedef struct {
    ucontext_t context;
    size_t id[3];
    bool done;
    char stack[STACK_BYTES];
} Item;

static const Launch *launch;
static size_t group[3];
static Item *item;
static ucontext_t scheduler;

static size_t get_global_size(uint d) { return launch->size[d]; }
static size_t get_global_offset(uint d) { return launch->offset[d]; }
static size_t get_local_size(uint d) { return launch->local_size[d]; }
static size_t get_num_groups(uint d) { return launch->size[d] / launch->local_size[d]; }
static size_t get_group_id(uint d) { return group[d]; }
static size_t get_local_id(uint d) { return item->id[d]; }
static size_t get_global_id(uint d) { return launch->offset[d] + group[d] * launch->local_size[d] + item->id[d]; }

static void barrier(int flags) { swapcontext(&item->context, &scheduler); }

static void atomic_add(uint *p, uint x) { *p += x; }
static void atomic_xor(uint *p, uint x) { *p ^= x; }
static void atomic_max(uint *p, uint x) { *p = *p > x ? *p : x; }

#define min(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
static uint popcount(uint x) { return __builtin_popcount(x); }
static uint clz(uint x) { return x ? __builtin_clz(x) : 32; }
static uint rotate(uint x, uint by) { return x << (by & 31) | x >> (-by & 31); }
static uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
static uint add_sat(uint a, uint b) { return a + b < a ? ~0u : a + b; }

static void run_item(void) {
    launch->entry(launch->out, launch->in, launch->n, launch->u, launch->w, launch->argument);
    item->done = true;
}

static void unflatten(size_t index, const size_t size[3], size_t id[3]) {
    for (int d = 0; d < 3; index /= size[d++])
        id[d] = index % size[d];
}

static void run_group(Item *items, size_t count) {
    for (item = items; item < items + count; item++) {
        unflatten(item - items, launch->local_size, item->id);
        item->done = false;
        getcontext(&item->context);
        item->context.uc_stack = (stack_t){.ss_sp = item->stack, .ss_size = STACK_BYTES};
        item->context.uc_link = &scheduler;
        makecontext(&item->context, run_item, 0);
    }
    for (size_t running = count; running > 0;) {
        for (item = items; item < items + count; item++) {
            if (!item->done) {
                swapcontext(&scheduler, &item->context);
                running -= item->done;
            }
        }
    }
}

void run_launch(const Launch *requested) {
    launch = requested;
    size_t groups[3] = {get_num_groups(0), get_num_groups(1), get_num_groups(2)};
    size_t count = get_local_size(0) * get_local_size(1) * get_local_size(2);
    Item *items = malloc(count * sizeof(Item));
    for (size_t g = 0; g < groups[0] * groups[1] * groups[2]; g++) {
        unflatten(g, groups, group);
        run_group(items, count);
    }
    free(items);
}
