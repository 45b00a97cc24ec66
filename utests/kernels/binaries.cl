// The source of the binaries in ../binaries: constant data, a builtin, local memory, a barrier and printf.

constant char names[2][6] = {"north", "south"};

kernel void run()
{
    local float roots[2];
    size_t i = get_global_id(0);
    roots[i] = sqrt(9.0f + 7 * i);
    barrier(CLK_LOCAL_MEM_FENCE);
    printf("%zu: %s %.1f\n", i, names[i], roots[i]);
}
