#include "common.h"

void meet(void) {
    SYNC; // barrier: only 16 of the group's 32 work-items
}

KERNEL(one_returns) {
    if (G == 40) return;
    SYNC; // barrier: only 31 of the group's 32 work-items reach this barrier
}

KERNEL(half_call) {
    if (L < 16) meet();
}

KERNEL(two_arms) {
    if (L & 1) {
        SYNC; // barrier: of the group's 32 work-items
        out[G] = 1;
    } else {
        SYNC; // or barrier
    }
}

KERNEL(trips_differ) {
    for (int i = L; i < 40; i += 32)
        SYNC; // barrier: only 8 of
}

KERNEL(collective_in_a_branch) {
    if (L) out[G] = work_group_reduce_add(L); // barrier: only 31 of
}

KERNEL(groups_differ) {
    if (get_group_id(0)) SYNC;
    if (in[G] / 32) return;
    shared[0] = 3;
    SYNC;
    for (int i = 0; i < shared[0]; i++) SYNC;
    if (L > 4) return;
    out[G] = 1;
}
