// options: -cl-std=CL3.0

kernel void copy(global int *to, global const int *from, int shift) {
    int i = get_global_id(0);
    int value = from[i + shift];
    to[i] = value + 1;
}

kernel void through(global int *global *targets, int index) {
    targets[0][index] += 1 + get_global_id(0);
}

constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void paint(write_only image2d_t plane, write_only image1d_array_t rows, read_only image3d_t cube) {
    int i = get_global_id(0);
    int4 value = read_imagei(cube, (int4)(0, 1, i, 0));
    value += read_imagei(cube, border, (int4)(-5));
    write_imagei(plane, (int2)(i, 1), value);
    write_imagei(rows, (int2)(1, i), value);
}

global int counts[4];

kernel void count(int distinct) { counts[get_global_id(0) % distinct] += 1 + get_global_id(0); }

#ifdef __opencl_c_pipes
kernel void send(global int *from, write_only pipe int packets) { write_pipe(packets, from + get_global_id(0)); }

kernel void receive(global int *to, read_only pipe int packets) {
    int value;
    read_pipe(packets, &value);
    to[get_global_id(0)] = value;
}
#endif
