// Work-group collectives. Each sub-group leaves one value in its own slot of local memory; between two barriers,
// one item replaces every slot with that sub-group's answer. A sub-group touches no slot but its own outside those
// barriers, so one collective can follow another with no third barrier.
#include "collective.h"

#define SLOT(T, sub_group) (*(local T *)((local ulong *)__gen_group_scratch() + (sub_group)))
#define EACH_SUB_GROUP(i) for (int i = 0, count = get_num_sub_groups(); i < count; i++)

// Publishes `value` from the lane `writer`, runs the remaining arguments as statements in one item, and yields what
// they left in this sub-group's slot.
#define EXCHANGE(T, value, writer, ...)                                        \
    ({                                                                         \
        T published = value;                                                   \
        __gen_sub_group_barrier();                                             \
        if (__gen_lane() == writer) SLOT(T, __gen_sub_group_id()) = published; \
        __gen_barrier();                                                       \
        if (__gen_sub_group_id() == 0 && __gen_lane() == 0) {                  \
            __VA_ARGS__                                                        \
        }                                                                      \
        __gen_barrier();                                                       \
        SLOT(T, __gen_sub_group_id());                                         \
    })

#define COMBINE(T, op, gen_op, identity)                                                 \
    OVERLOAD T work_group_reduce_##op(T x) {                                             \
        return EXCHANGE(T, __gen_reduce_##gen_op(x), 0, {                                \
            T total = identity;                                                          \
            EACH_SUB_GROUP(i) total = APPLY_##gen_op(total, SLOT(T, i));                 \
            EACH_SUB_GROUP(i) SLOT(T, i) = total;                                        \
        });                                                                              \
    }                                                                                    \
    /* Combines all the items of earlier sub-groups, given this one's inclusive scan. */ \
    static OVERLOAD T earlier_##op(T scan) {                                             \
        return EXCHANGE(T, scan, get_sub_group_size() - 1, {                             \
            T total = identity;                                                          \
            EACH_SUB_GROUP(i) {                                                          \
                T part = SLOT(T, i);                                                     \
                SLOT(T, i) = total;                                                      \
                total = APPLY_##gen_op(total, part);                                     \
            }                                                                            \
        });                                                                              \
    }                                                                                    \
    OVERLOAD T work_group_scan_inclusive_##op(T x) {                                     \
        T scan = __gen_scan_##gen_op(x);                                                 \
        return APPLY_##gen_op(earlier_##op(scan), scan);                                 \
    }                                                                                    \
    OVERLOAD T work_group_scan_exclusive_##op(T x) {                                     \
        T scan = __gen_scan_##gen_op(x), below = FROM_LANE_BELOW(T, scan, identity);     \
        return APPLY_##gen_op(earlier_##op(scan), below);                                \
    }
WIDE_OPERATIONS(COMBINE)

// Only SPIR-V has these, and its integers have no sign.
#define PRODUCTS(T) COMBINE(T, mul, mul, 1)
#define BITWISE(T) COMBINE(T, and, and, -1) COMBINE(T, or, or, 0) COMBINE(T, xor, xor, 0)
PRODUCTS(uint) PRODUCTS(ulong) PRODUCTS(half) PRODUCTS(float) PRODUCTS(double)
BITWISE(uint) BITWISE(ulong)

OVERLOAD int work_group_any(int predicate) { return work_group_reduce_max((uint)(predicate != 0)); }
OVERLOAD int work_group_all(int predicate) { return work_group_reduce_min((uint)(predicate != 0)); }

#define BROADCAST(T)                                                           \
    OVERLOAD T work_group_broadcast(T value, size_t item) {                    \
        uint width = __gen_sub_group_width();                                  \
        return EXCHANGE(T, value, (uint)item % width, {                        \
            /* The remainder keeps an id that is out of range in the slots. */ \
            T chosen = SLOT(T, (uint)item / width % 1024);                     \
            EACH_SUB_GROUP(i) SLOT(T, i) = chosen;                             \
        });                                                                    \
    }                                                                          \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y) {             \
        return work_group_broadcast(value, y * __gen_local_size0() + x);       \
    }                                                                          \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y, size_t z) {   \
        return work_group_broadcast(value, x, z * __gen_local_size1() + y);    \
    }
WIDE_TYPES(BROADCAST)
