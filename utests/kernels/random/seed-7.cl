// global [16, 6] local [16, 2] offset []
kernel void run(global uint *out, global const uint *in, int n, uint u, ulong w, Argument argument) {
    size_t item = ((get_global_id(1) - get_global_offset(1))) * get_global_size(0) + (get_global_id(0) - get_global_offset(0));
    global uint *counters = out + 864;
    global uint *slots = (global uint *)out;
    LOCAL_VARIABLE uint shared[32], total; int member = (get_local_id(1)) * get_local_size(0) + get_local_id(0); shared[member] = item; if (member == 0) total = 0; BARRIER;
    uint trace = 1;
    float x0 = n, x1 = get_global_id(0);
    uint v1 = (uint)(max((uint)(n ^ n), (uint)((global const uint *)in)[((((int)get_group_id(0) - (int)get_group_id(0)) + (int)get_group_id(0)) + 1023)]));
    ushort v2 = (ushort)((ushort)in[(size_t)(n)] >> ((ushort)w & 31));
    ulong v3 = (ulong)v2;
    uint v4 = (uint)n;
    uint cell = 7;
    uint a5[3] = {3, 1};
    int i6 = 0;
    int i7 = 0;
    int i8 = 0;
    v4 += (ulong)(char)((uint)(char)((short)v3) + (char)w);
    { int base = (((((int)get_global_id(0) + (int)get_global_id(0)) + n) & 1)) * 2;
        argument.words[base + 1] = trace++;
        argument.words[base + 0] = trace++;
        argument.words[base + 1] = trace++;
    }
    v3 = (int)((int)((int)0xfdul >> 3) >> ((int)v3 & 31));
    if ((((int)get_global_id(0) * 3) + 2) >= 21) {
        a5[(size_t)(clamp(((n | (int)get_global_id(1)) ^ (int)get_global_id(1)), 0, 2))] ^= (ulong)(rotate((uint)(ulong)(add_sat((uint)(ulong)v3, (uint)(ulong)shared[(size_t)((((int)get_group_id(1) >> 2) * ((int)get_group_id(1) + (int)get_group_id(0))))])), (uint)(ulong)((uint)v1)));
    } else {
        trace = trace * 31 + (uint)((uint)(uint)0x7ul * (uint)(n & -32));
        argument.words[(uint)0x92f01392158ab69aul % 4] = (uint)0x80ul;
    }
    for (i6 = 0; i6 < (int)((uint)(add_sat((uint)(uint)in[(((n - (int)get_group_id(0)) * min(n, n)) + -9)], (uint)(uint)n)) % 6); i6++) {
        if (((int)(uchar)((int)get_group_id(0) + 254) >> 2) > 40) {
            argument.words[(((i6 * 0) - ((int)get_local_id(0) * 2 + n)) & 3)] = (ushort)((int)bounded(((x0 < x0 ? x1 : -x0) + bounded((float)(int)v4))));
            for (i7 = 0; i7 < (int)((uint)in[(n)] % 6); i7++) {
                v1 += (ulong)(uchar)((ushort)i6);
                a5[(size_t)(clamp((int)(uchar)(((int)get_group_id(1) | i7) + 252), 0, 2))] = (short)((uint)(short)u - (short)((uint)u));
                v1 ^= (uint)u;
            }
            for (i8 = 0; i8 < (int)((uint)((uint)(uint)u << ((uint)u & 31)) % 6); i8++) {
                x0 = bounded(((x0 < x1 ? x0 : -x1) + x0));
                argument.words[(size_t)((((int)get_global_id(0) & 3) * 16 + (int)get_local_id(0)) & 3)] = (uint)((uint)(uint)(((int)get_group_id(1) % 3 != 1) ? (uint)in[(uint)((((int)get_group_id(0) + 5) + ((int)get_group_id(1) - n)) + 1019)] : (uint)v1) - (uint)((uint)v4 / 3));
                a5[(clamp(((int)get_local_id(0) | (i8 | i7)), 0, 2))] = (short)((short)((short)v2 & (short)v3) ^ (short)(((int)get_global_id(0) % 2 != 1) ? (short)0xa3aabf7578b5c7e2ul : (short)v2));
            }
        }
        cell = (uint)v3;
        x0 = bounded(((x1 + x0) < bounded((float)(uint)in[(size_t)(((n + n) + 2) + -8)]) ? x1 : -bounded((float)(uint)in[(size_t)(((n + n) + 2) + -8)])));
    }
    if (((int)get_group_id(0) / 4 * 4 + (n + 6) % 4) >= -3) {
        if (((long)(popcount((uint)(long)v4) + (n % 5 <= 1)) & 1) == 0) {
            if (((int)((uint)(int)v2 << ((int)in[(uint)((int)get_group_id(0) + 0)] & 31)) & 1) == 0) {
                trace = trace * 31 + (uint)((uint)(uint)((uint)w ^ (uint)v3) + (uint)((uint)(uint)n + (uint)v3));
                { uint sent = (uint)((uint)(uint)((uint)0x0ul ^ (uint)(n + n)) - (uint)((n % 2 != 1) ? (uint)(n & 15) : (uint)w)); BARRIER; shared[member] = sent; BARRIER; }
            } else {
                trace = trace * 31 + (uint)(((n > 3) || ((int)get_local_id(1) >= 0)) ? (uint)((uint)(uint)v2 << ((uint)in[(size_t)(((n - n) - ((n > 3) ? n : n)) + 3)] & 31)) : (uint)((n != 0) ? (uint)((global const uint *)in)[(n + -3)] : (uint)shared[((int)get_group_id(1) + 29)]));
                switch ((uint)(clamp((((n >= 0) ? i7 : n) / 8 * 8 + ((int)get_group_id(0) + (int)get_group_id(1)) % 8), 0, 5))) {
                    case 1:;
                    trace = trace * 31 + (uint)((uint)((i8 > 5) ? (uint)((global const uint *)in)[(i8 + 1017)] : (uint)u) % DIVISOR(uint, (uint)((uint)(uint)((global const uint *)in)[(((n + n) - (n / 4 * 4 + n % 4)) + 1009)] + (uint)v4)));
                    break;
                    case 3:;
                    if (((ushort)u & 2) == 0) { out[768 + item] = trace; return; }
                    break;
                }
            }
            v1 ^= (char)in[((((int)get_group_id(0) ^ (int)get_group_id(0)) * (i6 >> 3)))];
            { uint sent = (uint)((uint)(uint)((uint)w % 1) << ((uint)((uint)w & (uint)(int)(char)((int)get_global_id(0) + 127)) & 31)); BARRIER; shared[member] = sent; BARRIER; }
        }
        trace = trace * 31 + (uint)v3;
        trace = trace * 31 + (uint)total;
        a5[(uint)n % 3] = (uchar)((uchar)((int)get_global_id(0) + (int)get_group_id(1)) | (uchar)v4);
    }
    trace += (uint)(int)x0 * 3 + (int)x1;
    trace = trace * 31 + (uint)u + (uint)((ulong)u >> 32);
    for (int j = 0; j < 4; j++) trace = trace * 31 + (uint)argument.words[j] + (uint)((ulong)argument.words[j] >> 32);
    trace = trace * 31 + (uint)v1 + (uint)((ulong)v1 >> 32);
    trace = trace * 31 + (uint)v2 + (uint)((ulong)v2 >> 32);
    trace = trace * 31 + (uint)v3 + (uint)((ulong)v3 >> 32);
    trace = trace * 31 + (uint)v4 + (uint)((ulong)v4 >> 32);
    trace = trace * 31 + (uint)cell + (uint)((ulong)cell >> 32);
    for (int j = 0; j < 3; j++) trace = trace * 31 + (uint)a5[j] + (uint)((ulong)a5[j] >> 32);
    out[768 + item] = trace;
}
