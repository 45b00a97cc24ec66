// The fuzzer's SPIR-V starts from this, which has one of each kind of instruction.
typedef struct { char tag; float2 pair; } Cell;
constant Cell cells[2] = {{1, (float2)(2, 3)}, {4, (float2)(5, 6)}};

float weigh(Cell cell, const int *count) { return cell.tag * exp(cell.pair.y) / *count; }

kernel void run(global float4 *out, local int *tile, read_only image2d_t image, int count) {
    size_t id = get_global_id(0);
    int turns[3] = {7, 8, 9};
    tile[id] = atomic_add(tile, turns[id % 3]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < count; i++) {
        switch (tile[i]) {
        case 1: out[id].yx = weigh(cells[i], &count); break;
        case 2: out[id] += read_imagef(image, (int2)(i, 0)); break;
        default: printf("%d\n", work_group_reduce_max(i));
        }
    }
}
