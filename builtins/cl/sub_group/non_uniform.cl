// Votes, reductions and scans among whichever lanes of a sub-group are active. A shuffle may read only those.
#include "collective.h"
#include "sub_group/lanes.h"

OVERLOAD int sub_group_elect(void) { return __gen_lane() == first_lane(); }
OVERLOAD int sub_group_non_uniform_any(int predicate) { return __gen_ballot(predicate) != 0; }
OVERLOAD int sub_group_non_uniform_all(int predicate) { return __gen_ballot(!predicate) == 0; }

#define ALL_EQUAL(T) \
    OVERLOAD int sub_group_non_uniform_all_equal(T x) { return __gen_ballot(x != __gen_shuffle(x, first_lane())) == 0; }
NARROW_TYPES(ALL_EQUAL)
WIDE_TYPES(ALL_EQUAL)

// An exclusive scan is the inclusive one of the next active lane below. In a cluster, each step joins two blocks of
// lanes. All active lanes of a block hold its result, so any of them can stand for it.
#define COMBINE(T, op, gen_op, identity)                                                          \
    OVERLOAD T sub_group_non_uniform_reduce_##op(T x) { return __gen_reduce_##gen_op(x); }        \
    OVERLOAD T sub_group_non_uniform_scan_inclusive_##op(T x) { return __gen_scan_##gen_op(x); }  \
    OVERLOAD T sub_group_non_uniform_scan_exclusive_##op(T x) {                                   \
        uint earlier = active_lanes() & lanes_below();                                            \
        T below = __gen_shuffle(__gen_scan_##gen_op(x), 31 - __builtin_clzg(earlier, 32));        \
        return earlier ? below : (T)(identity);                                                   \
    }                                                                                             \
    OVERLOAD T sub_group_clustered_reduce_##op(T x, uint size) {                                  \
        uint active = active_lanes();                                                             \
        for (uint block = 1; block < MIN(size, 32u); block *= 2) {                                \
            uint start = (__gen_lane() ^ block) & -block;                                         \
            uint others = active >> start & (1u << block) - 1;                                    \
            T theirs = __gen_shuffle(x, block == 1 ? start : start + __builtin_ctzg(others, 32)); \
            x = others ? (T)APPLY_##gen_op(x, theirs) : x;                                        \
        }                                                                                         \
        return x;                                                                                 \
    }
NARROW_OPERATIONS(COMBINE)
WIDE_OPERATIONS(COMBINE)

#define PRODUCTS(T) COMBINE(T, mul, mul, 1)
NARROW_TYPES(PRODUCTS)
WIDE_TYPES(PRODUCTS)

#define BITWISE(T) COMBINE(T, and, and, -1) COMBINE(T, or, or, 0) COMBINE(T, xor, xor, 0)
NARROW_TYPES(BITWISE)
BITWISE(int) BITWISE(uint) BITWISE(long) BITWISE(ulong)

// A logical operation asks about the lanes that decide it: for AND those that are false, else those that are true.
#define DECIDE_and(predicate, lanes) ((__gen_ballot(!predicate) & (lanes)) == 0)
#define DECIDE_or(predicate, lanes) ((__gen_ballot(predicate) & (lanes)) != 0)
#define DECIDE_xor(predicate, lanes) (__builtin_popcount(__gen_ballot(predicate) & (lanes)) & 1)

HELPER uint cluster(uint size) { return UINT_MAX >> (32 - size) << (__gen_lane() & -size); }

#define AMONG(lanes, form, op) \
    OVERLOAD int sub_group_non_uniform_##form##_logical_##op(int x) { return DECIDE_##op(x, lanes); }
#define LOGICAL(op)                               \
    AMONG(UINT_MAX, reduce, op)                   \
    AMONG(lanes_up_to_this(), scan_inclusive, op) \
    AMONG(lanes_below(), scan_exclusive, op)      \
    OVERLOAD int sub_group_clustered_reduce_logical_##op(int x, uint size) { return DECIDE_##op(x, cluster(size)); }
LOGICAL(and)
LOGICAL(or)
LOGICAL(xor)
