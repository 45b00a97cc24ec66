// Gen IR's clocks, by the names that the builtins use for them.
ulong __gen_clock_work_group(void);
ulong __gen_clock_device(void);

// Lanes leave the loop at different times. Each item gives how often a clock went back, and whether both went on.
kernel void clocks(global int *out, int rounds) {
    ulong first = __gen_clock_work_group(), first_of_device = __gen_clock_device();
    ulong last = first, last_of_device = first_of_device;
    int steps_back = 0;
    for (int round = get_global_id(0) % 5; round < rounds; round++) {
        ulong now = __gen_clock_work_group(), now_of_device = __gen_clock_device();
        steps_back += (now < last) + (now_of_device < last_of_device);
        last = now, last_of_device = now_of_device;
    }
    out[get_global_id(0)] = 10 * steps_back + (last > first) + (last_of_device > first_of_device);
}
