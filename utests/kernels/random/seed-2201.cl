// global [32] local [1] offset []
__attribute__((noinline)) uint first(global const uint *in, int n, uint a, long b, uint *result) {
    uint trace = 1;
    int v1 = (int)((uchar)in[(((int)get_local_size(0) + (4 - (int)get_group_id(0))) + 26)]);
    int v2 = (int)((int)((global const uchar *)in)[(size_t)((int)get_global_size(0))] ^ (int)((global const uchar *)in)[(uint)in[((n & -64) + 0)] % 4096]);
    ushort v3 = (ushort)((ushort)v1 ^ (ushort)((global const uchar *)in)[(size_t)(((((int)get_global_size(0) == 32) ? (int)get_group_id(0) : n) * 5) + 0)]);
    uint v4 = (uint)((uint)in[(size_t)(((n - n) & 31))]);
    long v5 = (long)((long)in[(((int)(uchar)((int)get_global_size(0) + 250) + (int)(uchar)((int)get_global_size(0) + 254)))] / DIVISOR(long, (long)v2));
    uint cell = 7;
    char a6[4] = {3, 1};
    uint a7[2] = {0};
    uint4 q0 = UINT4(1, 2, 3, n), q1 = UINT4(get_global_id(0), 5, 6, 7);
    int i8 = 0;
    int i9 = 0;
    v1 = (ushort)((uint)(ushort)((ushort)v5 % 3) + (ushort)(popcount((uint)(ushort)(n & 1)) + (4 < 0)));
    for (i8 = 0; i8 < 3; i8++) {
        i9 = 0; if (((int)((int)get_global_id(0) >> 2) & 2) == 0) goto inside10; for (; i9 < (int)((uint)((uint)a6[(uint)(((i8 - n) * 0))] & (uint)0x0ul) % 6); i9++) {
            a ^= (int)n;
            inside10:;
            trace = trace * 31 + (uint)((((int)get_local_id(0) != 0) && (i8 % 5 == 1)) ? (uint)((int)(int)get_local_id(0)) : (uint)(max((uint)v3, (uint)v5)));
        }
        v2 = (char)v2;
    }
    trace = trace * 31 + (uint)a + (uint)((ulong)a >> 32);
    trace = trace * 31 + (uint)b + (uint)((ulong)b >> 32);
    trace = trace * 31 + (uint)(*result) + (uint)((ulong)(*result) >> 32);
    trace = trace * 31 + (uint)v1 + (uint)((ulong)v1 >> 32);
    trace = trace * 31 + (uint)v2 + (uint)((ulong)v2 >> 32);
    trace = trace * 31 + (uint)v3 + (uint)((ulong)v3 >> 32);
    trace = trace * 31 + (uint)v4 + (uint)((ulong)v4 >> 32);
    trace = trace * 31 + (uint)v5 + (uint)((ulong)v5 >> 32);
    trace = trace * 31 + (uint)cell + (uint)((ulong)cell >> 32);
    for (int j = 0; j < 4; j++) trace = trace * 31 + (uint)a6[j] + (uint)((ulong)a6[j] >> 32);
    for (int j = 0; j < 2; j++) trace = trace * 31 + (uint)a7[j] + (uint)((ulong)a7[j] >> 32);
    for (int j = 0; j < 4; j++) trace = trace * 31 + (uint)q0[j] + (uint)((ulong)q0[j] >> 32);
    for (int j = 0; j < 4; j++) trace = trace * 31 + (uint)q1[j] + (uint)((ulong)q1[j] >> 32);
    return trace;
}
kernel void run(global uint *out, global const uint *in, int n, uint u, ulong w, Argument argument) {
    size_t item = (get_global_id(0) - get_global_offset(0));
    global uint *counters = out + 288;
    global char *slots = (global char *)out;
    LOCAL_VARIABLE uint shared[1], total; int member = get_local_id(0); shared[member] = item; if (member == 0) total = 0; BARRIER;
    uint trace = 1;
    float x0 = n, x1 = get_global_id(0);
    char v1 = (char)((uint)(char)in[(size_t)(((n + (int)get_global_size(0)) + 1))] * (char)argument.words[(clamp((min((int)get_local_id(0), 4) + (((int)get_local_size(0) < 0) ? (int)get_global_size(0) : (int)get_local_size(0))), 0, 3))]);
    short v2 = (short)((short)((int)get_group_id(0) + (int)get_global_id(0)) ^ (short)argument.words[((((int)get_group_id(0) + (int)get_global_id(0)) * ((int)get_local_id(0) * 64 + n)) & 3)]);
    char v3 = (char)(add_sat((uint)(char)u, (uint)(char)u));
    ushort v4 = (ushort)((ushort)w | (ushort)v1);
    uchar v5 = (uchar)((uint)(uchar)slots[((uint)(clamp((((int)get_local_size(0) + n) ^ (n * 0)), 0, 0))) * 32 + item] + (uchar)((global const ulong *)in)[(size_t)((int)get_group_id(0) + 480)]);
    uint cell = 7;
    uint a6[16]; for (int k = 0; k < 16; k++) a6[k] = (uint)((int)get_global_id(0) & 31) + k;
    uint *p = &cell;
    int i7 = 0;
    { int base = (((((int)get_local_id(0) + 6) >> 5) + 0)) * 9;
        trace = trace * 5 + (uint)((global const ulong *)in)[base + 5];
        trace = trace * 5 + (uint)((global const ulong *)in)[base + 0];
        trace = trace * 5 + (uint)((global const ulong *)in)[base + 6];
        trace = trace * 5 + (uint)((global const ulong *)in)[base + 7];
        trace = trace * 5 + (uint)((global const ulong *)in)[base + 4];
        trace = trace * 5 + (uint)((global const ulong *)in)[base + 6];
    }
    x1 = bounded(((x0 * bounded((float)(short)v4)) < bounded((float)(uint)u) ? x0 : -bounded((float)(uint)u)));
    if (((int)get_group_id(0) % 5 < 1) && ((n * (int)get_global_size(0)) < 96)) {
        for (i7 = n; i7 > 0; i7--) {
            p = &cell;
            if (((int)(int)get_global_size(0) & 3) == 0) continue;
            { uint returned = first(in, n, (short)((short)shared[(uint)(((n & 3) * 16 + (i7 & -64)) & 0)] / 8), (uint)((uint)(uint)v4 + (uint)((global const ulong *)in)[(uint)u % 512]), &cell); trace += returned; }
        }
        if ((uint)argument.words[((uint)(((int)get_group_id(0) & -4) + 3) % 4)] <= (uint)u) {
            if (((int)((int)u ^ (int)(0 + i7)) & 2) == 0) {
                cell += (ulong)(int)((int)((uint)(int)0x2ul + (int)v5) & (int)((int)bounded(((x1 - x1) - bounded((float)(uint)in[(((i7 + (int)get_group_id(0)) | (((int)get_group_id(0) % 4 == 1) ? i7 : (int)get_local_size(0))) + 960)])))));
            }
            if ((uint)(((int)get_group_id(0) == 0) ? (uint)argument.words[(uint)(((i7 | (int)get_global_size(0)) + (i7 - n)) & 3)] : (uint)total) <= (uint)w) {
                if (((int)get_local_size(0) % 4 == 1) ^ (5 % 4 >= 1)) {
                    x1 = bounded(((bounded((float)(long)((global const ulong *)in)[(size_t)((int)get_group_id(0))]) < x1 ? bounded((float)(uint)(i7 - n)) : -x1) * bounded((float)(short)v3)));
                    { int base = ((((i7 + n) + ((int)get_local_size(0) * 1)) + -4)) * 9;
                        trace = trace * 5 + (uint)((global const ulong *)in)[base + 6];
                        trace = trace * 5 + (uint)((global const ulong *)in)[base + 8];
                    }
                    v1 = (short)((uint)(short)0x8000ul << ((short)(int)get_group_id(0) & 31));
                    slots[((uint)((uint)((int)get_local_id(0) / 4 * 4 + (int)(char)((int)get_global_id(0) + 125) % 4) % 1)) * 32 + item] ^= (uint)((uint)in[(uint)shared[(size_t)((uint)(i7 + (int)(char)((int)get_group_id(0) + 124)) % 1)] % 1024] ^ (uint)((uint)(uint)((global const ulong *)in)[(uint)(((int)(uchar)((int)get_global_id(0) + 249) - (n - i7)) + 253)] + (uint)0x7ul));
                }
                v4 += (ulong)(short)((uint)(short)((short)v3 >> 7) << ((short)cell & 31));
            } else {
                trace = trace * 31 + (uint)((uint)(uint)((uint)(uint)argument.words[(size_t)((uint)(((int)get_group_id(0) & 31) - (n + n)) % 4)] * (uint)shared[((((int)get_local_id(0) * 0) + 0) + 0)]) << ((uint)(popcount((uint)(uint)v3) + ((int)get_global_size(0) % 5 <= 1)) & 31));
            }
            trace = trace * 31 + (uint)((uint)(uint)((uchar)min(i7, (int)get_local_size(0))) + (uint)((uint)total & (uint)total));
        } else {
            (*p) ^= (int)((((short)u & 1) == 0) ? (int)(((int)get_global_id(0) == 21) ? (int)v2 : (int)0x6ul) : (int)((int)argument.words[(i7 & 3)]));
        }
        v4 = (int)((int)((uint)(int)argument.words[((int)get_global_size(0) + -29)] - (int)u) / DIVISOR(int, (int)((uint)(int)min((int)get_local_size(0), (int)get_local_size(0)) * (int)in[(((int)(char)(i7 + 125) + (0 + n)) + 125)])));
        trace = trace * 31 + (uint)((uint)((uint)(uint)(n + (int)get_local_size(0)) + (uint)in[((((int)get_global_size(0) | (int)get_local_size(0)) + n))]) % DIVISOR(uint, (uint)((global const ulong *)in)[(uint)((((int)get_local_size(0) - (int)get_global_size(0)) * 64 + (int)get_local_size(0)) + 1983)]));
    } else {
        slots[((uint)((((int)get_local_size(0) - (int)get_global_size(0)) + ((int)get_global_size(0) * 3)) + -65)) * 32 + item] = (uint)((uint)(uint)in[(((i7 & 7) * (5 + (int)get_group_id(0))))] - (uint)((uchar)cell));
    }
    trace += (uint)(int)x0 * 3 + (int)x1;
    trace = trace * 31 + (uint)u + (uint)((ulong)u >> 32);
    trace = trace * 31 + (uint)v1 + (uint)((ulong)v1 >> 32);
    trace = trace * 31 + (uint)v2 + (uint)((ulong)v2 >> 32);
    trace = trace * 31 + (uint)v3 + (uint)((ulong)v3 >> 32);
    trace = trace * 31 + (uint)v4 + (uint)((ulong)v4 >> 32);
    trace = trace * 31 + (uint)v5 + (uint)((ulong)v5 >> 32);
    trace = trace * 31 + (uint)cell + (uint)((ulong)cell >> 32);
    for (int j = 0; j < 16; j++) trace = trace * 31 + (uint)a6[j] + (uint)((ulong)a6[j] >> 32);
    trace = trace * 31 + (uint)(*p) + (uint)((ulong)(*p) >> 32);
    out[256 + item] = trace;
}
