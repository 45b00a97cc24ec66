// Sub-group collectives, shuffles, rotations and ballots.
// Only scalar overloads are here; the linker makes the vector ones.
#include "collective.h"
#include "sub_group/lanes.h"

OVERLOAD int sub_group_any(int predicate) { return __gen_ballot(predicate) != 0; }
OVERLOAD int sub_group_all(int predicate) { return __gen_ballot(!predicate) == 0; }

#define COMBINE(prefix, T, op, gen_op, identity)                                    \
    OVERLOAD T prefix##_reduce_##op(T x) { return __gen_reduce_##gen_op(x); }       \
    OVERLOAD T prefix##_scan_inclusive_##op(T x) { return __gen_scan_##gen_op(x); } \
    OVERLOAD T prefix##_scan_exclusive_##op(T x) { return FROM_LANE_BELOW(T, __gen_scan_##gen_op(x), identity); }
#define KHRONOS_COMBINE(...) COMBINE(sub_group, __VA_ARGS__)
NARROW_OPERATIONS(KHRONOS_COMBINE)
WIDE_OPERATIONS(KHRONOS_COMBINE)

#define INTEL_COMBINE(...) COMBINE(intel_sub_group, __VA_ARGS__)
OPERATIONS(INTEL_COMBINE, short, s, SHRT_MIN, SHRT_MAX)
OPERATIONS(INTEL_COMBINE, ushort, u, 0, USHRT_MAX)

// `lane` is the source, as an expression of the argument `n`.
#define SHUFFLE(T, name, lane) \
    OVERLOAD T name(T x, uint n) { return __gen_shuffle(x, lane); }

// Reads from `x` while the source lane is in this sub-group, and from `spill` once it has run off the end.
#define SHUFFLE_ACROSS(T, x, spill, lane)                                    \
    T inside = __gen_shuffle(x, lane), outside = __gen_shuffle(spill, lane); \
    return lane < __gen_sub_group_width() ? inside : outside;

#define SHUFFLES(T)                                                                          \
    SHUFFLE(T, sub_group_broadcast, n)                                                       \
    SHUFFLE(T, sub_group_non_uniform_broadcast, n)                                           \
    SHUFFLE(T, sub_group_shuffle, n)                                                         \
    SHUFFLE(T, sub_group_shuffle_xor, __gen_lane() ^ n)                                      \
    SHUFFLE(T, sub_group_shuffle_up, __gen_lane() - n)                                       \
    SHUFFLE(T, sub_group_shuffle_down, __gen_lane() + n)                                     \
    SHUFFLE(T, intel_sub_group_broadcast, n)                                                 \
    SHUFFLE(T, intel_sub_group_shuffle, n)                                                   \
    SHUFFLE(T, intel_sub_group_shuffle_xor, __gen_lane() ^ n)                                \
    OVERLOAD T sub_group_broadcast_first(T x) { return __gen_shuffle(x, first_lane()); }     \
    OVERLOAD T sub_group_rotate(T x, int n) { return __gen_shuffle(x, __gen_lane() + n); }   \
    OVERLOAD T sub_group_clustered_rotate(T x, int n, uint size) {                           \
        return __gen_shuffle(x, (__gen_lane() & -size) | ((__gen_lane() + n) & (size - 1))); \
    }                                                                                        \
    OVERLOAD T intel_sub_group_shuffle_up(T previous, T current, uint n) {                   \
        SHUFFLE_ACROSS(T, current, previous, __gen_lane() - n)                               \
    }                                                                                        \
    OVERLOAD T intel_sub_group_shuffle_down(T current, T next, uint n) {                     \
        SHUFFLE_ACROSS(T, current, next, __gen_lane() + n)                                   \
    }
NARROW_TYPES(SHUFFLES)
WIDE_TYPES(SHUFFLES)

static uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

OVERLOAD uint4 get_sub_group_eq_mask(void) { return as_ballot(this_lane()); }
OVERLOAD uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below()); }
OVERLOAD uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_up_to_this()); }
OVERLOAD uint4 get_sub_group_ge_mask(void) { return as_ballot(all_lanes() & ~lanes_below()); }
OVERLOAD uint4 get_sub_group_gt_mask(void) { return as_ballot(all_lanes() & ~lanes_up_to_this()); }

OVERLOAD uint4 sub_group_ballot(int predicate) { return as_ballot(__gen_ballot(predicate)); }
OVERLOAD int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> __gen_lane() & 1; }
OVERLOAD int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
OVERLOAD uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcount(ballot.x & all_lanes()); }
OVERLOAD uint sub_group_ballot_inclusive_scan(uint4 ballot) {
    return __builtin_popcount(ballot.x & lanes_up_to_this());
}
OVERLOAD uint sub_group_ballot_exclusive_scan(uint4 ballot) { return __builtin_popcount(ballot.x & lanes_below()); }
OVERLOAD uint sub_group_ballot_find_lsb(uint4 ballot) { return __builtin_ctzg(ballot.x & all_lanes(), 32); }
OVERLOAD uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - __builtin_clzg(ballot.x & all_lanes(), 32); }
