// options: -cl-std=CL3.0

// Each item sends its value, or receives one. A status is 0 for success.
kernel void put(global int *status, write_only pipe int p, int first) {
    int value = first + get_global_id(0);
    status[get_global_id(0)] = write_pipe(p, &value);
}

kernel void take(global int *out, read_only pipe int p) {
    global int *place = &out[get_global_id(0)];
    if (read_pipe(p, place) < 0) *place = -1;
}

kernel void sizes(global uint4 *out, read_only pipe int in, write_only pipe int other) {
    *out = (uint4)(get_pipe_num_packets(in), get_pipe_max_packets(in), get_pipe_num_packets(other),
                   get_pipe_max_packets(other));
}

// Item `id` sends a run of `1 + id % 3` packets, the last first.
kernel void put_runs(global int *status, write_only pipe int p) {
    int id = get_global_id(0), length = 1 + id % 3;
    reserve_id_t run = reserve_write_pipe(p, length);
    status[id] = is_valid_reserve_id(run) ? 0 : -1;
    if (!is_valid_reserve_id(run)) return;
    for (int index = length - 1; index >= 0; index--) {
        int value = 4 * id + index;
        status[id] |= write_pipe(p, run, index, &value);
    }
    commit_write_pipe(p, run);
}

kernel void take_all(global int *out, read_only pipe int p, uint count) {
    reserve_id_t all = reserve_read_pipe(p, count);
    for (uint index = 0; index < count; index++) read_pipe(p, all, index, &out[index]);
    commit_read_pipe(p, all);
}

typedef struct {
    char tag;
    short values[3];
} Packet;

#define BY_GROUP(group, size, index)                                           \
    kernel void put_by_##group(global int *sizes, write_only pipe Packet p) {  \
        int id = get_global_id(0);                                             \
        Packet packet = {index, {id, -id, size}};                              \
        reserve_id_t run = group##_reserve_write_pipe(p, size);                \
        if (is_valid_reserve_id(run)) {                                        \
            sizes[id] = size + write_pipe(p, run, index, &packet);             \
            group##_commit_write_pipe(p, run);                                 \
        }                                                                      \
    }                                                                          \
    kernel void take_by_##group(global Packet *out, read_only pipe Packet p) { \
        reserve_id_t run = group##_reserve_read_pipe(p, size);                 \
        if (is_valid_reserve_id(run)) {                                        \
            read_pipe(p, run, index, &out[get_global_id(0)]);                  \
            group##_commit_read_pipe(p, run);                                  \
        }                                                                      \
    }
BY_GROUP(work_group, get_local_size(0), get_local_id(0))
BY_GROUP(sub_group, get_sub_group_size(), get_sub_group_local_id())

// The pipe has room for four packets of four bytes.
kernel void misuse(global int8 *out, write_only pipe int p, write_only pipe long wide) {
    int value = 1;
    long large = 1;
    reserve_id_t none = CLK_NULL_RESERVE_ID, two = reserve_write_pipe(p, 2);
    *out = (int8)(is_valid_reserve_id(none), write_pipe(p, none, 0, &value), write_pipe(p, two, 2, &value),
                  is_valid_reserve_id(reserve_write_pipe(p, 3)), is_valid_reserve_id(reserve_write_pipe(p, -1)),
                  is_valid_reserve_id(reserve_write_pipe(p, 0)), write_pipe(wide, &large), is_valid_reserve_id(two));
    commit_write_pipe(p, two);
}
