// The clocks of cl_khr_kernel_clock.
#include "gen.h"

#define CLOCK(scope, read)                                     \
    OVERLOAD ulong clock_read_##scope(void) { return read(); } \
    OVERLOAD uint2 clock_read_hilo_##scope(void) { return as_uint2(read()); }
CLOCK(device, __gen_clock_device)
CLOCK(work_group, __gen_clock_work_group)
CLOCK(sub_group, __gen_clock_work_group)
