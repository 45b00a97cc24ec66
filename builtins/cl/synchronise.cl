// Barriers and fences. Gen IR's barrier orders all memory for the work-group, so flags matter only where a wider
// scope is asked for.
#include "gen.h"

static bool leaves_work_group(cl_mem_fence_flags flags, memory_scope scope) {
    return (flags & ~CLK_LOCAL_MEM_FENCE) && (scope == memory_scope_device || scope == memory_scope_all_svm_devices);
}

#define BARRIER(name, wait)                                            \
    OVERLOAD void name(cl_mem_fence_flags flags) { wait(); }           \
    OVERLOAD void name(cl_mem_fence_flags flags, memory_scope scope) { \
        if (leaves_work_group(flags, scope)) __gen_fence_system();     \
        wait();                                                        \
        if (leaves_work_group(flags, scope)) __gen_fence_system();     \
    }
BARRIER(work_group_barrier, __gen_barrier)
BARRIER(sub_group_barrier, __gen_sub_group_barrier)

OVERLOAD void barrier(cl_mem_fence_flags flags) { __gen_barrier(); }

static void fence(cl_mem_fence_flags flags, memory_scope scope) {
    if (leaves_work_group(flags, scope))
        __gen_fence_system();
    else
        __gen_fence_work_group();
}

OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed) fence(flags, scope);
}

// The specification asks only for work-group scope, but programs use these to pass data between groups.
OVERLOAD void mem_fence(cl_mem_fence_flags flags) { fence(flags, memory_scope_device); }
OVERLOAD void read_mem_fence(cl_mem_fence_flags flags) { fence(flags, memory_scope_device); }
OVERLOAD void write_mem_fence(cl_mem_fence_flags flags) { fence(flags, memory_scope_device); }
