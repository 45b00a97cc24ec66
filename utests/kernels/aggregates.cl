kernel void array_with_varying_index(global int *out, int n) {
    int i = get_global_id(0), squares[40];
    for (int k = 0; k < n; k++)
        squares[k] = k * k + i;
    squares[i % n] = -1;
    out[i] = squares[i * 7 % n] + squares[n - 1];
}

kernel void insertion_sort(global int *out) {
    int i = get_global_id(0), count = i % 9 + 1;
    short sorted[9];
    for (int k = 0; k < count; k++) {
        int value = (i + k * 31) * 17 % 23, at = k;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    out[i] = sorted[count / 2];
}

kernel void initialised_arrays(global int *out) {
    int i = get_global_id(0), zeros[50] = {0}, primes[2][3] = {{2, 3, 5}, {7, 11, 13}};
    char text[] = "cruller";
    zeros[i % 50] = 1000;
    primes[i & 1][1] += 100;
    out[i] = zeros[i * 3 % 50] + primes[i / 2 & 1][i % 3] + text[i % 8];
}

kernel void pointer_into_either_array(global int *out) {
    int i = get_global_id(0), a[4] = {1, 2, 3, 4}, b[6] = {10, 20, 30, 40, 50, 60};
    int *p = i % 3 ? a + 1 : b + 2;
    for (int *end = p + i % 4; p != end; p++)
        *p = 0;
    out[i] = a[0] + a[1] + a[2] + a[3] + b[2] + b[3] + b[4] + b[5];
}

kernel void array_seen_as_other_types(global uint *out) {
    uint i = get_global_id(0);
    union {
        uint words[4];
        uchar bytes[16];
        ulong2 pair;
    } view;
    view.pair = (ulong2)(0x0706050403020100, 0x0f0e0d0c0b0a0908);
    view.bytes[i % 16] = 0xff;
    out[i] = view.words[i % 3];
}

typedef struct Node {
    char tag;
    long value;
    struct Node *next;
} Node;

kernel void linked_list_in_private_memory(global int *out) {
    int i = get_global_id(0), sum = 0;
    Node nodes[5];
    for (int k = 0; k < 5; k++)
        nodes[k] = (Node){k, i * k, k < 4 ? &nodes[k + 1] : 0};
    for (Node *node = &nodes[i % 5]; node; node = node->next)
        sum += node->tag + node->value;
    out[i] = sum;
}

typedef struct {
    int id;
    int samples[12];
    int2 range;
} Record;

kernel void struct_copies(global int *out, global const Record *in) {
    int i = get_global_id(0);
    Record records[2] = {in[i], in[0]};
    records[i & 1].samples[i % 12] = -5;
    Record chosen = records[i / 2 & 1];
    out[i] = chosen.id + chosen.samples[i % 12] + chosen.range.y;
}

kernel void reads_a_struct_argument(global int *out, char before, Record record, char after) {
    int i = get_global_id(0);
    out[i] = before + record.samples[i % 12] + record.range.y + after;
}

kernel void writes_to_a_struct_argument(global int *out, Record record) {
    int i = get_global_id(0), sum = 0;
    record.id += i;
    if (i & 1)
        record.samples[i % 12] = 1000;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 12; k++)
        sum += record.samples[k];
    out[i] = sum + record.id;
}

typedef struct __attribute__((packed)) {
    uchar tag;
    uint word;
    ushort half_word;
    ulong wide;
} Packed;

kernel void packed_fields(global Packed *items, Packed step) {
    global Packed *item = &items[get_global_id(0)];
    item->word += step.word;
    item->wide ^= step.wide + item->half_word;
}

typedef struct __attribute__((packed)) {
    uint value;
} Unaligned;

kernel void unaligned_words(global uint *out, global const uchar *bytes) {
    size_t i = get_global_id(0);
    out[i] = ((global const Unaligned *)(bytes + i))->value ^ ((global const Unaligned *)(bytes + 1))->value;
}

typedef struct {
    short key;
    constant char *name;
} Named;

constant char first_name[] = "abc", second_name[] = "xyz";
constant Named named[] = {{7, first_name}, {9, second_name + 1}};
constant float4 corners[] = {(float4)(1, 2, 3, 4), (float4)(5, 6, 7, 8)};

kernel void constant_data_with_pointers(global int *out) {
    int i = get_global_id(0);
    out[i] = named[i & 1].key * 1000 + named[i & 1].name[i / 2 & 1] + (int)corners[i % 3 == 0].z;
}

kernel void over_aligned_private_array(global int *out) {
    int i = get_global_id(0);
    volatile char pad[3] = {1, 2, 3};
    volatile char block[5] __attribute__((aligned(128)));
    volatile size_t address = (size_t)block;
    block[i % 5] = pad[i % 3];
    out[i] = address % 128 + block[i % 5];
}
