// cruller run examples/hello.cl --global 8 --local 4
//
// Each work-group adds up its items' squares in local memory. Lines come out in the order of the work-items.
kernel void hello(local int *squares) {
    int id = get_global_id(0), group = get_group_id(0), member = get_local_id(0);
    squares[member] = id * id;
    printf("Hello from work-item %d of group %d\n", id, group);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (member == 0) {
        int sum = 0;
        for (size_t i = 0; i < get_local_size(0); i++)
            sum += squares[i];
        printf("The squares of group %d add up to %d\n", group, sum);
    }
}
