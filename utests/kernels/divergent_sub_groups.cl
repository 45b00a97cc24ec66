// options: -cl-std=CL3.0

uint attendance(void) { return sub_group_ballot(1).x; }

// Lanes leave at different times, so the callers must be whole again afterwards.
__attribute__((noinline)) uint sum_of_attendance(uint trips) {
    uint sum = 0;
    for (uint k = 0;; k++) {
        if (k == trips) return sum;
        sum += attendance();
    }
}

// `never` is false, but it gives the loop an exit that passes every exchange by.
#define PARTINGS(width)                                                                       \
    __attribute__((intel_reqd_sub_group_size(width)))                                         \
    kernel void partings_##width(global uint8 *out, global const uint *keys, int never) {     \
        uint id = get_global_id(0), key = keys[id], total = 0;                                \
        if (key == 0) return;                                                                 \
        for (int round = 0; round < 3; round++) {                                             \
            uint steps = 0;                                                                   \
            if (key >> round & 1) {                                                           \
                for (uint x = key; x > 1; x /= 2) steps++;                                    \
                if (keys[steps] + 1 == never) break;                                          \
            }                                                                                 \
            total += sub_group_reduce_add(steps);                                             \
        }                                                                                     \
        out[id].s0 = total;                                                                   \
        if (key % 3 == 0 || keys[id ^ 1] % 2) out[id].s1 = attendance();                      \
        out[id].s2 = sum_of_attendance(key % 4);                                              \
        if (key % 2) out[id].s3 = sub_group_scan_inclusive_add(key);                          \
        out[id].s4 = sub_group_reduce_max(key);                                               \
    }
PARTINGS(8)
PARTINGS(16)
PARTINGS(32)
