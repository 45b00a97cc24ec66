size_t position(void) {
    size_t place = 0;
    for (int d = 2; d >= 0; d--)
        place = place * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    return place;
}

#define EACH_DIMENSION(query) query(0), query(1), query(2)

// Adds to its record, so that a work-item that runs twice shows.
kernel void identify(global ulong16 *out) {
    out[position()] += (ulong16)(EACH_DIMENSION(get_global_id), EACH_DIMENSION(get_local_id),
                                 EACH_DIMENSION(get_group_id), EACH_DIMENSION(get_local_size),
                                 EACH_DIMENSION(get_num_groups), get_work_dim());
}

kernel void count_visits(global int *out) {
    out[position()] += 1;
}

kernel void mirror_the_group(global int *out, local int *slots) {
    size_t size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    size_t l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    slots[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[position()] = slots[size - 1 - l];
}

// A row's values are uniform only while a SIMD thread stays within one row.
kernel void loop_by_row(global int *out) {
    int sum = 0;
    for (int k = 0; k <= get_global_id(1) % 5; k++)
        sum += get_global_id(0) + k;
    out[position()] = sum;
}

kernel void truncated_id(global long *out) {
    int id = get_global_id(0);
    out[position()] = id;
}

__attribute__((reqd_work_group_size(3, 5, 1)))
kernel void required_size(global int *out) {
    out[position()] = get_local_id(0) * 10 + get_local_id(1);
}
