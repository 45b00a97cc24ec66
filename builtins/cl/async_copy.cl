// Async copies. Each item copies its share at once, so a copy is complete when all items have reached the wait.
#include "gen.h"

uint __cruller_group_items(void);

// Local memory is small, so the count fits an int. `to_index` and `from_index` are expressions of `i` and `stride`.
#define COPY(T, to_space, from_space, to_index, from_index)                                                         \
    OVERLOAD event_t async_work_group_strided_copy(to_space T *to, const from_space T *from, size_t count,          \
                                                   size_t stride, event_t event) {                                  \
        int items = __cruller_group_items();                                                                        \
        for (int i = get_local_linear_id(); i < (int)count; i += items) to[to_index] = from[from_index];            \
        return event;                                                                                               \
    }                                                                                                               \
    OVERLOAD event_t async_work_group_copy(to_space T *to, const from_space T *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event);                                            \
    }

// Prefetching is left to the hardware.
#define COPIES(T)                         \
    COPY(T, local, global, i, i * stride) \
    COPY(T, global, local, i * stride, i) \
    OVERLOAD void prefetch(const global T *p, size_t count) {}
#define WIDTHS(T) COPIES(T) COPIES(T##2) COPIES(T##3) COPIES(T##4) COPIES(T##8) COPIES(T##16)
WIDTHS(char)
WIDTHS(uchar)
WIDTHS(short)
WIDTHS(ushort)
WIDTHS(int)
WIDTHS(uint)
WIDTHS(long)
WIDTHS(ulong)
WIDTHS(half)
WIDTHS(float)
WIDTHS(double)

OVERLOAD void wait_group_events(int count, generic event_t *events) { __gen_barrier(); }
