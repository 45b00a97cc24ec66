// Readings before, amid and after a chain of loads that takes far longer than a tick.
#define TIMED(scope)                                                          \
    kernel void scope(global ulong4 *out, volatile global const uint *next) { \
        ulong4 times = clock_read_##scope();                                  \
        uint at = 0;                                                          \
        for (int step = 0; step < 20000; step++) {                            \
            at = next[at];                                                    \
            if (step == 10000) {                                              \
                uint2 halves = clock_read_hilo_##scope();                     \
                times.y = upsample(halves.hi, halves.lo);                     \
            }                                                                 \
        }                                                                     \
        times.z = clock_read_##scope() + at;                                  \
        out[get_global_id(0)] = times;                                        \
    }
TIMED(device)
TIMED(work_group)
TIMED(sub_group)
