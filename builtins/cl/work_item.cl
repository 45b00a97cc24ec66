// Work-item functions: ids and sizes, read from special registers.
#include "gen.h"

// `beyond` is the answer for a dimension that no NDRange has. The registers give it for unused dimensions.
#define BY_DIMENSION(function, name, beyond)           \
    OVERLOAD size_t function(uint dimension) {         \
        size_t value = beyond;                         \
        if (dimension == 0) value = __gen_##name##0(); \
        if (dimension == 1) value = __gen_##name##1(); \
        if (dimension == 2) value = __gen_##name##2(); \
        return value;                                  \
    }
BY_DIMENSION(get_global_id, global_id, 0)
BY_DIMENSION(get_local_id, local_id, 0)
BY_DIMENSION(get_group_id, group_id, 0)
BY_DIMENSION(get_global_offset, global_offset, 0)
BY_DIMENSION(get_global_size, global_size, 1)
BY_DIMENSION(get_local_size, local_size, 1)
BY_DIMENSION(get_enqueued_local_size, enqueued_local_size, 1)
BY_DIMENSION(get_num_groups, group_count, 1)

OVERLOAD uint get_work_dim(void) { return __gen_work_dim(); }

OVERLOAD size_t get_global_linear_id(void) {
    size_t x = __gen_global_id0() - __gen_global_offset0();
    size_t y = __gen_global_id1() - __gen_global_offset1();
    size_t z = __gen_global_id2() - __gen_global_offset2();
    return (z * __gen_global_size1() + y) * __gen_global_size0() + x;
}

OVERLOAD size_t get_local_linear_id(void) {
    return (__gen_local_id2() * __gen_local_size1() + __gen_local_id1()) * __gen_local_size0() + __gen_local_id0();
}

// The number of items in this work-group.
uint __cruller_group_items(void) { return __gen_local_size0() * __gen_local_size1() * __gen_local_size2(); }

static uint sub_groups_for(uint items) { return (items + __gen_sub_group_width() - 1) / __gen_sub_group_width(); }

OVERLOAD uint get_sub_group_id(void) { return __gen_sub_group_id(); }
OVERLOAD uint get_sub_group_local_id(void) { return __gen_lane(); }
OVERLOAD uint get_max_sub_group_size(void) { return __gen_sub_group_width(); }
OVERLOAD uint get_num_sub_groups(void) { return sub_groups_for(__cruller_group_items()); }

OVERLOAD uint get_enqueued_num_sub_groups(void) {
    return sub_groups_for(__gen_enqueued_local_size0() * __gen_enqueued_local_size1() * __gen_enqueued_local_size2());
}

OVERLOAD uint get_sub_group_size(void) {
    uint width = __gen_sub_group_width();
    return MIN(width, __cruller_group_items() - __gen_sub_group_id() * width);
}
