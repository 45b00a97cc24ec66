// clang's extensions that other runtimes accept: `asm` with no instruction, and aliases.

kernel void empty_asm(global int *out) {
    int id = get_global_id(0), copy, in_memory = 1, either = 2;
    float4 vector = id;
    global int *own = out + id;
    __asm__("");
    __asm__ volatile(" \n\t# a comment" ::: "memory");
    __asm__ volatile("" : "+r"(id), "+r"(vector), "+r"(own));
    __asm__("" : "=r"(copy) : "r"(own), "0"(id + 1));
    __asm__ volatile("" : "+m"(in_memory), "+g"(either) : "i"(3), "m"(*own));
    long wide;
    __asm__("" : "=r"(wide) : "0"(id));
    int through_memory;
    __asm__("" : "=g"(through_memory) : "0"(id));
    __asm__ goto("" : "+r"(copy)::: skipped);
    *own = copy + (int)vector.w + in_memory + either + (int)wide + through_memory;
skipped:;
}

// Without the statement, relaxed math would cancel `big`.
kernel void rounded_sum(global float *out, float big) {
#pragma clang fp reassociate(on)
    float sum = get_global_id(0) * 0.25f + big;
    __asm__("" : "+r"(sum));
    out[get_global_id(0)] = sum - big;
}

static int triple(int x) { return 3 * x; }
int thrice(int x) __attribute__((alias("triple")));
int also_thrice(int x) __attribute__((weak, alias("thrice")));
int square(int x) { return x * x; }
int labelled(int x) __asm__("square");
constant int table[2] = {10, 20};
extern constant int same_table[2] __attribute__((alias("table")));

kernel void aliases(global int *out) {
    int id = get_global_id(0);
    out[id] = thrice(id) + also_thrice(1) + labelled(id) + same_table[id & 1];
}

kernel void same_kernel(global int *out) __attribute__((alias("aliases")));
kernel void calls_same_kernel(global int *out) { same_kernel(out); }
