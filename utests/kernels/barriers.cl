kernel void tree_reduction(global int *out, local int *part) {
    int l = get_local_id(0), size = get_local_size(0);
    part[l] = get_global_id(0);
    for (int stride = 1; stride < size; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l % (2 * stride) == 0 && l + stride < size)
            part[l] += part[l + stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = part[0];
}

kernel void prefix_sum(global int *out) {
    local int halves[2][256];
    local int *from = halves[0], *to = halves[1];
    int l = get_local_id(0);
    from[l] = l;
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[l] = from[l] + (l >= step ? from[l - step] : 0);
        local int *swap = from;
        from = to;
        to = swap;
    }
    out[get_global_id(0)] = from[l];
}

kernel void transpose_tiles(global int *out) {
    local int tile[6][7];
    int x = get_local_id(0), y = get_local_id(1), width = get_global_size(0);
    tile[y][x] = get_global_id(1) * width + get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 6 + y) * width + get_group_id(1) * 6 + x] = tile[x][y];
}

kernel void values_of_each_type_cross_a_barrier(global long *out, global const int *in) {
    int i = get_global_id(0), x = in[i];
    bool odd = x & 1;
    char small = x * 3;
    double wide = x * 0.5;
    float3 v = (float3)(x, 1, 2);
    int array[4] = {x, x + 1, x + 2, x + 3};
    int *chosen = array + x % 4;
    out[i] = -1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = odd + small + (long)(wide * 4) + (long)(v.x + v.z) + *chosen;
}

// The first sub-group computes the next uniform values while the later ones still need the previous.
kernel void uniform_values_change_between_barriers(global int *out, int n) {
    local int shared;
    int sum = 0, previous = 1;
    for (int k = 0; k < n; k++) {
        if (get_local_id(0) == get_local_size(0) - 1)
            shared = previous + k;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += previous;
        previous = shared;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}

kernel void loop_ends_on_a_local_flag(global int *out) {
    local int done;
    int l = get_local_id(0), rounds = 0;
    if (l == 0)
        done = 0;
    while (true) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == get_local_size(0) - 1 && rounds == get_group_id(0))
            done = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (done)
            break;
        rounds++;
    }
    out[get_global_id(0)] = rounds;
}

int take_from_next(local int *slots, int value) {
    barrier(CLK_LOCAL_MEM_FENCE);
    slots[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return slots[(get_local_id(0) + 1) % get_local_size(0)];
}

kernel void barriers_in_a_function_on_both_arms(global int *out, local int *slots) {
    int value = get_local_id(0);
    if (get_group_id(0) & 1)
        value = take_from_next(slots, take_from_next(slots, value));
    else
        value = -take_from_next(slots, value);
    out[get_global_id(0)] = value;
}

kernel void global_memory_through_a_barrier(global int *out) {
    size_t i = get_global_id(0), mirror = i - 2 * get_local_id(0) + get_local_size(0) - 1;
    out[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int seen = out[mirror];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = seen;
}

kernel void uniform_conditions_in_nested_loops(global int *out, int a, int b) {
    int before = 0, after = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 2; j++) {
            before++;
            if (a > i)
                barrier(CLK_LOCAL_MEM_FENCE);
            if (b > j)
                barrier(CLK_LOCAL_MEM_FENCE);
            after++;
        }
    }
    if (a != b)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] += before * 10 + after;
}

kernel void first_trip_of_a_divergent_loop(global int *out, local int *slots) {
    int l = get_local_id(0), sum = 0;
    slots[l] = l;
    for (volatile int k = 0; k <= l; k++) {
        if (k == 0)
            barrier(CLK_LOCAL_MEM_FENCE);
        sum += slots[get_local_size(0) - 1 - k];
    }
    out[get_global_id(0)] = sum;
}

// The condition comes from memory, so only at run time is it known to be the same for all.
kernel void condition_that_only_looks_divergent(global int *out, local int *slots, global const int *rounds) {
    int value = get_local_id(0);
    for (int k = 0; k < rounds[get_global_id(0)]; k++)
        value = take_from_next(slots, value);
    out[get_global_id(0)] = value;
}

kernel void between_compare_and_swap_loops(global int *out) {
    volatile local int count;
    if (get_local_id(0) == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int seen;
    do
        seen = count;
    while (atomic_cmpxchg(&count, seen, seen + 2) != seen);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count;
}

kernel void after_some_items_return(global int *out, int first, int end) {
    local int slots[64];
    int i = get_global_id(0), l = get_local_id(0);
    if (i < first || i >= end)
        return;
    slots[l] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = slots[l ^ 1];
}

kernel void reached_differently(global int *out) {
    int l = get_local_id(0);
    for (int k = 0; k < l % 3; k++)
        barrier(CLK_LOCAL_MEM_FENCE);
    if (l & 8)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = l;
}

kernel void large_private_array(global int *out, int n) {
    int big[8192], sum = 0, l = get_local_id(0);
    for (int k = 0; k < n; k++)
        big[k] = l + (k & 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < n; k++)
        sum += big[k * 7 % n];
    out[get_global_id(0)] = sum;
}

typedef struct {
    char tag;
    long value;
} Entry;

kernel void several_local_variables(global int *out, local short *argument) {
    local char bytes[3];
    local Entry entries[256];
    local float4 vector;
    int l = get_local_id(0), other = get_local_size(0) - 1 - l;
    if (l == 0) {
        bytes[0] = bytes[1] = bytes[2] = 5;
        vector = (float4)(get_group_id(0));
    }
    entries[l] = (Entry){l & 7, l * 10};
    argument[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bytes[l % 3] + entries[other].tag + entries[other].value + argument[other] + vector.w;
}

kernel void fill_local_memory(global int *out, local int *words, int count) {
    int l = get_local_id(0), sum = 0;
    for (int k = l; k < count; k += get_local_size(0))
        words[k] = get_group_id(0) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = count - 1 - l; k >= 0; k -= get_local_size(0))
        sum += words[k];
    out[get_global_id(0)] = sum;
}
