// Gives the length of each vector, slowly. docs/profiling.md finds out why.
//
// cruller run examples/lengths.cl --profile --global 65536 --show 2 vectors=1:16777216 size=256

float root(float x) {
    float y = x;
    for (int i = 0; i < 20; i++)
        y = 0.5f * (y + x / y);
    return y;
}

kernel void lengths(global float *out, global const float *vectors, int size) {
    int id = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < size && sum < 1e6f; i++) {
        float x = vectors[id * size + i];
        sum += x * x;
    }
    out[id] = root(sum);
}
