// global [57] local [3] offset []
kernel void run(global uint *out, global const uint *in, int n, uint u, ulong w, Argument argument) {
    size_t item = (get_global_id(0) - get_global_offset(0));
    global uint *counters = out + 513;
    global uchar *slots = (global uchar *)out;
    LOCAL_VARIABLE uint shared[3], total; int member = get_local_id(0); shared[member] = item; if (member == 0) total = 0; BARRIER;
    uint trace = 1;
    int v1 = (int)(max((int)w, (int)((global const short *)in)[(uint)(((n - n) | (n + n)) + 0)]));
    uint v2 = (uint)((uint)shared[(uint)(clamp(max((int)(uchar)((int)get_local_id(0) + 253), (int)get_group_id(0)), 0, 2))] & (uint)total);
    short v3 = (short)((uint)(short)((global const short *)in)[(size_t)((((int)get_group_id(0) + n) >> 6))] + (short)argument.words[(uint)((int)get_group_id(0) & 3)]);
    int v4 = (int)(popcount((uint)(int)in[(uint)(((n + (int)get_group_id(0)) + (((int)get_group_id(0) != 15) ? (int)get_group_id(0) : n)) + -3)]) + ((int)get_global_id(0) % 3 != 1));
    char v5 = (char)((uint)(char)((global const short *)in)[(uint)argument.words[(clamp((((int)get_group_id(0) / 8 * 8 + 3 % 8) & 15), 0, 3))] % 2048] - (char)shared[(uint)u % 3]);
    ushort v6 = (ushort)((ushort)0xfffffffffffffffful >> ((ushort)v4 & 31));
    uint cell = 7;
    uint a7[2] = {0};
    Record r[3] = {{1, {2, 3, n}, 5, 6}, {get_global_id(0)}};
    Overlay o = {{n, get_global_id(0)}};
    uint *p = &cell;
    int i9 = 0;
    int i10 = 0;
    { int base = ((size_t)((int)get_global_id(0) & 0)) * 3;
        trace = trace * 5 + (uint)r[base + 2].c;
        trace = trace * 5 + (uint)r[base + 0].c;
        trace = trace * 5 + (uint)r[base + 2].c;
        r[base + 2].c = trace++;
    }
    BARRIER;
    {
        r[((uint)(int)get_global_id(0) % 3)].c = (uint)v3;
        { int base = ((uint)(*p) % 1) * 2;
            o.wide[base + 1] = trace++;
            o.wide[base + 1] = trace++;
            o.wide[base + 1] = trace++;
        }
        if ((int)get_group_id(0) % 5 >= 1) goto after8;
        for (i9 = 0; i9 < (int)((uint)((uint)((global const short *)in)[(uint)(3)] % 10) % 6); i9++) {
            r[(size_t)((((int)get_global_id(0) * 64 + n) >> 1) & 1)].b[(uint)v6 % 3] ^= (ushort)((uint)(ushort)shared[(n + -3)] + (ushort)shared[(size_t)(clamp((int)get_global_id(0), 0, 2))]);
            o.bytes[((uint)(max((int)get_local_id(0), (int)get_local_id(0)) ^ (int)get_group_id(0)) % 16)] ^= (int)((uint)(int)((uint)(int)in[(uint)in[(uint)shared[(uint)total % 3] % 1024] % 1024] - (int)r[(size_t)((uint)(max(i9, n) + (n * 1)) % 3)].b[((((int)get_local_id(0) + (int)get_local_id(0)) + 1) & 1)]) - (int)((uint)(int)r[((((int)get_group_id(0) - i9) + 2) & 1)].b[(size_t)(clamp((((int)get_global_id(0) & 3) * i9), 0, 2))] - (int)shared[((uint)(int)get_group_id(0) % 3)]));
            i10 = 0; {
                if ((uint)(int)get_group_id(0) <= (uint)v1) if (i10 < 5) { i10++; goto web13; }
                web11:;
                v4 = (long)((long)((uint)shared[(clamp(min(n, ((int)get_group_id(0) * 5)), 0, 2))]) % 31);
                if (((uint)argument.words[(uint)0xfful % 4] & 2) == 0) if (i10 < 5) { i10++; goto web14; }
                web12:;
                {
                    trace = trace * 31 + (uint)(popcount((uint)(uint)0x80ul) + (n >= 0));
                    { int base = ((uint)0xfffffffffffffffful % 1) * 2;
                        o.wide[base + 0] = trace++;
                        trace = trace * 5 + (uint)o.wide[base + 1];
                    }
                    slots[item * 2 + ((uint)((((int)get_group_id(0) * 32 + (int)get_local_id(0)) + ((n > 3) ? n : n)) & 1))] = (int)(min((int)v4, (int)((uint)(int)((global const short *)in)[(uint)((int)get_global_id(0))] + (int)total)));
                    if ((n == 3) || (n % 4 != 1)) goto after15;
                    {
                        v3 += (ulong)(int)((uint)(int)(max((int)in[(((n > 0) ? (n - n) : n) + 1020)], (int)((int)get_group_id(0) + (int)get_group_id(0)))) * (int)((int)0xfffful >> ((int)argument.words[((uint)i10 % 4)] & 31)));
                        r[(size_t)((uint)i9 % 3)].d = (int)(popcount((uint)(int)((int)total % DIVISOR(int, (int)((global const short *)in)[(n + -3)]))) + ((int)get_group_id(0) == 15));
                        trace = trace * 31 + (uint)(add_sat((uint)(uint)((uint)(uint)w + (uint)((global const short *)in)[((((int)get_group_id(0) + 6) * n))]), (uint)(uint)((uint)(uint)argument.words[((((int)get_group_id(0) * 5) + (int)(char)((int)get_group_id(0) + 127)) & 3)] + (uint)w)));
                        trace = trace * 31 + (uint)((uint)(uint)v1 + (uint)(clz((uint)(uint)a7[(size_t)(clamp((int)(uchar)(((int)get_local_id(0) & -4) + 252), 0, 1))]) + ((int)get_local_id(0) < 0)));
                    } after16:;
                    r[(size_t)((uint)(((int)get_local_id(0) == 15) ? (int)get_global_id(0) : ((int)get_local_id(0) * (int)get_group_id(0))) % 3)] = r[(((((int)get_local_id(0) != 0) ? (int)get_global_id(0) : n) * 2 + (int)get_group_id(0)) & 1)];
                } after15:;
                if (((uchar)r[(uint)(clamp((i10 - (n ^ n)), 0, 2))].b[(((i10 + 1) * ((int)get_global_id(0) & 31)) & 1)] & 3) == 0) if (i10 < 5) { i10++; goto web11; }
                web13:;
                o.halves[(uint)(((int)get_local_id(0) % 3 <= 1) ? (int)get_group_id(0) : (int)get_local_id(0)) % 8] += (ulong)(int)((uchar)((uint)(uchar)(n * 32 + (int)get_group_id(0)) + (uchar)v4));
                if (((uint)(int)get_global_id(0) & 2) == 0) if (i10 < 5) { i10++; goto web12; }
                web14:;
                { int base = ((size_t)(clamp(((i10 + n) - n), 0, 1))) * 4;
                    o.halves[base + 1] = trace++;
                    o.halves[base + 2] = trace++;
                    o.halves[base + 0] = trace++;
                    o.halves[base + 1] = trace++;
                }
                if ((n < 3) ^ ((int)get_local_id(0) == 15)) if (i10 < 5) { i10++; goto web14; }
            }
        }
    } after8:;
    trace = trace * 31 + (uint)u + (uint)((ulong)u >> 32);
    trace = trace * 31 + (uint)v1 + (uint)((ulong)v1 >> 32);
    trace = trace * 31 + (uint)v2 + (uint)((ulong)v2 >> 32);
    trace = trace * 31 + (uint)v3 + (uint)((ulong)v3 >> 32);
    trace = trace * 31 + (uint)v4 + (uint)((ulong)v4 >> 32);
    trace = trace * 31 + (uint)v5 + (uint)((ulong)v5 >> 32);
    trace = trace * 31 + (uint)v6 + (uint)((ulong)v6 >> 32);
    trace = trace * 31 + (uint)cell + (uint)((ulong)cell >> 32);
    for (int j = 0; j < 2; j++) trace = trace * 31 + (uint)a7[j] + (uint)((ulong)a7[j] >> 32);
    for (int j = 0; j < 3; j++) for (int k = 0; k < 3; k++) trace = trace * 31 + (uint)r[j].b[k] + (uint)((ulong)r[j].b[k] >> 32);
    for (int j = 0; j < 3; j++) trace = trace * 31 + (uint)r[j].a + (uint)((ulong)r[j].a >> 32);
    for (int j = 0; j < 3; j++) trace = trace * 31 + (uint)r[j].c + (uint)((ulong)r[j].c >> 32);
    for (int j = 0; j < 3; j++) trace = trace * 31 + (uint)r[j].d + (uint)((ulong)r[j].d >> 32);
    for (int j = 0; j < 2; j++) trace = trace * 31 + (uint)o.wide[j] + (uint)((ulong)o.wide[j] >> 32);
    for (int j = 0; j < 8; j++) trace = trace * 31 + (uint)o.halves[j] + (uint)((ulong)o.halves[j] >> 32);
    for (int j = 0; j < 16; j++) trace = trace * 31 + (uint)o.bytes[j] + (uint)((ulong)o.bytes[j] >> 32);
    trace = trace * 31 + (uint)(*p) + (uint)((ulong)(*p) >> 32);
    out[456 + item] = trace;
}
