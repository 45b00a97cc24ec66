#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void scalars(char c, ushort s, long l, float f, double d)
{
    printf("%hhd %hhx %hu %c|%+ld %#llx %zu %td\n", c, c, s, c + 100, l, l, (size_t)s, (ptrdiff_t)c);
    printf("%8.3f|%-8.1e|%g|%a|%f|%.20f\n", f, f, f, f, (half)f, d);
    printf("%*.*f|%05d|%F %e|%p\n", c, 1, f, c, f / 0, -f / 0, (global int *)0);
}

// The value after each vector shows that the vector took the right room.
#define INTEGERS(n, v) \
    printf("%v" #n "hhd %v" #n "hd %v" #n "hld %v" #n "ld %d\n", \
           convert_char##n(v), convert_short##n(v), v, convert_long##n(v), n)
#define FLOATS(n, v) \
    printf("%v" #n "hg %v" #n "hlg %v" #n "lg %v" #n "d %d\n", \
           convert_half##n(v), convert_float##n(v), convert_double##n(v), v, n)
#define WIDTH(n, v) INTEGERS(n, v); FLOATS(n, v)

kernel void vectors()
{
    int16 v = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) - (int)get_global_id(0);
    WIDTH(2, v.s01);
    WIDTH(3, v.s012);
    WIDTH(4, v.s0123);
    WIDTH(8, v.lo);
    WIDTH(16, v);
}

kernel void slips(int one)
{
    printf("%v4u %.1v2f\n", (uint4)(one, 2, 3, 4), (float2)(0.5f, 2));
    printf("%#v2hhx %d\n", (uint2)(0x1234, one), (short3)(one, -2, 3));
    printf("%d %ld\n", (long)one << 40, -one);
    printf("%.1f %d\n", one, one * 2.5f);
    printf("%d\n", one, 2.0f, "surplus");
}

kernel void empty(global int *result)
{
    *result = printf("") | printf("%s", "") | printf("%%s 5%% %d%%\n", 7);
}

constant char words[3][4] = {"one", "two", "six"};

kernel void strings(global const char *text, long stray)
{
    int i = get_global_id(0);
    constant char *maybe = i % 4 ? "tail" + i % 4 : 0;
    printf("%s %-4s|%s %.2s %s %s\n", i & 1 ? "odd" : "even", words[i % 3], maybe, text, text + i % 3,
           (global char *)stray);
}

kernel void long_strings(global const char *text)
{
    int i = get_global_id(0);
    printf("%.*s|%s\n", i, text, text + i);
}

kernel void pieces()
{
    int i = get_global_id(0);
    printf("%d:", i);
    for (int k = 0; k < i % 3; k++)
        printf(" x");
    if (i & 4)
        printf(" high\n");
    else
        printf(" low\n");
}

kernel void phases(int count)
{
    for (int phase = 0; phase < count; phase++) {
        printf("%zu,%zu,%zu ", get_group_id(0), get_group_id(1), get_group_id(2));
        printf("%d %zu,%zu\n", phase, get_local_id(0), get_local_id(1));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

__attribute__((noinline)) void report(int i)
{
    if (i % 5 == 0)
        printf("<%d>", i);
}

kernel void rarely(int step)
{
    int i = get_global_id(0);
    if (i % step == 0)
        report(i);
}

kernel void lines()
{
    printf("%07d\n", (int)get_global_id(0));
}

kernel void wide_lines()
{
    printf("%4000d\n", (int)get_global_id(0));
}

// The surplus arguments make each record large.
kernel void large_records(int count, long16 ballast)
{
    for (int k = 0; k < count; k++)
        printf("%d %d\n", (int)get_global_id(0), k, ballast, ballast, ballast, ballast);
}

kernel void tiny(float f, double d)
{
    printf("%.1f %.3e %.3e\n", f, 0x1p-149f, d);
}

kernel void crash(global volatile int *nowhere)
{
    printf("last words");
    *nowhere = 1;
}

void print_around_a_spin(global volatile int *go, int spinner)
{
    int id = (get_group_id(0) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    printf("a %d... done\n", id);
    barrier(CLK_LOCAL_MEM_FENCE);
    printf("b %d...", id);
    while (id == spinner && !*go) {}
    printf(" done\n");
}

kernel void spins(global volatile int *go, int spinner)
{
    print_around_a_spin(go, spinner);
}

// The spinner's neighbours in its SIMD thread have begun their lines, and later sub-groups finish theirs.
__attribute__((intel_reqd_sub_group_size(8))) kernel void spins_in_sub_groups(global volatile int *go, int spinner)
{
    print_around_a_spin(go, spinner);
}

kernel void computes(global uint *out, int first_slow, ulong trips)
{
    uint id = get_global_id(0), x = id;
    printf("a %d\n", id);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (ulong i = 0; i < (id < first_slow ? 0 : trips); i++)
        x = x * 1664525 + (x >> 15) + 1;
    printf("b %d\n", id < first_slow ? id : x);
    out[id] = x;
}
